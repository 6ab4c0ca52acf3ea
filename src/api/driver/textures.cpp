// Arrays, textures and surfaces: their descriptions are put into the runtime's terms.
#include "api/driver/textures.h"

namespace warpgrind::driver {
namespace {

struct Format {
  CUarray_format format;
  int bits;
  cudaChannelFormatKind kind;
};

constexpr std::array formats = {Format{CU_AD_FORMAT_UNSIGNED_INT8, 8, cudaChannelFormatKindUnsigned},
                                Format{CU_AD_FORMAT_UNSIGNED_INT16, 16, cudaChannelFormatKindUnsigned},
                                Format{CU_AD_FORMAT_UNSIGNED_INT32, 32, cudaChannelFormatKindUnsigned},
                                Format{CU_AD_FORMAT_SIGNED_INT8, 8, cudaChannelFormatKindSigned},
                                Format{CU_AD_FORMAT_SIGNED_INT16, 16, cudaChannelFormatKindSigned},
                                Format{CU_AD_FORMAT_SIGNED_INT32, 32, cudaChannelFormatKindSigned},
                                Format{CU_AD_FORMAT_HALF, 16, cudaChannelFormatKindFloat},
                                Format{CU_AD_FORMAT_FLOAT, 32, cudaChannelFormatKindFloat}};

cudaChannelFormatDesc channels_of(Call& call, CUarray_format format, unsigned count) {
  const auto* const known = std::ranges::find(formats, format, &Format::format);
  if (known == formats.end()) call.unsupported(compose("with the format {}", static_cast<int>(format)));
  call.require(count == 1 || count == 2 || count == 4, "is given a number of channels that is not 1, 2 or 4");
  return {known->bits, count > 1 ? known->bits : 0, count > 2 ? known->bits : 0, count > 3 ? known->bits : 0,
          known->kind};
}

// `levels` is nothing for a plain array.
cudaError_t create_array(void* handle, const std::function<CUDA_ARRAY3D_DESCRIPTOR(Call&)>& describe,
                         std::optional<unsigned> levels = {}) {
  CUDA_ARRAY3D_DESCRIPTOR given{};
  cudaChannelFormatDesc channels{};
  const cudaError_t status = serve([&](Call& call) {
    given = describe(call);
    channels = channels_of(call, given.Format, given.NumChannels);
  });
  if (status != cudaSuccess) return status;
  const cudaExtent extent{given.Width, given.Height, given.Depth};
  return levels ? cudaMallocMipmappedArray(static_cast<cudaMipmappedArray_t*>(handle), &channels, extent, *levels,
                                           given.Flags)
                : cudaMalloc3DArray(static_cast<cudaArray_t*>(handle), &channels, extent, given.Flags);
}

CUDA_ARRAY3D_DESCRIPTOR in_three_dimensions(const CUDA_ARRAY_DESCRIPTOR& flat) {
  return {flat.Width, flat.Height, 0, flat.Format, flat.NumChannels, 0};
}

cudaError_t describe_array(CUDA_ARRAY3D_DESCRIPTOR& result, CUarray array) {
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};
  unsigned flags = 0;
  const cudaError_t status = cudaArrayGetInfo(&channels, &extent, &flags, reinterpret_cast<cudaArray_t>(array));
  const unsigned count = channels.w != 0 ? 4 : channels.y != 0 ? 2 : 1;
  for (const Format& format : formats) {
    if (format.bits == channels.x && format.kind == channels.f)
      result = {extent.width, extent.height, extent.depth, format.format, count, flags};
  }
  return status;
}

cudaResourceDesc resource_of(Call& call, const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource{static_cast<cudaResourceType>(given.resType)};
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = given.res.linear;
    resource.res.linear = {pointer_at(linear.devPtr), channels_of(call, linear.format, linear.numChannels),
                           linear.sizeInBytes};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& rows = given.res.pitch2D;
    resource.res.pitch2D = {pointer_at(rows.devPtr), channels_of(call, rows.format, rows.numChannels), rows.width,
                            rows.height, rows.pitchInBytes};
  } else {
    resource.res.array.array = reinterpret_cast<cudaArray_t>(given.res.array.hArray);
  }
  return resource;
}

cudaChannelFormatDesc channels_of(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeLinear) return resource.res.linear.desc;
  if (resource.resType == cudaResourceTypePitch2D) return resource.res.pitch2D.desc;
  cudaArray_t array = resource.res.array.array;
  if (resource.resType == cudaResourceTypeMipmappedArray)
    cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, 0);
  cudaChannelFormatDesc channels{};
  cudaGetChannelDesc(&channels, array);
  return channels;
}

