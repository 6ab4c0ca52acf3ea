// What nvcc's generated start-up code calls. The toolkit's crt/host_runtime.h declares these.
#include <fmt/core.h>

#include <utility>

#include "api/cudart/serve.h"
#include "host/events.h"
#include "support/text.h"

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

// A constructor calls this for each source that was built for a newer architecture: `sm_90a_12_2f61` stands for
// `sm_90a`, with code for it at line 12 of the file whose name is in hexadecimal. Line 0 says that there is none.
WARPGRIND_API void warpgrind_meant_for(const char* declaration) {
  const host::Running scope(host::Running::ours);
  api::registry().is_meant_for_newer = true;
  const std::vector<std::string_view> parts = split(declaration, '_');
  if (parts.size() != 4 || parts[2] == "0") return;
  Frame place{.line = static_cast<uint32_t>(std::stoul(std::string(parts[2])))};
  for (size_t at = 0; at < parts[3].size(); at += 2)
    place.file += static_cast<char>(std::stoi(std::string(parts[3].substr(at, 2)), nullptr, 16));
  const Architecture& ours = newest_modelled_architecture();
  api::process_log().report(
      {.kind = Kind::unsupported,
       .message = fmt::format("warpgrind does not model code that only `sm_{}` compiles", parts[1]),
       .label = "this is left out, since warpgrind builds for compute capability " + ours.capability(),
       .stack = {place},
       .help =
           fmt::format("to check the program as an older GPU runs it, build it with `-arch={}`", ours.real_name())});
}

}  // namespace warpgrind::cudart
