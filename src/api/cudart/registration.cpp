// What nvcc's generated start-up code calls. The toolkit's crt/host_runtime.h declares these.

#include <utility>

#include "api/cudart/serve.h"

namespace warpgrind::cudart {
namespace {

Image& image_of(void** handle) { return *reinterpret_cast<Image*>(handle); }

}  // namespace

WARPGRIND_API void** __cudaRegisterFatBinary(void* container) {
  return reinterpret_cast<void**>(&api::registry().add_image(container));
}

WARPGRIND_API void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

// Its kernels stay usable, since static destructors may come later.
WARPGRIND_API void __cudaUnregisterFatBinary(void** handle) { image_of(handle).is_unregistered = true; }

WARPGRIND_API void __cudaRegisterFunction(void** handle, const char* host_function, char* /*device_function*/,
                                          const char* name, int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/,
                                          dim3* /*block_size*/, dim3* /*grid_size*/, int* /*warp_size*/) {
  api::registry().add(address_of(host_function), {&image_of(handle), name, Registry::Sort::kernel});
}

WARPGRIND_API void __cudaRegisterVar(void** handle, char* host_variable, char* /*device_address*/, const char* name,
                                     int /*is_extern*/, size_t /*size*/, int /*is_constant*/, int /*is_global*/) {
  api::registry().add(address_of(host_variable), {&image_of(handle), name, Registry::Sort::variable});
}

WARPGRIND_API void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*device_address*/, const char* name,
                                            int /*is_extern*/, size_t /*size*/, int /*is_constant*/,
                                            int /*is_global*/) {
  image_of(handle).managed_variables.push_back({pointer, name});
}

// Host code calls this before it touches a `__managed__` variable, which a host function in a stream may do too.
WARPGRIND_API char __cudaInitModule(void** handle) {
  const bool in_host_function = std::exchange(this_thread().in_host_function, false);
  const cudaError_t status = serve([&](Call& call) { module_of(call, image_of(handle)); });
  this_thread().in_host_function = in_host_function;
  return status == cudaSuccess ? 1 : 0;
}

// A constructor calls this for each source whose build named an architecture.
WARPGRIND_API void warpgrind_built_for(unsigned architecture) { api::registry().note_architecture(architecture); }

}  // namespace warpgrind::cudart
