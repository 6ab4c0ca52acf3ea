// Errors by name, functions by name, and what is refused.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "api/driver/serve.h"
#include "checks/wording.h"
#include "host/events.h"
#include "support/files.h"
#include "support/own_process.h"
#include "support/text.h"

namespace warpgrind::driver {
namespace {

// The build lists every enumerator of the toolkit's header in this file.
const char* name_of(int code) {
  static constexpr auto names = std::to_array<std::pair<int, const char*>>({
      {CUDA_SUCCESS, "CUDA_SUCCESS"},
#define WARPGRIND_ERROR(name, number) {number, #name},
#include "driver_error_names.inc"
  });
  const auto* known = std::ranges::find(names, code, &std::pair<int, const char*>::first);
  return known != names.end() ? known->second : nullptr;
}

void* library_beside_ours(std::string_view name) {
  const std::string_view own = library_holding(reinterpret_cast<void*>(&name_of));
  return dlopen(fmt::format("{}/{}", folder_of(own), name).c_str(), RTLD_NOW);
}

// Where the header of CUDA 13 or later still gives the name to an older form than the newest.
bool is_too_new(std::string_view symbol, int version) {
  constexpr auto first_versions =
      std::to_array<std::pair<std::string_view, int>>({{"cuCtxCreate_v4", 12050},
                                                       {"cuCtxCreate_v3", 11040},
                                                       {"cuCtxGetDevice_v2", 13000},
                                                       {"cuCtxSynchronize_v2", 13000},
                                                       {"cuStreamGetCtx_v2", 12050},
                                                       {"cuMemAdvise_v2", 12020},
                                                       {"cuMemPrefetchAsync_v2", 12020},
                                                       {"cuGraphAddKernelNode_v2", 12000},
                                                       {"cuGraphExecUpdate_v2", 12000},
                                                       {"cuGraphExecKernelNodeSetParams_v2", 12000},
                                                       {"cuGetProcAddress_v2", 12000}});
  return std::ranges::any_of(first_versions,
                             [&](const auto& row) { return row.first == symbol && version < row.second; });
}

// The stand-in has every function of the header, and refuses those that are not modelled when they are called.
void* function_named(const char* name, int version, bool is_per_thread) {
  static void* const stand_in = library_beside_ours("libwarpgrind_cuda.so");
  for (const char* form : {"_v4", "_v3", "_v2", ""}) {
    const std::string symbol = std::string(name) + form;
    if (stand_in == nullptr || is_too_new(symbol, version)) continue;
    for (const char* twin : {"_ptsz", "_ptds"}) {
      if (void* function = is_per_thread ? dlsym(stand_in, (symbol + twin).c_str()) : nullptr) return function;
    }
    if (void* function = dlsym(stand_in, symbol.c_str())) return function;
  }
  return nullptr;
}

// The driver and the runtime number their flags and outcomes alike.
int find_function(const char* name, void** function, int version, uint64_t flags, void* outcome) {
  if (name == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *function = function_named(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  if (outcome != nullptr) *static_cast<int*>(outcome) = *function != nullptr ? 0 : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

std::string_view file_holding(const void* code) { return file_name_of(library_holding(code)); }

// NVML, which PyTorch asks for the number of devices, is one of these, and does without.
bool is_part_of_driver(std::string_view file) {
  return file.starts_with("libnvidia-") || file.starts_with("libcuda.so");
}

[[noreturn]] void refuse_nvidias_runtime(Call& call, std::string_view file) {
  Finding finding = checks::finding_at(Kind::unsupported, call.about());
  if (file.starts_with("libnvJitLink.")) {
    finding.message = "warpgrind does not model linking with nvJitLink";
    finding.help = "load the PTX itself, or link it with `cuLinkAddData`";
    call.fail_with(std::move(finding), Error::not_supported);
  }
  finding.message = "the program, or a library that it calls, has NVIDIA's own runtime built in";
  if (contains(file, ".so")) finding.notes.push_back(compose("the library is `{}`", file));
  finding.help = "build it with `warpgrind nvcc`, or link it with `-cudart shared`";
  call.fail_with(std::move(finding), Error::not_supported);
}

}  // namespace

const Api driver_api{[](Error error) {
  const char* name = name_of(error == Error::invalid_launch ? cudaErrorInvalidValue : code_of(error));
  return name != nullptr ? fmt::format("fails with `{}`", name) : "the call fails";
}};

WARPGRIND_API CUresult warpgrind_refuse_driver_function(const char* symbol) {
  const api::Guise guise(driver_api, without_version(symbol), __builtin_frame_address(0), nothing);
  return static_cast<CUresult>(serve([](Call& call) { call.unsupported(); }));
}

// These work before `cuInit`, and in a process that may yet fork.
WARPGRIND_API CUresult warpgrind_cuGetErrorName(CUresult code, const char** name) {
  return (*name = name_of(code)) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

WARPGRIND_API CUresult warpgrind_cuGetErrorString(CUresult code, const char** text) {
  *text = name_of(code) != nullptr ? cudaGetErrorString(static_cast<cudaError_t>(code)) : nullptr;
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

WARPGRIND_API int warpgrind_cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t flags,
                                                void* outcome) {
  return find_function(name, function, version, flags, outcome);
}

WARPGRIND_API int warpgrind_cuGetProcAddress(const char* name, void** function, int version, uint64_t flags) {
  const int status = find_function(name, function, version, flags, nullptr);
  return status == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}

WARPGRIND_API cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                                           unsigned long long flags,
                                                           cudaDriverEntryPointQueryResult* outcome) {
  return serve([&](Call& call) {
    find_function(&call.at(name), &call.at(function), static_cast<int>(version), flags, outcome);
  });
}

// What lies behind it is not documented. NVIDIA's runtime needs it, while NVRTC, when we call it, does without.
DRIVER(cuGetExportTable, nothing, (),
       host::Running::now() == host::Running::ours || is_part_of_driver(file_holding(__builtin_return_address(0)))
           ? cudaErrorNotSupported
           : serve([caller = __builtin_return_address(0)](Call& call) {
               refuse_nvidias_runtime(call, file_holding(caller));
             }))

}  // namespace warpgrind::driver
