#include "api/cudart/arrays.h"
#include "core/streams.h"
#include "core/transfers.h"

namespace warpgrind::cudart {
namespace {

CopyRequest copy_in_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       cudaMemcpyKind kind) {
  return {
      {address_of(to), width, height, 1, to_pitch}, {address_of(from), width, height, 1, from_pitch}, kind_of(kind)};
}

CopyRequest between_peers(Call& call, void* to, int to_device, const void* from, int from_device, size_t size) {
  call.device(to_device);
  call.device(from_device);
  return linear_copy(to, from, size, CopyKind::by_pointers);
}

CopyRequest between_peers(Call& call, const cudaMemcpy3DPeerParms& given) {
  call.device(given.dstDevice);
  call.device(given.srcDevice);
  return copy_in_3d(call, {given.srcArray, given.srcPos, given.srcPtr, given.dstArray, given.dstPos, given.dstPtr,
                           given.extent, cudaMemcpyDefault});
}

FillRequest fill_in_3d(cudaPitchedPtr to, int value, cudaExtent extent) {
  return {{address_of(to.ptr), extent.width, extent.height, extent.depth, to.pitch, to.pitch * to.ysize},
          static_cast<uint32_t>(value)};
}

FillRequest fill_in_2d(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_in_3d({to, pitch, width, height}, value, {width, height, 1});
}

}  // namespace

WARPGRIND_API cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, linear_copy(to, from, size, kind_of(kind))); });
}

WARPGRIND_API cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                          cudaStream_t stream) {
  return serve([&](Call& call) { copy(call, linear_copy(to, from, size, kind_of(kind)), address_of(stream)); });
}

WARPGRIND_API cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                       size_t height, cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, copy_in_2d(to, to_pitch, from, from_pitch, width, height, kind)); });
}

WARPGRIND_API cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                            size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    copy(call, copy_in_2d(to, to_pitch, from, from_pitch, width, height, kind), address_of(stream));
  });
}

WARPGRIND_API cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return serve([&](Call& call) { copy(call, copy_in_3d(call, call.at(parameters))); });
}

WARPGRIND_API cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return serve([&](Call& call) { copy(call, copy_in_3d(call, call.at(parameters)), address_of(stream)); });
}

WARPGRIND_API cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return serve([&](Call& call) {
    copy_serialized(call, between_peers(call, to, to_device, from, from_device, size), {to_device, from_device});
  });
}

WARPGRIND_API cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                              cudaStream_t stream) {
  return serve(
      [&](Call& call) { copy(call, between_peers(call, to, to_device, from, from_device, size), address_of(stream)); });
}

WARPGRIND_API cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) {
  return serve([&](Call& call) {
    const CopyRequest request = between_peers(call, call.at(parameters));
    copy_serialized(call, request, {parameters->dstDevice, parameters->srcDevice});
  });
}

WARPGRIND_API cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  return serve([&](Call& call) { copy(call, between_peers(call, call.at(parameters)), address_of(stream)); });
}

WARPGRIND_API cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                                             cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, copy_to_symbol(call, symbol, from, size, offset, kind_of(kind))); });
}

WARPGRIND_API cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                                  cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    copy(call, copy_to_symbol(call, symbol, from, size, offset, kind_of(kind)), address_of(stream));
  });
}

WARPGRIND_API cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                               cudaMemcpyKind kind) {
  return serve([&](Call& call) { copy(call, copy_from_symbol(call, to, symbol, size, offset, kind_of(kind))); });
}

WARPGRIND_API cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return serve([&](Call& call) {
    copy(call, copy_from_symbol(call, to, symbol, size, offset, kind_of(kind)), address_of(stream));
  });
}

WARPGRIND_API cudaError_t cudaMemset(void* to, int value, size_t size) {
  return serve([&](Call& call) { fill(call, fill_in_2d(to, size, value, size, 1)); });
}

WARPGRIND_API cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return serve([&](Call& call) { fill(call, fill_in_2d(to, size, value, size, 1), address_of(stream)); });
}

WARPGRIND_API cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return serve([&](Call& call) { fill(call, fill_in_2d(to, pitch, value, width, height)); });
}

WARPGRIND_API cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                            cudaStream_t stream) {
  return serve([&](Call& call) { fill(call, fill_in_2d(to, pitch, value, width, height), address_of(stream)); });
}

WARPGRIND_API cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return serve([&](Call& call) { fill(call, fill_in_3d(to, value, extent)); });
}

WARPGRIND_API cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return serve([&](Call& call) { fill(call, fill_in_3d(to, value, extent), address_of(stream)); });
}

}  // namespace warpgrind::cudart
