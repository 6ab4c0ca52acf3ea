#include <algorithm>
#include <bit>

#include "api/cudart/arrays.h"
#include "core/streams.h"
#include "core/transfers.h"

namespace warpgrind::cudart {
namespace {

std::shared_ptr<Array> array_of(Call& call, cudaArray_const_t handle) {
  return call.context.handles.get<Array>(call, handle);
}

void destroy(Call& call, const Array& array) {
  forbid_during_capture(call);
  wait_for_device(call.context, array.device);
  call.context.ledger.free(*array.allocation, call.about().stack);
  call.context.handles.destroy(call, array);
}

CopyRequest to_array(Call& call, cudaArray_t array, size_t x, size_t y, const Box& from, cudaMemcpyKind kind) {
  const Box to = array_of(call, array)->part(call, {x, y, 0}, {from.width, from.height, 1});
  require_kind(call, kind_of(kind), CopyKind::host_to_device);
  return {to, from, kind_of(kind)};
}

CopyRequest from_array(Call& call, const Box& to, cudaArray_const_t array, size_t x, size_t y, cudaMemcpyKind kind) {
  const Box from = array_of(call, array)->part(call, {x, y, 0}, {to.width, to.height, 1});
  require_kind(call, kind_of(kind), CopyKind::device_to_host);
  return {to, from, kind_of(kind)};
}

Box rows_at(const void* pointer, size_t pitch, size_t width, size_t height) {
  return {address_of(pointer), width, height, 1, pitch};
}

// The calls without a height run on from row to row.
void* place_in(Call& call, cudaArray_const_t array, size_t x, size_t y) {
  return pointer_to(array_of(call, array)->part(call, {x, y, 0}, {0, 1, 1}).begin);
}

}  // namespace

WARPGRIND_API cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

WARPGRIND_API cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                                          size_t height, unsigned flags) {
  return serve([&](Call& call) {
    cudaArray_t& result = call.at(array);
    result = create_array(call, call.at(channels), {width, height, 0}, flags)->as<cudaArray_t>();
  });
}

WARPGRIND_API cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                                            cudaExtent extent, unsigned flags) {
  return serve([&](Call& call) {
    cudaArray_t& result = call.at(array);
    result = create_array(call, call.at(channels), extent, flags)->as<cudaArray_t>();
  });
}

WARPGRIND_API cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* handle, const cudaChannelFormatDesc* channels,
                                                   cudaExtent extent, unsigned levels, unsigned flags) {
  return serve([&](Call& call) {
    cudaMipmappedArray_t& result = call.at(handle);
    const bool depth_shrinks = (flags & (cudaArrayLayered | cudaArrayCubemap)) == 0;
    const size_t longest = std::max({extent.width, extent.height, depth_shrinks ? extent.depth : 0, size_t{1}});
    std::vector<std::shared_ptr<Array>> made;
    for (unsigned level = 0; level < std::clamp<unsigned>(levels, 1, std::bit_width(longest)); ++level) {
      const auto shrunk = [&](size_t size) { return size == 0 ? 0 : std::max<size_t>(size >> level, 1); };
      const cudaExtent size = {shrunk(extent.width), shrunk(extent.height),
                               depth_shrinks ? shrunk(extent.depth) : extent.depth};
      made.emplace_back(create_array(call, call.at(channels), size, flags))->is_mipmap_level = true;
    }
    const auto mipmapped = call.context.handles.create<MipmappedArray>();
    mipmapped->levels = std::move(made);
    result = mipmapped->as<cudaMipmappedArray_t>();
  });
}

WARPGRIND_API cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t handle,
                                                     unsigned level) {
  return serve([&](Call& call) {
    const auto mipmapped = call.context.handles.get<MipmappedArray>(call, handle);
    call.require_between("the level", level, 0, std::ssize(mipmapped->levels) - 1);
    call.at(array) = mipmapped->levels[level]->as<cudaArray_t>();
  });
}

WARPGRIND_API cudaError_t cudaFreeArray(cudaArray_t handle) {
  return serve([&](Call& call) {
    if (handle == nullptr) return;
    const std::shared_ptr<Array> array = array_of(call, handle);
    if (!array->is_mipmap_level) destroy(call, *array);
  });
}

WARPGRIND_API cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t handle) {
  return serve([&](Call& call) {
    if (handle == nullptr) return;
    const auto mipmapped = call.context.handles.get<MipmappedArray>(call, handle);
    for (const auto& level : mipmapped->levels) destroy(call, *level);
    call.context.handles.destroy(call, *mipmapped);
  });
}

WARPGRIND_API cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                                           cudaArray_t handle) {
  return serve([&](Call& call) {
    const std::shared_ptr<Array> array = array_of(call, handle);
    call.give_if_wanted(channels, channels_of(array->format));
    call.give_if_wanted(extent, cudaExtent{array->extent.width, array->extent.height, array->extent.depth});
    call.give_if_wanted(flags, array->flags);
  });
}

WARPGRIND_API cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  return serve([&](Call& call) { call.at(channels) = channels_of(array_of(call, array)->format); });
}

WARPGRIND_API cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                              size_t width, size_t height, cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, to_array(call, to, x, y, rows_at(from, pitch, width, height), kind)); });
}

WARPGRIND_API cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                                   size_t width, size_t height, cudaMemcpyKind kind,
                                                   cudaStream_t stream) {
  return serve([&](Call& call) {
    copy(call, to_array(call, to, x, y, rows_at(from, pitch, width, height), kind), address_of(stream));
  });
}

WARPGRIND_API cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                                size_t width, size_t height, cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, from_array(call, rows_at(to, pitch, width, height), from, x, y, kind)); });
}

WARPGRIND_API cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                                     size_t width, size_t height, cudaMemcpyKind kind,
                                                     cudaStream_t stream) {
  return serve([&](Call& call) {
    copy(call, from_array(call, rows_at(to, pitch, width, height), from, x, y, kind), address_of(stream));
  });
}

WARPGRIND_API cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                                   size_t from_x, size_t from_y, size_t width, size_t height,
                                                   cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    const Box source = array_of(call, from)->part(call, {from_x, from_y, 0}, {width, height, 1});
    copy(call, to_array(call, to, to_x, to_y, source, kind));
  });
}

WARPGRIND_API cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                                            cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, linear_copy(place_in(call, to, x, y), from, size, kind_of(kind))); });
}

WARPGRIND_API cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                                                 cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    copy(call, linear_copy(place_in(call, to, x, y), from, size, kind_of(kind)), address_of(stream));
  });
}

WARPGRIND_API cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                              cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, linear_copy(to, place_in(call, from, x, y), size, kind_of(kind))); });
}

WARPGRIND_API cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    copy(call, linear_copy(to, place_in(call, from, x, y), size, kind_of(kind)), address_of(stream));
  });
}

WARPGRIND_API cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                                 size_t from_x, size_t from_y, size_t size, cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    copy(call, linear_copy(place_in(call, to, to_x, to_y), place_in(call, from, from_x, from_y), size, kind_of(kind)));
  });
}

}  // namespace warpgrind::cudart
