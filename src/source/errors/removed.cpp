// What older toolkits accepted.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "source/errors/cause.h"
#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

struct Replacement {
  std::string_view removed;
  std::string_view present;
};

constexpr auto functions = std::to_array<Replacement>({
    {"cudaThreadSynchronize", "cudaDeviceSynchronize"},
    {"cudaThreadExit", "cudaDeviceReset"},
    {"cudaThreadSetLimit", "cudaDeviceSetLimit"},
    {"cudaThreadGetLimit", "cudaDeviceGetLimit"},
    {"cudaThreadSetCacheConfig", "cudaDeviceSetCacheConfig"},
    {"cudaThreadGetCacheConfig", "cudaDeviceGetCacheConfig"},
    {"cudaConfigureCall", "cudaLaunchKernel"},
    {"cudaSetupArgument", "cudaLaunchKernel"},
    {"cudaLaunch", "cudaLaunchKernel"},
    {"cudaLaunchCooperativeKernelMultiDevice", "cudaLaunchCooperativeKernel"},
});

// Fields of `cudaDeviceProp`, and the attribute that tells the same.
constexpr auto properties = std::to_array<Replacement>({
    {"clockRate", "cudaDevAttrClockRate"},
    {"memoryClockRate", "cudaDevAttrMemoryClockRate"},
    {"deviceOverlap", "cudaDevAttrAsyncEngineCount"},
    {"kernelExecTimeoutEnabled", "cudaDevAttrKernelExecTimeout"},
    {"computeMode", "cudaDevAttrComputeMode"},
    {"singleToDoublePrecisionPerfRatio", "cudaDevAttrSingleToDoublePrecisionPerfRatio"},
    {"maxTexture1DLinear", "cudaDevAttrMaxTexture1DLinearWidth"},
});

// Functions that gained an argument in CUDA 13, and where it goes.
constexpr auto signatures = std::to_array<Replacement>({
    {"cudaGraphAddDependencies", "before the count"},
    {"cudaGraphRemoveDependencies", "before the count"},
    {"cudaGraphGetEdges", "before the count"},
    {"cudaGraphNodeGetDependencies", "before the count"},
    {"cudaGraphNodeGetDependentNodes", "before the count"},
    {"cudaGraphAddNode", "before the count of dependencies"},
    {"cudaStreamUpdateCaptureDependencies", "before the count"},
    {"cudaStreamGetCaptureInfo", "before the count"},
    {"cuCtxCreate", "before the flags"},
});

const Replacement* replacement_of(std::string_view name, const auto& table) {
  const auto* found = std::ranges::find(table, name, &Replacement::removed);
  return found == table.end() ? nullptr : found;
}

bool declares_reference(const Diagnostic& error) {
  return contains(error.message, "texture is not a template") || contains(error.message, "surface is not a template");
}

}  // namespace

std::optional<Cause> removed_name(const Error& error, const Evidence& evidence) {
  const std::string& name = error.undefined;
  if (const Replacement* function = replacement_of(name, functions)) {
    Cause cause{name, fmt::format("`{}` has been removed from CUDA", name), "older toolkits had this function",
                fmt::format("call `{}` instead", function->present)};
    // These were only renamed.
    if (name.starts_with("cudaThread")) cause.edits = evidence.renaming(error.place, name, function->present);
    return cause;
  }
  if (error.says("cudaPointerAttributes") && (name == "memoryType" || name == "isManaged")) {
    return Cause{name, fmt::format("`cudaPointerAttributes::{}` was removed in CUDA 11", name),
                 "older toolkits had this field",
                 "compare the field `type` with `cudaMemoryTypeDevice`, `cudaMemoryTypeManaged` and so on"};
  }
  if (!error.says("cudaDeviceProp")) return std::nullopt;
  Cause cause = {name, fmt::format("`cudaDeviceProp::{}` was removed in CUDA 13", name),
                 "older toolkits had this field"};
  if (const Replacement* property = replacement_of(name, properties)) {
    cause.help = fmt::format("ask for it with `cudaDeviceGetAttribute(&value, {}, device)`", property->present);
    if (name == "deviceOverlap") {
      cause.help = "test the field `asyncEngineCount` instead";
      cause.edits = evidence.renaming(error.place, name, "asyncEngineCount");
    }
  } else if (name == "cooperativeMultiDeviceLaunch") {
    cause.help = "launch on each device with `cudaLaunchCooperativeKernel`, and test the field `cooperativeLaunch`";
  }
  return cause.help.empty() ? std::nullopt : std::optional(cause);
}

