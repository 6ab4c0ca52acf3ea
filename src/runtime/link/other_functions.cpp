// The functions of the toolkit's headers that need no code of their own. The build lists their names.
#include "runtime/call.h"

namespace warpgrind::runtime {
namespace {

[[gnu::noinline]] cudaError_t refuse(const char* name, const void* frame) {
  return serve_from(name, frame, [](const void*, Call& call) { call.unsupported(); }, nullptr);
}

}  // namespace

// Every function is `unsupported`, unless another file defines it.
#define WARPGRIND_FUNCTION(name)                                                 \
  WARPGRIND_API [[gnu::weak]] cudaError_t refuse_##name() asm(#name);            \
  cudaError_t refuse_##name() {                                                  \
    const volatile cudaError_t code = refuse(#name, __builtin_frame_address(0)); \
    return code;                                                                 \
  }
#include "runtime_functions.inc"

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
#include "per_thread_twins.inc"
WARPGRIND_TWIN(__cudaLaunchKernel, _ptsz)

}  // namespace warpgrind::runtime
