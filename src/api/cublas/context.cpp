// Handles, their settings, and the helpers that move vectors and matrices.
#include <algorithm>
#include <array>

#include "api/cublas/blas.h"
#include "api/cudart/versions.h"
#include "core/context.h"
#include "core/modules.h"
#include "core/streams.h"
#include "core/transfers.h"

namespace warpgrind::cublas {
namespace {

struct LightHandle : Resource {
  static constexpr std::string_view noun = "a cuBLASLt context";
};

int version() { return cudart::toolkit_version() / 1000 * 10000; }

struct StatusText {
  Status status;
  const char* name;
  const char* text;
};

// As a real cuBLAS gives them.
const StatusText& text_of(Status status) {
  static constexpr auto texts = std::to_array<StatusText>({
      {0, "CUBLAS_STATUS_SUCCESS", "success"},
      {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
      {7, "CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"},
      {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
      {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
      {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
      {-1, "<unknown>", "<unknown>"},
  });
  return *std::ranges::find(texts.begin(), texts.end() - 1, status, &StatusText::status);
}

// Copies `columns` stretches of `rows` elements; a vector has one element in each.
void move(Call& call, int rows, int columns, int size, const void* from, int from_step, void* to, int to_step,
          CopyKind kind, std::optional<cudaStream_t> stream = std::nullopt) {
  call.require_that(rows >= 0 && columns >= 0 && size > 0 && from_step > 0 && to_step > 0, Error::invalid_value,
                    "is given {} by {} elements of {} bytes, with steps of {} and {}; the counts must be 0 or more, "
                    "and the rest 1 or more",
                    rows, columns, size, from_step, to_step);
  const auto box = [&](const void* pointer, uint64_t step) {
    return Box{address_of(pointer), uint64_t{1} * rows * size, static_cast<uint64_t>(columns), 1, step * size};
  };
  try {
    copy(call, {box(to, to_step), box(from, from_step), kind},
         stream ? AsyncStream(address_of(*stream)) : std::nullopt);
  } catch (const Failure&) {
    // Becomes CUBLAS_STATUS_MAPPING_ERROR, as measured.
    throw Failure{Error::invalid_pitch};
  }
}

}  // namespace

WARPGRIND_BLAS(cublasCreate_v2, (void** handle)) {
  return serve([&](Call& call) { call.at(handle) = call.context.handles.create<BlasHandle>()->as<void*>(); });
}

WARPGRIND_BLAS(cublasDestroy_v2, (void* handle)) {
  return serve([&](Call& call) {
    const BlasHandle& context = context_of(call, handle);
    // The cuBLAS manual: releasing its resources waits for the device.
    if (call.context.captures.empty()) wait_for_device(call.context, context.device);
    call.context.handles.destroy(call, context_of(call, handle));
  });
}

WARPGRIND_BLAS(cublasLtCreate, (void** handle)) {
  return serve([&](Call& call) { call.at(handle) = call.context.handles.create<LightHandle>()->as<void*>(); });
}

WARPGRIND_BLAS(cublasLtDestroy, (void* handle)) {
  return serve(
      [&](Call& call) { call.context.handles.destroy(call, *call.context.handles.get<LightHandle>(call, handle)); });
}

WARPGRIND_BLAS(cublasGetVersion_v2, (void* /*handle*/, int* number)) {
  return serve([&](Call& call) { call.at(number) = version(); });
}

WARPGRIND_BLAS_GIVING(size_t, cublasLtGetVersion, ()) { return version(); }
WARPGRIND_BLAS_GIVING(const char*, cublasGetStatusName, (Status status)) { return text_of(status).name; }
WARPGRIND_BLAS_GIVING(const char*, cublasGetStatusString, (Status status)) { return text_of(status).text; }

WARPGRIND_BLAS(cublasSetWorkspace_v2, (void* handle, void* /*workspace*/, size_t /*size*/)) {
  return serve([&](Call& call) { context_of(call, handle); });
}

WARPGRIND_BLAS(cublasSetStream_v2, (void* handle, cudaStream_t stream)) {
  return serve([&](Call& call) { context_of(call, handle).stream = stream; });
}

WARPGRIND_BLAS(cublasGetStream_v2, (void* handle, cudaStream_t* stream)) {
  return serve([&](Call& call) { call.at(stream) = context_of(call, handle).stream; });
}

WARPGRIND_BLAS(cublasSetPointerMode_v2, (void* handle, int mode)) {
  return serve([&](Call& call) { context_of(call, handle).pointer_mode = mode; });
}

WARPGRIND_BLAS(cublasGetPointerMode_v2, (void* handle, int* mode)) {
  return serve([&](Call& call) { call.at(mode) = context_of(call, handle).pointer_mode; });
}

WARPGRIND_BLAS(cublasSetMathMode, (void* handle, int mode)) {
  return serve([&](Call& call) { context_of(call, handle).math_mode = mode; });
}

WARPGRIND_BLAS(cublasGetMathMode, (void* handle, int* mode)) {
  return serve([&](Call& call) { call.at(mode) = context_of(call, handle).math_mode; });
}

WARPGRIND_BLAS(cublasSetAtomicsMode, (void* handle, int mode)) {
  return serve([&](Call& call) { context_of(call, handle).atomics_mode = mode; });
}

WARPGRIND_BLAS(cublasGetAtomicsMode, (void* handle, int* mode)) {
  return serve([&](Call& call) { call.at(mode) = context_of(call, handle).atomics_mode; });
}

WARPGRIND_BLAS(cublasSetVector, (int count, int size, const void* from, int from_step, void* to, int to_step)) {
  return serve([&](Call& call) { move(call, 1, count, size, from, from_step, to, to_step, CopyKind::host_to_device); });
}

WARPGRIND_BLAS(cublasSetVectorAsync,
               (int count, int size, const void* from, int from_step, void* to, int to_step, cudaStream_t stream)) {
  return serve(
      [&](Call& call) { move(call, 1, count, size, from, from_step, to, to_step, CopyKind::host_to_device, stream); });
}

WARPGRIND_BLAS(cublasSetMatrix,
               (int rows, int columns, int size, const void* from, int from_step, void* to, int to_step)) {
  return serve(
      [&](Call& call) { move(call, rows, columns, size, from, from_step, to, to_step, CopyKind::host_to_device); });
}

WARPGRIND_BLAS(cublasSetMatrixAsync, (int rows, int columns, int size, const void* from, int from_step, void* to,
                                      int to_step, cudaStream_t stream)) {
  return serve([&](Call& call) {
    move(call, rows, columns, size, from, from_step, to, to_step, CopyKind::host_to_device, stream);
  });
}

WARPGRIND_BLAS(cublasGetVector, (int count, int size, const void* from, int from_step, void* to, int to_step)) {
  return serve([&](Call& call) { move(call, 1, count, size, from, from_step, to, to_step, CopyKind::device_to_host); });
}

WARPGRIND_BLAS(cublasGetVectorAsync,
               (int count, int size, const void* from, int from_step, void* to, int to_step, cudaStream_t stream)) {
  return serve(
      [&](Call& call) { move(call, 1, count, size, from, from_step, to, to_step, CopyKind::device_to_host, stream); });
}

WARPGRIND_BLAS(cublasGetMatrix,
               (int rows, int columns, int size, const void* from, int from_step, void* to, int to_step)) {
  return serve(
      [&](Call& call) { move(call, rows, columns, size, from, from_step, to, to_step, CopyKind::device_to_host); });
}

WARPGRIND_BLAS(cublasGetMatrixAsync, (int rows, int columns, int size, const void* from, int from_step, void* to,
                                      int to_step, cudaStream_t stream)) {
  return serve([&](Call& call) {
    move(call, rows, columns, size, from, from_step, to, to_step, CopyKind::device_to_host, stream);
  });
}

}  // namespace warpgrind::cublas
