// NVIDIA's driver API, loaded at run time so that nothing else needs the driver.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>

namespace warpgrind::gpu::driver {

// Loads the driver and takes the first GPU's primary context, which NVIDIA's libraries use too. Throws
// std::runtime_error with what is missing.
CUdevice open();

// The same context then serves the calling thread.
void enter();
void* find_function(const char* name);
std::string describe(CUresult result);
void require(CUresult result, const char* function);

uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute);
// `allowed` is what the function has been allowed so far.
void allow_dynamic_shared(CUfunction function, uint32_t bytes, uint32_t& allowed);

}  // namespace warpgrind::gpu::driver

// Two steps, so that the header's own macros first give a name its version.
#define WARPGRIND_DRIVER_FUNCTION(name)                                                                                \
  ([] {                                                                                                                \
    static auto* const function = reinterpret_cast<decltype(&(name))>(::warpgrind::gpu::driver::find_function(#name)); \
    ::warpgrind::gpu::driver::enter();                                                                                 \
    return function;                                                                                                   \
  }())
// The one gives the result of the call, and the other throws std::runtime_error where it fails.
#define WARPGRIND_TRY_DRIVER(name, ...) WARPGRIND_DRIVER_FUNCTION(name)(__VA_ARGS__)
#define WARPGRIND_DRIVER(name, ...) \
  ::warpgrind::gpu::driver::require(WARPGRIND_DRIVER_FUNCTION(name)(__VA_ARGS__), #name)
