// The functions of the toolkit's headers that need no code of their own. The build lists their names.
#include <unistd.h>

#include <cstdio>

#include "api/cudart/serve.h"
#include "wire/exit_status.h"

namespace warpgrind::cudart {
namespace {

[[gnu::noinline]] cudaError_t refuse(const Api& api, std::string_view name, const void* frame) {
  return result_of(api::serve_from(api, name, frame, [](const void*, Call& call) { call.unsupported(); }, nullptr));
}

}  // namespace

// For the stand-ins of other libraries. There is no telling what their functions should return, so the program ends.
WARPGRIND_API [[noreturn]] void warpgrind_refuse_function(const char* name) {
  const std::string_view symbol = name;
  refuse(Api(), symbol.substr(0, symbol.find("_v")), __builtin_frame_address(0));
  std::fflush(stdout);
  _exit(exit_not_checked);
}

// Every function is `unsupported`, unless another file defines it.
#define WARPGRIND_FUNCTION(name)                                                              \
  WARPGRIND_API [[gnu::weak]] cudaError_t refuse_##name() asm(#name);                         \
  cudaError_t refuse_##name() {                                                               \
    const volatile cudaError_t code = refuse(runtime_api, #name, __builtin_frame_address(0)); \
    return code;                                                                              \
  }
#include "runtime_functions.inc"

#include "per_thread_twins.inc"
WARPGRIND_TWIN(__cudaLaunchKernel, _ptsz)
#if CUDART_VERSION >= 13000
WARPGRIND_TWIN(cudaStreamGetCaptureInfo_v2, _ptsz)
WARPGRIND_TWIN(cudaMemPrefetchAsync_v2, _ptsz)
#endif

}  // namespace warpgrind::cudart
