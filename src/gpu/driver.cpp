#include "gpu/driver.h"
#include "support/files.h"
#include "wire/front.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace warpgrind::gpu::driver {
namespace {

void* library = nullptr;
CUcontext context = nullptr;

}  // namespace

CUdevice open() {
  // Our stand-in may be loaded under the same name.
  const std::string path(environment_value(driver_variable));
  library = dlopen(path.empty() ? "libcuda.so.1" : path.c_str(), RTLD_NOW);
  if (library != nullptr && dlsym(library, "warpgrind_meets_runtime") != nullptr) library = nullptr;
  if (library == nullptr) {
    throw std::runtime_error(
        "`--device gpu` needs NVIDIA's driver, and libcuda.so.1 was not found; without that option no GPU is needed");
  }
  CUdevice device = 0;
  CUresult result = WARPGRIND_TRY_DRIVER(cuInit, 0);
  if (result == CUDA_SUCCESS) result = WARPGRIND_TRY_DRIVER(cuDeviceGet, &device, 0);
  if (result != CUDA_SUCCESS) {
    throw std::runtime_error(
        fmt::format("`--device gpu` needs a GPU, and NVIDIA's driver finds none ({}); see `nvidia-smi` and "
                    "CUDA_VISIBLE_DEVICES",
                    describe(result)));
  }
  WARPGRIND_DRIVER(cuDevicePrimaryCtxRetain, &context, device);
  return device;
}

void enter() {
  thread_local constinit bool has_entered = false;
  if (has_entered || context == nullptr) return;
  has_entered = true;
  WARPGRIND_DRIVER(cuCtxSetCurrent, context);
}

void* find_function(const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) throw std::runtime_error(fmt::format("NVIDIA's driver is too old: it lacks `{}`", name));
  return function;
}

std::string describe(CUresult result) {
  const char* text = nullptr;
  const bool known = WARPGRIND_TRY_DRIVER(cuGetErrorString, result, &text) == CUDA_SUCCESS && text != nullptr;
  return known ? text : fmt::format("status {}", static_cast<int>(result));
}

void require(CUresult result, const char* function) {
  if (result != CUDA_SUCCESS) {
    throw std::runtime_error(fmt::format("NVIDIA's driver fails in `{}`: {}", function, describe(result)));
  }
}

uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  WARPGRIND_DRIVER(cuFuncGetAttribute, &value, attribute, function);
  return value;
}

void allow_dynamic_shared(CUfunction function, uint32_t bytes, uint32_t& allowed) {
  if (bytes <= allowed) return;
  WARPGRIND_DRIVER(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
  allowed = bytes;
}

}  // namespace warpgrind::gpu::driver
