#include "api/cudart/versions.h"
#include "api/driver/serve.h"
#include "api/driver/textures.h"
#include "memory/address_space.h"

namespace warpgrind::driver {
namespace {

template <class Copy>
Address side_of(Call& call, CUmemorytype type, const void* host, CUdeviceptr device, const Copy& given) {
  call.require(given.WidthInBytes == 0 || type != 0, "is given no memory type");
  return type == CU_MEMORYTYPE_HOST ? address_of(host) : device;
}

template <class Copy>
CopyKind kind_of_copy(const Copy& given) {
  if (given.srcMemoryType == CU_MEMORYTYPE_UNIFIED || given.dstMemoryType == CU_MEMORYTYPE_UNIFIED)
    return CopyKind::by_pointers;
  return static_cast<CopyKind>((given.srcMemoryType == CU_MEMORYTYPE_HOST ? 0 : 2) +
                               (given.dstMemoryType == CU_MEMORYTYPE_HOST ? 0 : 1));
}

CopyRequest request_of(Call& call, const CUDA_MEMCPY3D& c) {
  const Address to = side_of(call, c.dstMemoryType, c.dstHost, c.dstDevice, c);
  const Address from = side_of(call, c.srcMemoryType, c.srcHost, c.srcDevice, c);
  const auto box = [&](Address base, size_t x, size_t y, size_t z, size_t pitch, size_t height) {
    if (c.Height == 1 && c.Depth == 1 && pitch == 0) pitch = c.WidthInBytes;
    return Box{base + x + ((y + (z * height)) * pitch), c.WidthInBytes, c.Height, c.Depth, pitch, pitch * height};
  };
  return {box(to, c.dstXInBytes, c.dstY, c.dstZ, c.dstPitch, c.dstHeight),
          box(from, c.srcXInBytes, c.srcY, c.srcZ, c.srcPitch, c.srcHeight), kind_of_copy(c)};
}

CUDA_MEMCPY3D in_three_dimensions(const CUDA_MEMCPY3D& c) { return c; }

CUDA_MEMCPY3D in_three_dimensions(const CUDA_MEMCPY2D& c) {
  return {.srcXInBytes = c.srcXInBytes,
          .srcY = c.srcY,
          .srcMemoryType = c.srcMemoryType,
          .srcHost = c.srcHost,
          .srcDevice = c.srcDevice,
          .srcArray = c.srcArray,
          .srcPitch = c.srcPitch,
          .srcHeight = c.Height,
          .dstXInBytes = c.dstXInBytes,
          .dstY = c.dstY,
          .dstMemoryType = c.dstMemoryType,
          .dstHost = c.dstHost,
          .dstDevice = c.dstDevice,
          .dstArray = c.dstArray,
          .dstPitch = c.dstPitch,
          .dstHeight = c.Height,
          .WidthInBytes = c.WidthInBytes,
          .Height = c.Height,
          .Depth = 1};
}

template <class Copy>
cudaError_t copy_box(const Copy* given, std::optional<CUstream> stream = std::nullopt) {
  std::optional<CUDA_MEMCPY3D> with_array;
  const cudaError_t status = serve([&](Call& call) {
    const CUDA_MEMCPY3D whole = in_three_dimensions(call.at(given));
    if (whole.srcMemoryType == CU_MEMORYTYPE_ARRAY || whole.dstMemoryType == CU_MEMORYTYPE_ARRAY) {
      with_array = whole;
    } else {
      copy(call, request_of(call, whole), stream ? AsyncStream(address_of(*stream)) : std::nullopt);
    }
  });
  if (!with_array) return status;
  const cudaMemcpy3DParms parameters = copy_with_array(*with_array);
  return stream ? cudaMemcpy3DAsync(&parameters, *stream) : cudaMemcpy3D(&parameters);
}

template <class Element>
void fill_rows(Call& call, CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height,
               AsyncStream stream = std::nullopt) {
  call.require_that(to % sizeof value == 0, Error::invalid_value, "is given an address that is no multiple of {}",
                    sizeof value);
  const size_t bytes = width * sizeof value;
  fill(call, {{to, bytes, height, 1, height == 1 ? bytes : pitch}, value, sizeof value}, stream);
}

const Allocation* live_allocation_at(CUdeviceptr address) {
  const Allocation* allocation = AddressSpace::instance().find(address);
  return allocation != nullptr && !allocation->freed && address - allocation->base < allocation->size ? allocation
                                                                                                      : nullptr;
}

// Null stands for memory that CUDA does not know, of which all is zero.
void get_attribute(Call& call, void* result, CUpointer_attribute attribute, CUdeviceptr address,
                   const Allocation* allocation) {
  const auto give = [&]<class T>(T value) { call.at(static_cast<T*>(result)) = allocation != nullptr ? value : T{}; };
  const MemoryObject object = allocation != nullptr ? MemoryObject(*allocation) : MemoryObject{};
  const bool is_managed = object.kind == MemoryKind::managed;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(is_host_visible(object.kind) && !is_managed ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return give(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return give(is_host_visible(object.kind) ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(is_managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(allocation != nullptr ? allocation->device : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(object.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(object.size);
    case CU_POINTER_ATTRIBUTE_MAPPED: return give(true);
    default: call.unsupported(compose("with the attribute {}", static_cast<int>(attribute)));
  }
}

// Programs ask this to find out what a pointer is.
const Allocation& known_allocation_at(CUdeviceptr address, Error otherwise) {
  const Allocation* allocation = live_allocation_at(address);
  if (allocation == nullptr) throw Failure{otherwise};
  return *allocation;
}

}  // namespace

// clang-format off
DRIVER_LIKE(cuMemGetInfo_v2, current_context, cudaMemGetInfo)
DRIVER_LIKE(cuMemAlloc_v2, current_context, cudaMalloc)
DRIVER_LIKE(cuMemAllocPitch_v2, current_context, cudaMallocPitch)
DRIVER_LIKE(cuMemAllocManaged, current_context, cudaMallocManaged)
DRIVER_LIKE(cuMemAllocHost_v2, current_context, cudaMallocHost)
DRIVER_LIKE(cuMemHostAlloc, current_context, cudaHostAlloc)
DRIVER_LIKE(cuMemFree_v2, initialised, cudaFree)
DRIVER_LIKE(cuMemFreeHost, initialised, cudaFreeHost)
DRIVER_LIKE(cuMemHostRegister_v2, current_context, cudaHostRegister)
DRIVER_LIKE(cuMemHostUnregister, initialised, cudaHostUnregister)
DRIVER_LIKE(cuMemHostGetDevicePointer_v2, current_context, cudaHostGetDevicePointer)
DRIVER_LIKE(cuMemHostGetFlags, current_context, cudaHostGetFlags)
DRIVER_LIKE(cuMemAllocAsync, current_context, cudaMallocAsync)
DRIVER_LIKE(cuMemAllocFromPoolAsync, current_context, cudaMallocFromPoolAsync)
DRIVER_LIKE(cuMemFreeAsync, current_context, cudaFreeAsync)
DRIVER_LIKE(cuDeviceGetDefaultMemPool, initialised, cudaDeviceGetDefaultMemPool)
DRIVER_LIKE(cuDeviceGetMemPool, initialised, cudaDeviceGetMemPool)
DRIVER_LIKE(cuDeviceSetMemPool, initialised, cudaDeviceSetMemPool)
DRIVER_LIKE(cuMemPoolCreate, initialised, cudaMemPoolCreate)
DRIVER_LIKE(cuMemPoolDestroy, initialised, cudaMemPoolDestroy)
DRIVER_LIKE(cuMemPoolTrimTo, initialised, cudaMemPoolTrimTo)
DRIVER_LIKE(cuMemPoolGetAttribute, initialised, cudaMemPoolGetAttribute)
DRIVER_LIKE(cuMemPoolSetAttribute, initialised, cudaMemPoolSetAttribute)
DRIVER_LIKE(cuMemPoolSetAccess, initialised, cudaMemPoolSetAccess)
DRIVER_SERVES(cuMemPrefetchAsync_v2, current_context,
  (CUdeviceptr address, size_t size, cudaMemLocation location, unsigned flags, CUstream stream),
  prefetch(call, pointer_at(address), size, location, flags, stream))
DRIVER_SERVES(cuMemAdvise_v2, current_context,
  (CUdeviceptr address, size_t size, cudaMemoryAdvise advice, cudaMemLocation location),
  advise(call, pointer_at(address), size, advice, location))

DRIVER_SERVES(cuMemGetAddressRange_v2, current_context, (CUdeviceptr* base, size_t* size, CUdeviceptr address),
  const Allocation& allocation = known_allocation_at(address, Error::not_found);
  call.give_if_wanted(base, allocation.base);
  call.give_if_wanted(size, allocation.size))
DRIVER_SERVES(cuPointerGetAttribute, initialised, (void* result, CUpointer_attribute attribute, CUdeviceptr address),
  get_attribute(call, result, attribute, address, &known_allocation_at(address, Error::invalid_value)))
DRIVER_SERVES(cuPointerGetAttributes, initialised,
  (unsigned count, const CUpointer_attribute* attributes, void** results, CUdeviceptr address),
  for (unsigned i = 0; i < count; ++i)
    get_attribute(call, call.at(results + i), call.at(attributes + i), address, live_allocation_at(address)))

#define DRIVER_COPY(name, version, kind) \
  DRIVER(name##version, current_context, (void* to, const void* from, size_t size), cudaMemcpy(to, from, size, kind)) \
  DRIVER(name##Async##version, current_context, (void* to, const void* from, size_t size, CUstream stream), \
    cudaMemcpyAsync(to, from, size, kind, stream))
DRIVER_COPY(cuMemcpy, , cudaMemcpyDefault)
DRIVER_COPY(cuMemcpyHtoD, _v2, cudaMemcpyHostToDevice)
DRIVER_COPY(cuMemcpyDtoH, _v2, cudaMemcpyDeviceToHost)
DRIVER_COPY(cuMemcpyDtoD, _v2, cudaMemcpyDeviceToDevice)
DRIVER(cuMemcpy2D_v2, current_context, (const CUDA_MEMCPY2D* given), copy_box(given))
DRIVER(cuMemcpy2DUnaligned_v2, current_context, (const CUDA_MEMCPY2D* given), copy_box(given))
DRIVER(cuMemcpy3D_v2, current_context, (const CUDA_MEMCPY3D* given), copy_box(given))
DRIVER(cuMemcpy2DAsync_v2, current_context, (const CUDA_MEMCPY2D* given, CUstream stream), copy_box(given, stream))
DRIVER(cuMemcpy3DAsync_v2, current_context, (const CUDA_MEMCPY3D* given, CUstream stream), copy_box(given, stream))

#define DRIVER_FILLS(bits) \
  DRIVER_SERVES(cuMemsetD##bits##_v2, current_context, (CUdeviceptr to, uint##bits##_t value, size_t count), \
    fill_rows(call, to, 0, value, count, 1)) \
  DRIVER_SERVES(cuMemsetD##bits##Async, current_context, \
    (CUdeviceptr to, uint##bits##_t value, size_t count, CUstream stream), \
    fill_rows(call, to, 0, value, count, 1, address_of(stream))) \
  DRIVER_SERVES(cuMemsetD2D##bits##_v2, current_context, \
    (CUdeviceptr to, size_t pitch, uint##bits##_t value, size_t width, size_t height), \
    fill_rows(call, to, pitch, value, width, height)) \
  DRIVER_SERVES(cuMemsetD2D##bits##Async, current_context, \
    (CUdeviceptr to, size_t pitch, uint##bits##_t value, size_t width, size_t height, CUstream stream), \
    fill_rows(call, to, pitch, value, width, height, address_of(stream)))
DRIVER_FILLS(8)
DRIVER_FILLS(16)
DRIVER_FILLS(32)
// clang-format on

}  // namespace warpgrind::driver
