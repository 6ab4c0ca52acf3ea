#include "gpu/textures.h"

#include <algorithm>
#include <bit>

#include "gpu/driver.h"

namespace warpgrind::gpu {
namespace {

using Resource = Texture::Resource;

CUarray_format format_of(TexelFormat format) {
  if (format.kind == TexelFormat::Kind::floating)
    return format.channel_bytes == 2 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  const int of_bytes =
      format.kind == TexelFormat::Kind::signed_integer ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
  return static_cast<CUarray_format>(of_bytes + std::countr_zero(format.channel_bytes));
}

CUDA_ARRAY3D_DESCRIPTOR shape_of(const Texture& texture) {
  const TextureLevel& level = texture.levels[0];
  unsigned flags = texture.is_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0;
  if (texture.layered) flags |= CUDA_ARRAY3D_LAYERED;
  if (texture.cubemap) flags |= CUDA_ARRAY3D_CUBEMAP;
  if (texture.gathers) flags |= CUDA_ARRAY3D_TEXTURE_GATHER;
  return {level.width,
          texture.has_height ? level.height : 0,
          texture.has_depth ? level.depth : 0,
          format_of(texture.format),
          texture.format.channels,
          flags};
}

CUDA_TEXTURE_DESC sampling_of(const Sampler& sampler) {
  CUDA_TEXTURE_DESC sampling{};
  for (size_t axis = 0; axis < sampler.edges.size(); ++axis) {
    sampling.addressMode[axis] = static_cast<CUaddress_mode>(sampler.edges[axis]);
  }
  sampling.filterMode = sampler.linear_filter ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  sampling.flags = (sampler.normalized_values ? 0 : CU_TRSF_READ_AS_INTEGER) |
                   (sampler.normalized_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                   (sampler.srgb ? CU_TRSF_SRGB : 0) | (sampler.seamless_cubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0);
  sampling.maxAnisotropy = sampler.max_anisotropy;
  sampling.mipmapFilterMode = sampler.linear_mipmap_filter ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  sampling.mipmapLevelBias = sampler.level_bias;
  sampling.minMipmapLevelClamp = sampler.min_level;
  sampling.maxMipmapLevelClamp = sampler.max_level;
  std::ranges::copy(std::bit_cast<std::array<float, 4>>(sampler.border), sampling.borderColor);
  return sampling;
}

CUDA_RESOURCE_DESC resource_in_memory(const Texture& texture) {
  const TextureLevel& level = texture.levels[0];
  CUDA_RESOURCE_DESC resource{};
  if (texture.resource == Resource::linear) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {level.base, format_of(texture.format), texture.format.channels, level.row_pitch};
  } else {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = {
        level.base, format_of(texture.format), texture.format.channels, level.width, level.height, level.row_pitch};
  }
  return resource;
}

}  // namespace

class Textures::Mirror {
 public:
  Mirror(Memory& memory, const Texture& texture) : memory_(memory) {
    const CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(texture);
    const bool has_levels = texture.resource == Resource::mipmapped_array;
    resource.resType = has_levels ? CU_RESOURCE_TYPE_MIPMAPPED_ARRAY : CU_RESOURCE_TYPE_ARRAY;
    if (has_levels) {
      WARPGRIND_DRIVER(cuMipmappedArrayCreate, &resource.res.mipmap.hMipmappedArray, &shape, texture.levels.size());
    } else {
      WARPGRIND_DRIVER(cuArray3DCreate, &resource.res.array.hArray, &shape);
    }
    for (const TextureLevel& rows : texture.levels) {
      CUarray array = has_levels ? nullptr : resource.res.array.hArray;
      if (has_levels)
        WARPGRIND_DRIVER(cuMipmappedArrayGetLevel, &array, resource.res.mipmap.hMipmappedArray, levels_.size());
      levels_.push_back({rows, AddressSpace::instance().find(rows.base)->shared_from_this(), array});
    }
  }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() {
    if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
      WARPGRIND_TRY_DRIVER(cuArrayDestroy, resource.res.array.hArray);
    } else {
      WARPGRIND_TRY_DRIVER(cuMipmappedArrayDestroy, resource.res.mipmap.hMipmappedArray);
    }
  }

  Address base() const { return levels_[0].rows.base; }

  void update() {
    for (Level& level : levels_) {
      if (level.allocation->freed || level.version == memory_.version_of(*level.allocation)) continue;
      CUDA_MEMCPY3D copy = copy_of(level.rows);
      copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
      copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
      copy.dstArray = level.array;
      memory_.copy(copy);
      level.version = memory_.version_of(*level.allocation);
    }
  }

  void save() {
    Level& level = levels_[0];
    if (level.allocation->freed || level.version != memory_.version_of(*level.allocation)) return;
    CUDA_MEMCPY3D copy = copy_of(level.rows);
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.srcArray = level.array;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    memory_.copy(copy);
    level.version = ++memory_.version_of(*level.allocation);
  }

  CUDA_RESOURCE_DESC resource{};

 private:
  struct Level {
    TextureLevel rows;
    std::shared_ptr<Allocation> allocation;
    CUarray array = nullptr;
    uint64_t version = UINT64_MAX;
  };

  // Describes the rows on both sides; the driver ignores that where a side is an array.
  static CUDA_MEMCPY3D copy_of(const TextureLevel& rows) {
    CUDA_MEMCPY3D copy{};
    copy.srcDevice = copy.dstDevice = rows.base;
    copy.srcPitch = copy.dstPitch = copy.WidthInBytes = rows.row_pitch;
    copy.srcHeight = copy.dstHeight = copy.Height = rows.height;
    copy.Depth = rows.depth;
    return copy;
  }

  Memory& memory_;
  std::vector<Level> levels_;
};

// Surfaces on one array must see each other's writes.
std::shared_ptr<Textures::Mirror> Textures::mirror_for(const Texture& texture) {
  if (texture.resource == Resource::linear || texture.resource == Resource::pitched) return nullptr;
  for (const auto& [handle, object] : objects_) {
    if (texture.is_surface && object.is_surface && object.mirror->base() == texture.levels[0].base)
      return object.mirror;
  }
  return std::make_shared<Mirror>(memory_, texture);
}

TextureHandle Textures::create(const Texture& texture) {
  Object object{texture.is_surface, mirror_for(texture)};
  const CUDA_RESOURCE_DESC resource = object.mirror ? object.mirror->resource : resource_in_memory(texture);
  const CUDA_TEXTURE_DESC sampling = sampling_of(texture.sampler);
  CUtexObject handle = 0;
  const CUresult result = texture.is_surface
                              ? WARPGRIND_TRY_DRIVER(cuSurfObjectCreate, &handle, &resource)
                              : WARPGRIND_TRY_DRIVER(cuTexObjectCreate, &handle, &resource, &sampling, nullptr);
  return result == CUDA_SUCCESS && objects_.emplace(handle, std::move(object)).second ? handle : 0;
}

void Textures::destroy(TextureHandle handle) {
  const auto object = objects_.extract(handle);
  if (object.mapped().is_surface) {
    WARPGRIND_TRY_DRIVER(cuSurfObjectDestroy, handle);
  } else {
    WARPGRIND_TRY_DRIVER(cuTexObjectDestroy, handle);
  }
}

void Textures::update_arrays() {
  for (const auto& [handle, object] : objects_) {
    if (object.mirror) object.mirror->update();
  }
}

void Textures::save_surfaces() {
  for (const auto& [handle, object] : objects_) {
    if (object.is_surface) object.mirror->save();
  }
}

}  // namespace warpgrind::gpu