std::optional<Cause> texture_reference(const Error& error, const Evidence& evidence) {
  const std::string& name = error.undefined;
  const bool binds = name.starts_with("cudaBindTexture") || name.starts_with("cudaBindSurface") ||
                     name == "cudaUnbindTexture" || name == "textureReference" || name == "cudaGetTextureReference";
  const bool fetches = (error.quoted().starts_with("tex") || error.quoted().starts_with("surf")) &&
                       error.says("no instance of") && std::ranges::any_of(evidence.errors, declares_reference);
  if (!binds && !fetches && !declares_reference(error)) return std::nullopt;
  return Cause{"texture", "texture and surface references were removed in CUDA 12", "older toolkits had these",
               "create a `cudaTextureObject_t` with `cudaCreateTextureObject`, pass it to the kernel, and read it with "
               "`tex1Dfetch<T>(object, i)` or `tex2D<T>(object, x, y)`"};
}

std::optional<Cause> maskless_warp_function(const Error& error, const Evidence& evidence) {
  const Symbol* vote = error.says("without '.sync'") ? evidence.first_symbol(Symbol::Role::maskless_vote) : nullptr;
  const std::string name = vote != nullptr ? vote->name : error.undefined;
  if (find_word("__shfl __shfl_up __shfl_down __shfl_xor __ballot __any __all", name) == std::string::npos) {
    return std::nullopt;
  }
  return Cause{name,
               fmt::format("`{}` does not exist on GPUs since Volta", name),
               "lanes run independently now, so this must name those that take part",
               fmt::format("call `{}_sync(mask, ...)`; the mask is `0xffffffff` where the whole warp gets here", name),
               {},
               vote != nullptr ? vote->place : error.place};
}

std::optional<Cause> changed_signature(const Error& error, const Evidence& evidence) {
  if (!error.says("cudaGraphEdgeData") && !error.says("CUctxCreateParams") && !error.says("too few arguments")) {
    return std::nullopt;
  }
  for (const auto& [function, where] : signatures) {
    if (find_word(evidence.code_at(error.place), function) == std::string::npos) continue;
    return Cause{std::string(function),
                 fmt::format("since CUDA 13, `{}` takes one more argument", function),
                 "older toolkits accepted this call",
                 fmt::format("pass `nullptr` {}", where),
                 {},
                 evidence.at_word(error.place, function)};
  }
  return std::nullopt;
}

std::optional<Cause> device_number_as_location(const Error& error, const Evidence& evidence) {
  for (const std::string_view function : {"cudaMemPrefetchAsync", "cudaMemAdvise"}) {
    const bool is_about_arguments = error.says("cudaMemLocation") || error.says("too few arguments") ||
                                    error.says("no instance of") || error.says("\"unsigned int\"");
    if (!is_about_arguments || find_word(evidence.code_at(error.place), function) == std::string::npos) continue;
    return Cause{std::string(function),
                 fmt::format("since CUDA 13, `{}` takes a `cudaMemLocation`, not a device number", function),
                 "older toolkits took an `int` here",
                 fmt::format("pass `cudaMemLocation{{cudaMemLocationTypeDevice, device}}`{}; for the host, the type is "
                             "`cudaMemLocationTypeHost`",
                             function == "cudaMemAdvise" ? "" : ", then the flags `0`, then the stream"),
                 {},
                 evidence.at_word(error.place, function)};
  }
  return std::nullopt;
}

}  // namespace warpgrind::source