// The driver turns narrow integers into floats unless it is told not to.
cudaTextureDesc sampling_of(const CUDA_TEXTURE_DESC& given, const cudaChannelFormatDesc& channels) {
  const auto has = [&](unsigned flag) { return (given.flags & flag) != 0 ? 1 : 0; };
  const bool promotes =
      has(CU_TRSF_READ_AS_INTEGER) == 0 && channels.f != cudaChannelFormatKindFloat && channels.x < 32;
  cudaTextureDesc sampling{};
  for (size_t axis = 0; axis < 3; ++axis)
    sampling.addressMode[axis] = static_cast<cudaTextureAddressMode>(given.addressMode[axis]);
  std::ranges::copy(given.borderColor, sampling.borderColor);
  sampling.filterMode = static_cast<cudaTextureFilterMode>(given.filterMode);
  sampling.readMode = promotes ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  sampling.sRGB = has(CU_TRSF_SRGB);
  sampling.normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES);
  sampling.maxAnisotropy = given.maxAnisotropy;
  sampling.mipmapFilterMode = static_cast<cudaTextureFilterMode>(given.mipmapFilterMode);
  sampling.mipmapLevelBias = given.mipmapLevelBias;
  sampling.minMipmapLevelClamp = given.minMipmapLevelClamp;
  sampling.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  sampling.disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  sampling.seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP);
  return sampling;
}

cudaError_t create_texture(CUtexObject* handle, const CUDA_RESOURCE_DESC* given, const CUDA_TEXTURE_DESC* how,
                           const cudaResourceViewDesc* view) {
  cudaResourceDesc resource{};
  const cudaError_t status = serve([&](Call& call) {
    resource = resource_of(call, call.at(given));
    call.at(how);
  });
  if (status != cudaSuccess) return status;
  const cudaTextureDesc sampling = sampling_of(*how, channels_of(resource));
  return cudaCreateTextureObject(handle, &resource, &sampling, view);
}

cudaError_t create_surface(CUsurfObject* handle, const CUDA_RESOURCE_DESC* given) {
  cudaResourceDesc resource{};
  const cudaError_t status = serve([&](Call& call) { resource = resource_of(call, call.at(given)); });
  return status != cudaSuccess ? status : cudaCreateSurfaceObject(handle, &resource);
}

}  // namespace

cudaMemcpy3DParms copy_with_array(const CUDA_MEMCPY3D& given) {
  const bool from_array = given.srcMemoryType == CU_MEMORYTYPE_ARRAY;
  const bool to_array = given.dstMemoryType == CU_MEMORYTYPE_ARRAY;
  cudaChannelFormatDesc channels{};
  cudaGetChannelDesc(&channels, reinterpret_cast<cudaArray_t>(from_array ? given.srcArray : given.dstArray));
  const size_t element = std::max(1, (channels.x + channels.y + channels.z + channels.w) / 8);
  const auto rows = [&](CUmemorytype type, const void* host, CUdeviceptr device, size_t pitch, size_t height) {
    void* const begin = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_at(device);
    return type == CU_MEMORYTYPE_ARRAY ? cudaPitchedPtr{}
                                       : cudaPitchedPtr{begin, pitch != 0 ? pitch : given.WidthInBytes,
                                                        given.WidthInBytes, height != 0 ? height : given.Height};
  };
  return {from_array ? reinterpret_cast<cudaArray_t>(given.srcArray) : nullptr,
          {given.srcXInBytes / (from_array ? element : 1), given.srcY, given.srcZ},
          rows(given.srcMemoryType, given.srcHost, given.srcDevice, given.srcPitch, given.srcHeight),
          to_array ? reinterpret_cast<cudaArray_t>(given.dstArray) : nullptr,
          {given.dstXInBytes / (to_array ? element : 1), given.dstY, given.dstZ},
          rows(given.dstMemoryType, given.dstHost, given.dstDevice, given.dstPitch, given.dstHeight),
          {given.WidthInBytes / element, given.Height, given.Depth},
          cudaMemcpyDefault};
}

// clang-format off
DRIVER(cuArrayCreate_v2, current_context, (CUarray* array, const CUDA_ARRAY_DESCRIPTOR* given),
  create_array(array, [&](Call& call) { return in_three_dimensions(call.at(given)); }))
DRIVER(cuArray3DCreate_v2, current_context, (CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* given),
  create_array(array, [&](Call& call) { return call.at(given); }))
DRIVER(cuMipmappedArrayCreate, current_context, (CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* given, unsigned levels),
  create_array(array, [&](Call& call) { return call.at(given); }, levels))
DRIVER(cuArray3DGetDescriptor_v2, current_context, (CUDA_ARRAY3D_DESCRIPTOR* result, CUarray array),
  result == nullptr ? cudaErrorInvalidValue : describe_array(*result, array))
DRIVER_LIKE(cuArrayDestroy, current_context, cudaFreeArray)
DRIVER_LIKE(cuMipmappedArrayDestroy, current_context, cudaFreeMipmappedArray)
DRIVER_LIKE(cuMipmappedArrayGetLevel, current_context, cudaGetMipmappedArrayLevel)
DRIVER(cuTexObjectCreate, current_context,
  (CUtexObject* handle, const CUDA_RESOURCE_DESC* given, const CUDA_TEXTURE_DESC* how, const cudaResourceViewDesc* view),
  create_texture(handle, given, how, view))
DRIVER(cuSurfObjectCreate, current_context, (CUsurfObject* handle, const CUDA_RESOURCE_DESC* given), create_surface(handle, given))
DRIVER_LIKE(cuTexObjectDestroy, current_context, cudaDestroyTextureObject)
DRIVER_LIKE(cuSurfObjectDestroy, current_context, cudaDestroySurfaceObject)
// clang-format on

}  // namespace warpgrind::driver
