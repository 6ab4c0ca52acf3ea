#include "model/texture.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "api/cudart/arrays.h"
#include "api/cudart/presented_device.h"
#include "api/cudart/serve.h"
#include "checks/api/checks.h"
#include "core/transfers.h"

namespace warpgrind::cudart {
namespace {

// What the program gave, to give it back.
struct Description {
  cudaResourceDesc resource = {};
  cudaTextureDesc sampling = {};
  cudaResourceViewDesc view = {};
};

// The structures end sooner in CUDA 12, so only the parts that both versions have are touched.
constexpr size_t resource_bytes = offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc::res.pitch2D);
constexpr size_t view_bytes = offsetof(cudaResourceViewDesc, lastLayer) + sizeof(unsigned);

template <class T>
T read_part(Call& call, const T* given, size_t size) {
  T value = {};
  std::memcpy(&value, &call.at(reinterpret_cast<const char*>(given), size), size);
  return value;
}

void write_part(Call& call, void* to, const void* from, size_t size) {
  std::memcpy(&call.at(static_cast<char*>(to), size), from, size);
}

Texture of_arrays(std::span<const std::shared_ptr<Array>> arrays, Texture::Resource resource) {
  const Array& first = *arrays.front();
  Texture texture{.resource = resource,
                  .format = first.format,
                  .layered = (first.flags & cudaArrayLayered) != 0,
                  .cubemap = (first.flags & cudaArrayCubemap) != 0,
                  .has_height = first.extent.height != 0,
                  .has_depth = first.extent.depth != 0,
                  .gathers = (first.flags & cudaArrayTextureGather) != 0};
  for (const auto& array : arrays) texture.levels.push_back(array->level());
  return texture;
}

// Where the texels end is checked when they are read, as a program may describe more than it uses.
Texture of_memory(Call& call, Texture::Resource resource, TexelFormat format, TextureLevel level) {
  const auto operand = checks::Operand::locate("texture's memory", {level.base, 1}, false);
  check_operand_for_later(call, operand);
  call.fail_on(checks::check_reachable_from_device(call.about(), operand, Kind::host_pointer_on_device));
  call.require_that(level.base % presented::texture_alignment == 0, Error::invalid_value,
                    "is given memory that starts {} bytes past a multiple of 512, and needs such a multiple",
                    level.base % presented::texture_alignment);
  return {.resource = resource, .format = format, .levels = {level}};
}

Texture describe(Call& call, const cudaResourceDesc& resource) {
  const Handles& handles = call.context.handles;
  switch (resource.resType) {
    case cudaResourceTypeArray:
      return of_arrays(std::array{handles.get<Array>(call, resource.res.array.array)}, Texture::Resource::array);
    case cudaResourceTypeMipmappedArray:
      return of_arrays(handles.get<MipmappedArray>(call, resource.res.mipmap.mipmap)->levels,
                       Texture::Resource::mipmapped_array);
    case cudaResourceTypeLinear: {
      const auto& [pointer, channels, size] = resource.res.linear;
      const TexelFormat format = texel_format(call, channels);
      const size_t width = size / format.size();
      call.require_between("the number of texels", static_cast<int64_t>(width), 0,
                           *presented::attribute(*call.context.machine, cudaDevAttrMaxTexture1DLinearWidth, 0));
      return of_memory(call, Texture::Resource::linear, format,
                       {address_of(pointer), static_cast<uint32_t>(width), 1, 1, size, size});
    }
    case cudaResourceTypePitch2D: {
      const auto& [pointer, channels, width, height, pitch] = resource.res.pitch2D;
      call.require_that(pitch % presented::texture_pitch_alignment == 0, Error::invalid_value,
                        "is given a pitch of {} bytes, and needs a multiple of 32", pitch);
      call.require_that(width != 0 && height != 0, Error::invalid_value,
                        "is given {} by {} texels, and needs at least 1 by 1", width, height);
      call.require_between("the width", static_cast<int64_t>(width), 1,
                           *presented::attribute(*call.context.machine, cudaDevAttrMaxTexture2DLinearWidth, 0));
      call.require_between("the height", static_cast<int64_t>(height), 1,
                           *presented::attribute(*call.context.machine, cudaDevAttrMaxTexture2DLinearHeight, 0));
      return of_memory(
          call, Texture::Resource::pitched, texel_format(call, channels),
          {address_of(pointer), static_cast<uint32_t>(width), static_cast<uint32_t>(height), 1, pitch, pitch * height});
    }
  }
  call.fail(Error::invalid_value,
            compose("is given the `cudaResourceType` {}, and takes only 0 to 3", static_cast<int>(resource.resType)));
}

// The uncompressed formats come in threes, for 1, 2 and 4 channels.
TexelFormat view_format(Call& call, cudaResourceViewFormat format) {
  using Kinds = TexelFormat::Kind;
  constexpr std::array<TexelFormat, 8> formats = {{{Kinds::unsigned_integer, 1},
                                                   {Kinds::signed_integer, 1},
                                                   {Kinds::unsigned_integer, 2},
                                                   {Kinds::signed_integer, 2},
                                                   {Kinds::unsigned_integer, 4},
                                                   {Kinds::signed_integer, 4},
                                                   {Kinds::floating, 2},
                                                   {Kinds::floating, 4}}};
  const unsigned index = format - cudaResViewFormatUnsignedChar1;
  if (index >= 3 * formats.size()) call.unsupported("with a compressed format");
  TexelFormat result = formats[index / 3];
  result.channels = 1 << (index % 3);
  return result;
}

void apply(Call& call, const cudaResourceViewDesc& view, Texture& texture) {
  const TexelFormat format = view.format != cudaResViewFormatNone ? view_format(call, view.format) : texture.format;
  call.require_that(format.size() == texture.format.size(), Error::invalid_value,
                    "is given a view with texels of {} bytes, and the array has {}", format.size(),
                    texture.format.size());
  texture.format = format;
  std::vector<TextureLevel>& levels = texture.levels;
  call.require_that(view.firstMipmapLevel <= view.lastMipmapLevel && view.lastMipmapLevel < levels.size(),
                    Error::invalid_value, "is given a view of levels {} to {}, and the array has 0 to {}",
                    view.firstMipmapLevel, view.lastMipmapLevel, levels.size() - 1);
  levels = std::vector(levels.begin() + view.firstMipmapLevel, levels.begin() + view.lastMipmapLevel + 1);
  if (!texture.layered) return;
  const uint32_t faces = texture.cubemap ? 6 : 1;
  call.require_that(view.firstLayer <= view.lastLayer && view.lastLayer < levels[0].depth / faces, Error::invalid_value,
                    "is given a view of layers {} to {}, and the array has {}", view.firstLayer, view.lastLayer,
                    levels[0].depth / faces);
  for (TextureLevel& level : levels) {
    level.base += level.slice_pitch * view.firstLayer * faces;
    level.depth = (view.lastLayer - view.firstLayer + 1) * faces;
  }
}

Sampler sampler_for(Call& call, const cudaTextureDesc& given, const Texture& texture) {
  Sampler sampler{.linear_filter = given.filterMode == cudaFilterModeLinear,
                  .normalized_coordinates = given.normalizedCoords != 0,
                  .normalized_values = given.readMode == cudaReadModeNormalizedFloat,
                  .srgb = given.sRGB != 0,
                  .seamless_cubemap = given.seamlessCubemap != 0,
                  .border = std::bit_cast<std::array<uint32_t, 4>>(given.borderColor),
                  .linear_mipmap_filter = given.mipmapFilterMode == cudaFilterModeLinear,
                  .level_bias = given.mipmapLevelBias,
                  .min_level = given.minMipmapLevelClamp,
                  .max_level = given.maxMipmapLevelClamp,
                  .max_anisotropy = given.maxAnisotropy};
  for (size_t axis = 0; axis < sampler.edges.size(); ++axis) {
    sampler.edges[axis] = static_cast<Sampler::Edge>(given.addressMode[axis] & 3U);
  }
  const bool is_float = texture.format.kind == TexelFormat::Kind::floating;
  call.require(!sampler.normalized_values || texture.format.channel_bytes < 4, "cannot normalize texels of 32 bits",
               Error::invalid_norm_setting);
  call.require(
      !sampler.linear_filter || is_float || sampler.normalized_values || texture.resource == Texture::Resource::linear,
      "cannot filter texels that are read as integers", Error::invalid_filter_setting);
  return sampler;
}

Description& description_of(Call& call, TextureHandle handle) {
  auto& descriptions = call.context.texture_descriptions;
  call.require(descriptions.contains(handle), "is given an object that does not exist, or no longer does");
  return std::any_cast<Description&>(descriptions[handle]);
}

TextureHandle create(Call& call, Texture texture, const Description& given) {
  const TextureHandle handle = call.context.machine->create_texture(std::move(texture), call.about().stack);
  call.require(handle != 0, "is given a description that the GPU refuses");
  call.context.texture_descriptions[handle] = given;
  return handle;
}

void destroy(Call& call, TextureHandle handle) {
  if (handle == 0) return;
  description_of(call, handle);
  call.context.texture_descriptions.erase(handle);
  if (Allocation* descriptor = call.context.machine->destroy_texture(handle))
    call.context.races.on_destroyed(*descriptor, call.about());
}

}  // namespace

