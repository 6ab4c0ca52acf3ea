// What nvcc's generated start-up code calls. The toolkit's crt/host_runtime.h declares these.
#include <utility>

#include "core/modules.h"

namespace warpgrind::runtime {
namespace {

Module& module_of(void** handle) { return *reinterpret_cast<Module*>(handle); }

}  // namespace

WARPGRIND_API void** __cudaRegisterFatBinary(void* container) {
  return reinterpret_cast<void**>(&Modules::instance().add(container));
}

WARPGRIND_API void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

// Its kernels stay usable, since static destructors may come later.
WARPGRIND_API void __cudaUnregisterFatBinary(void** handle) { module_of(handle).is_unregistered = true; }

WARPGRIND_API void __cudaRegisterFunction(void** handle, const char* host_function, char* /*device_function*/,
                                          const char* name, int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/,
                                          dim3* /*block_size*/, dim3* /*grid_size*/, int* /*warp_size*/) {
  Modules::instance().add_kernel(module_of(handle), host_function, name);
}

WARPGRIND_API void __cudaRegisterVar(void** handle, char* host_variable, char* /*device_address*/, const char* name,
                                     int /*is_extern*/, size_t /*size*/, int /*is_constant*/, int /*is_global*/) {
  Modules::instance().add_variable(module_of(handle), host_variable, name);
}

WARPGRIND_API void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*device_address*/, const char* name,
                                            int /*is_extern*/, size_t /*size*/, int /*is_constant*/,
                                            int /*is_global*/) {
  module_of(handle).managed_variables.push_back({pointer, name});
}

// Host code calls this before it touches a `__managed__` variable, which a host function in a stream may do too.
WARPGRIND_API char __cudaInitModule(void** handle) {
  const bool in_host_function = std::exchange(this_thread().in_host_function, false);
  const cudaError_t status = serve([&](Call& call) { Modules::instance().load(call, module_of(handle)); });
  this_thread().in_host_function = in_host_function;
  return status == cudaSuccess ? 1 : 0;
}

}  // namespace warpgrind::runtime
