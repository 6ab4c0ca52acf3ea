// Modules, libraries and linking. All deal in PTX: what stands for a cubin is the text of its units, one after another.
#include "core/modules.h"

#include "api/driver/serve.h"
#include "support/files.h"

namespace warpgrind::driver {
namespace {

struct Linker : Resource {
  static constexpr std::string_view noun = "a linker";

  std::string ptx;
};

std::string ptx_in_file(Call& call, const char* path) {
  const std::optional<std::string> bytes = read_file(&call.at(path));
  call.require_that(bytes.has_value(), Error::not_found, "is given the file `{}`, which cannot be read", path);
  return ptx_of_image(call, bytes->c_str());
}

void load(Call& call, void** result, std::string ptx, bool is_at_once) {
  void*& handle = call.at(result);
  const auto library = call.context.handles.create<Library>();
  library->image.ptx = std::move(ptx);
  if (is_at_once) library->on_current_device(call);
  handle = library->as<void*>();
}

void unload(Call& call, const void* handle) {
  const auto library = call.context.handles.get<Library>(call, handle);
  // Work that has not run yet needs its variables.
  call.context.scheduler.has_run(call.context.current_device().all_work);
  for (const auto& [name, kernel] : library->kernels)
    call.context.handles.destroy(call, *call.context.handles.find<LibraryKernel>(kernel));
  call.context.handles.destroy(call, *library);
}

void get_kernel(Call& call, void** result, const void* handle, const char* name) {
  const auto library = call.context.handles.get<Library>(call, handle);
  if (!library->on_current_device(call).has_function(&call.at(name))) {
    call.fail(Error::not_found, compose("is given the name `{}`, and the module has no such kernel", name),
              "declare the kernel `extern \"C\"`, or pass its mangled name");
  }
  Handle& known = library->kernels[name];
  if (known == 0) {
    const auto kernel = call.context.handles.create<LibraryKernel>();
    kernel->library = library;
    kernel->name = name;
    known = kernel->handle;
  }
  call.at(result) = pointer_to(known);
}

void get_variable(Call& call, CUdeviceptr* address, size_t* size, const void* handle, const char* name) {
  Module& module = call.context.handles.get<Library>(call, handle)->on_current_device(call);
  // Libraries ask for variables that only some modules have.
  if (!module.has_variable(&call.at(name))) throw Failure{Error::not_found};
  const Allocation& variable = module.variable(call, name);
  call.give_if_wanted(address, variable.base);
  call.give_if_wanted(size, variable.size);
}

// Nothing is compiled, so the logs stay empty.
void clear_logs(unsigned count, const CUjit_option* options, void** values) {
  for (unsigned i = 0; i < count; ++i) {
    const bool is_log = options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (is_log && values[i] != nullptr) *static_cast<char*>(values[i]) = 0;
  }
}

void link(Call& call, CUlinkState state, CUjitInputType type, const std::function<std::string()>& ptx) {
  const auto linker = call.context.handles.get<Linker>(call, state);
  // NVIDIA's device runtime comes as a library. What it defines is refused where a kernel reaches it.
  if (type != CU_JIT_INPUT_LIBRARY) linker->ptx += ptx();
}

}  // namespace

// clang-format off
DRIVER_SERVES(cuModuleLoad, current_context, (void** module, const char* path),
  load(call, module, ptx_in_file(call, path), true))
DRIVER_SERVES(cuModuleLoadData, current_context, (void** module, const void* image),
  load(call, module, ptx_of_image(call, image), true))
DRIVER_SERVES(cuModuleLoadFatBinary, current_context, (void** module, const void* image),
  load(call, module, ptx_of_image(call, image), true))
DRIVER_SERVES(cuModuleLoadDataEx, current_context,
  (void** module, const void* image, unsigned count, const CUjit_option* options, void** values),
  clear_logs(count, options, values); load(call, module, ptx_of_image(call, image), true))
DRIVER_SERVES(cuModuleUnload, initialised, (void* module), unload(call, module))
DRIVER_SERVES(cuModuleGetFunction, current_context, (void** function, void* module, const char* name),
  get_kernel(call, function, module, name))
DRIVER_SERVES(cuModuleGetGlobal_v2, current_context, (CUdeviceptr* address, size_t* size, void* module, const char* name),
  get_variable(call, address, size, module, name))
DRIVER_SERVES(cuModuleGetLoadingMode, initialised, (CUmoduleLoadingMode* mode), call.at(mode) = CU_MODULE_LAZY_LOADING)

DRIVER_SERVES(cuLibraryLoadData, initialised,
  (void** library, const void* image, const CUjit_option* options, void** values, unsigned count),
  clear_logs(count, options, values); load(call, library, ptx_of_image(call, image), false))
DRIVER_SERVES(cuLibraryLoadFromFile, initialised,
  (void** library, const char* path, const CUjit_option* options, void** values, unsigned count),
  clear_logs(count, options, values); load(call, library, ptx_in_file(call, path), false))
DRIVER_SERVES(cuLibraryUnload, initialised, (void* library), unload(call, library))
DRIVER_SERVES(cuLibraryGetKernel, initialised, (void** kernel, void* library, const char* name),
  get_kernel(call, kernel, library, name))
DRIVER_SERVES(cuLibraryGetGlobal, current_context, (CUdeviceptr* address, size_t* size, void* library, const char* name),
  get_variable(call, address, size, library, name))
DRIVER_SERVES(cuLibraryGetManaged, initialised, (CUdeviceptr* address, size_t* size, void* library, const char* name),
  get_variable(call, address, size, library, name))
DRIVER_SERVES(cuLibraryGetModule, current_context, (void** module, void* library),
  call.at(module) = call.context.handles.get<Library>(call, library)->as<void*>())
DRIVER_SERVES(cuKernelGetFunction, current_context, (void** function, void* kernel),
  function_at(call, kernel); call.at(function) = kernel)
DRIVER_SERVES(cuKernelGetLibrary, initialised, (void** library, void* kernel),
  call.at(library) = call.context.handles.get<LibraryKernel>(call, kernel)->library->as<void*>())
DRIVER_SERVES(cuFuncGetModule, initialised, (void** module, void* function),
  call.at(module) = call.context.handles.get<LibraryKernel>(call, function)->library->as<void*>())

DRIVER_SERVES(cuLinkCreate_v2, current_context,
  (unsigned count, const CUjit_option* options, void** values, CUlinkState* state),
  clear_logs(count, options, values); call.at(state) = call.context.handles.create<Linker>()->as<CUlinkState>())
DRIVER_SERVES(cuLinkAddData_v2, current_context, (CUlinkState state, CUjitInputType type, const char* data, size_t size),
  link(call, state, type, [&] { return ptx_of_image(call, std::string(&call.at(data, size), size).c_str()); }))
DRIVER_SERVES(cuLinkAddFile_v2, current_context, (CUlinkState state, CUjitInputType type, const char* path),
  link(call, state, type, [&] { return ptx_in_file(call, path); }))
DRIVER_SERVES(cuLinkComplete, current_context, (CUlinkState state, void** image, size_t* size),
  std::string& ptx = call.context.handles.get<Linker>(call, state)->ptx;
  call.at(image) = ptx.data();
  call.give_if_wanted(size, ptx.size() + 1))
DRIVER_SERVES(cuLinkDestroy, initialised, (CUlinkState state),
  call.context.handles.destroy(call, *call.context.handles.get<Linker>(call, state)))
// clang-format on

WARPGRIND_API cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* symbol) {
  return serve([&](Call& call) {
    function_at(call, symbol);
    call.at(function) = static_cast<cudaFunction_t>(const_cast<void*>(symbol));
  });
}

}  // namespace warpgrind::driver