WARPGRIND_API cudaError_t cudaCreateTextureObject(cudaTextureObject_t* handle, const cudaResourceDesc* resource,
                                                  const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return serve([&](Call& call) {
    cudaTextureObject_t& result = call.at(handle);
    Description given{read_part(call, resource, resource_bytes), call.at(sampling)};
    Texture texture = describe(call, given.resource);
    if (view != nullptr) apply(call, given.view = read_part(call, view, view_bytes), texture);
    texture.sampler = sampler_for(call, given.sampling, texture);
    result = create(call, std::move(texture), given);
  });
}

WARPGRIND_API cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  return serve([&](Call& call) {
    cudaSurfaceObject_t& result = call.at(handle);
    const Description given{read_part(call, resource, resource_bytes)};
    call.require(given.resource.resType == cudaResourceTypeArray, "needs an array");
    Texture texture = describe(call, given.resource);
    texture.is_surface = true;
    result = create(call, std::move(texture), given);
  });
}

WARPGRIND_API cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) {
  return serve([&](Call& call) { destroy(call, handle); });
}

WARPGRIND_API cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) {
  return serve([&](Call& call) { destroy(call, handle); });
}

WARPGRIND_API cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t handle) {
  return serve([&](Call& call) { write_part(call, resource, &description_of(call, handle).resource, resource_bytes); });
}

WARPGRIND_API cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t handle) {
  return serve([&](Call& call) { write_part(call, resource, &description_of(call, handle).resource, resource_bytes); });
}

WARPGRIND_API cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t handle) {
  return serve([&](Call& call) { call.at(sampling) = description_of(call, handle).sampling; });
}

WARPGRIND_API cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view, cudaTextureObject_t handle) {
  return serve([&](Call& call) { write_part(call, view, &description_of(call, handle).view, view_bytes); });
}

WARPGRIND_API cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* channels,
                                                               int device) {
  return serve([&](Call& call) {
    call.device(device);
    texel_format(call, call.at(channels));
    call.at(width) = *presented::attribute(*call.context.machine, cudaDevAttrMaxTexture1DLinearWidth, device);
  });
}

}  // namespace warpgrind::cudart
