// The toolkit's declarations, and how their namesakes are exported. Each is `return serve([&](Call& call) { ... });`
#pragma once

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#include <library_types.h>
#pragma GCC visibility pop

#include <string_view>
#include <vector>

#include "api/process.h"
#include "core/streams.h"
#include "core/transfers.h"

// With `--default-stream per-thread`, programs call these twins. Each leaves word and jumps to the plain function.
#define WARPGRIND_TWIN(name, suffix)                               \
  asm(".pushsection .text\n.globl " #name #suffix                  \
      "\n"                                                         \
      ".type " #name #suffix ", @function\n" #name #suffix         \
      ":\n"                                                        \
      "  endbr64\n"                                                \
      "  movq warpgrind_per_thread_default@gottpoff(%rip), %r11\n" \
      "  movb $1, %fs:(%r11)\n"                                    \
      "  jmp " #name "@PLT\n.popsection");

#define NAMED(constant) (::warpgrind::core::Named{(constant), #constant})

namespace warpgrind::cudart {

using namespace core;

extern const Api runtime_api;
cudaError_t code_of(Error error);
// The runtime's code for the error, which also becomes the thread's last error.
cudaError_t result_of(Error error);
void forget_last_error();

template <class Body>
[[gnu::always_inline]] inline cudaError_t serve(const Body& body, std::string_view name = __builtin_FUNCTION()) {
  return result_of(api::serve(runtime_api, name, body));
}

// The core numbers these as CUDA does.
static_assert(int{cudaMemcpyDefault} == static_cast<int>(CopyKind::by_pointers));
static_assert(int{cudaGraphNodeTypeEventRecord} == static_cast<int>(NodeType::event_record));
static_assert(int{cudaGraphNodeTypeMemFree} == static_cast<int>(NodeType::free));
static_assert(int{cudaStreamCaptureModeRelaxed} == static_cast<int>(CaptureMode::relaxed));
static_assert(int{cudaLimitMallocHeapSize} == heap_limit && int{cudaLimitPrintfFifoSize} == printf_limit);

inline CopyKind kind_of(cudaMemcpyKind kind) { return static_cast<CopyKind>(kind); }
inline Dim3 size_of(dim3 size) { return {size.x, size.y, size.z}; }
inline std::shared_ptr<Stream> stream_at(Call& call, cudaStream_t stream) {
  return stream_of(call, address_of(stream));
}

inline std::vector<Handle> handles_at(Call& call, const cudaGraphNode_t* nodes, size_t count) {
  if (count != 0) call.at(nodes, count);
  std::vector<Handle> handles;
  for (cudaGraphNode_t node : std::span(nodes, count)) handles.push_back(address_of(node));
  return handles;
}

}  // namespace warpgrind::cudart
