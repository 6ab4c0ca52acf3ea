#include "api/cudart/arrays.h"

#include <algorithm>
#include <array>

#include "api/cudart/presented_device.h"
#include "core/streams.h"

namespace warpgrind::cudart {
namespace {

cudaExtent largest_extent(Call& call, cudaExtent extent, unsigned flags) {
  const auto limit = [&](cudaDeviceAttr attribute) {
    return static_cast<size_t>(*presented::attribute(*call.context.machine, attribute, 0));
  };
  if ((flags & (cudaArrayLayered | cudaArrayCubemap)) != 0) {
    constexpr size_t faces = 6;
    return {limit(cudaDevAttrMaxTexture2DLayeredWidth), limit(cudaDevAttrMaxTexture2DLayeredHeight),
            limit(cudaDevAttrMaxTexture2DLayeredLayers) * ((flags & cudaArrayCubemap) != 0 ? faces : 1)};
  }
  if (extent.depth == 0) return {limit(cudaDevAttrMaxTexture2DWidth), limit(cudaDevAttrMaxTexture2DHeight), 0};
  return {limit(cudaDevAttrMaxTexture3DWidth), limit(cudaDevAttrMaxTexture3DHeight),
          limit(cudaDevAttrMaxTexture3DDepthAlt)};
}

void check_shape(Call& call, cudaExtent extent, unsigned flags) {
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0) call.unsupported("for sparse or deferred arrays");
  call.require_flags(flags, {NAMED(cudaArrayLayered), NAMED(cudaArraySurfaceLoadStore), NAMED(cudaArrayCubemap),
                             NAMED(cudaArrayTextureGather)});
  const bool layered = (flags & cudaArrayLayered) != 0;
  call.require_that(
      extent.width != 0 && (layered ? extent.depth != 0 : extent.depth == 0 || extent.height != 0),
      Error::invalid_value,
      "is given the extent {} by {} by {}; the width must not be 0, a depth needs a height, and layers need a depth",
      extent.width, extent.height, extent.depth);
  const cudaExtent largest = largest_extent(call, extent, flags);
  call.require_that(extent.width <= largest.width && extent.height <= largest.height && extent.depth <= largest.depth,
                    Error::invalid_value, "is given the extent {} by {} by {}, and takes at most {} by {} by {}",
                    extent.width, extent.height, extent.depth, largest.width, largest.height, largest.depth);
  if ((flags & cudaArrayCubemap) == 0) return;
  call.require_that(extent.width == extent.height && (layered ? extent.depth % 6 == 0 : extent.depth == 6),
                    Error::invalid_value, "is given a cube map of {} by {} by {}, which needs six square faces a layer",
                    extent.width, extent.height, extent.depth);
}

Box side_of(Call& call, cudaArray_t array, cudaPitchedPtr pointer, cudaPos position, cudaExtent bytes) {
  if (array != nullptr) {
    const auto known = call.context.handles.get<Array>(call, array);
    position.x *= known->format.size();
    return known->part(call, {position.x, position.y, position.z}, {bytes.width, bytes.height, bytes.depth});
  }
  const uint64_t slice_pitch = pointer.pitch * pointer.ysize;
  // A single row needs no pitch.
  const uint64_t pitch = bytes.height * bytes.depth == 1 ? std::max(pointer.pitch, bytes.width) : pointer.pitch;
  return {address_of(pointer.ptr) + (position.z * slice_pitch) + (position.y * pointer.pitch) + position.x,
          bytes.width,
          bytes.height,
          bytes.depth,
          pitch,
          slice_pitch};
}

}  // namespace

TexelFormat texel_format(Call& call, const cudaChannelFormatDesc& channels) {
  if (channels.f > cudaChannelFormatKindNone) call.unsupported("with a compressed, planar or normalized format");
  const std::array bits = {channels.x, channels.y, channels.z, channels.w};
  const auto count = std::ranges::find(bits, 0) - bits.begin();
  const bool is_float = channels.f == cudaChannelFormatKindFloat;
  const bool valid = channels.f != cudaChannelFormatKindNone && count != 3 &&
                     (channels.x == 32 || channels.x == 16 || (channels.x == 8 && !is_float)) &&
                     std::ranges::count(bits, channels.x) == count && std::ranges::count(bits, 0) == 4 - count;
  call.require_that(
      valid, Error::invalid_channel_descriptor,
      "is given channels of {}, {}, {} and {} bits, and takes only 1, 2 or 4 equal channels of 8, 16 or 32", channels.x,
      channels.y, channels.z, channels.w);
  using Kinds = TexelFormat::Kind;
  const Kinds integer = channels.f == cudaChannelFormatKindSigned ? Kinds::signed_integer : Kinds::unsigned_integer;
  return {is_float ? Kinds::floating : integer, static_cast<uint8_t>(channels.x / 8), static_cast<uint8_t>(count)};
}

cudaChannelFormatDesc channels_of(TexelFormat format) {
  const auto bits = [&](int channel) { return channel < format.channels ? 8 * format.channel_bytes : 0; };
  return {bits(0), bits(1), bits(2), bits(3),
          format.kind == TexelFormat::Kind::floating         ? cudaChannelFormatKindFloat
          : format.kind == TexelFormat::Kind::signed_integer ? cudaChannelFormatKindSigned
                                                             : cudaChannelFormatKindUnsigned};
}

std::shared_ptr<Array> create_array(Call& call, const cudaChannelFormatDesc& channels, cudaExtent extent,
                                    unsigned flags) {
  const TexelFormat format = texel_format(call, channels);
  check_shape(call, extent, flags);
  call.require((flags & cudaArrayTextureGather) == 0 || (extent.height != 0 && extent.depth == 0),
               "takes `cudaArrayTextureGather` only for two dimensions");
  forbid_during_capture(call);
  auto array = call.context.handles.create<Array>();
  array->format = format;
  array->extent = {extent.width, extent.height, extent.depth};
  array->flags = flags;
  array->allocation = call.context.ledger.allocate(call, {.size = array->size()}).allocation;
  return array;
}

CopyRequest copy_in_3d(Call& call, const cudaMemcpy3DParms& parameters) {
  call.require((parameters.srcArray == nullptr) != (parameters.srcPtr.ptr == nullptr) &&
                   (parameters.dstArray == nullptr) != (parameters.dstPtr.ptr == nullptr),
               "needs either an array or a pointer on each side, and the other null");
  cudaExtent bytes = parameters.extent;
  if (cudaArray_t array = parameters.srcArray != nullptr ? parameters.srcArray : parameters.dstArray) {
    bytes.width *= call.context.handles.get<Array>(call, array)->format.size();
  }
  return {side_of(call, parameters.dstArray, parameters.dstPtr, parameters.dstPos, bytes),
          side_of(call, parameters.srcArray, parameters.srcPtr, parameters.srcPos, bytes), kind_of(parameters.kind),
          parameters};
}

}  // namespace warpgrind::cudart
