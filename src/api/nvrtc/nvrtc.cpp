// NVRTC is NVIDIA's own. It is asked for PTX that can be checked, which also takes the place of a cubin.
#include "api/nvrtc/nvrtc.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "api/process.h"
#include "host/events.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/front.h"

namespace warpgrind::nvrtc {
namespace {

// Every function takes at most six integers or pointers, and most give an `nvrtcResult`.
using Word = uintptr_t;
using Function = Word(Word, Word, Word, Word, Word, Word);

void* open_nvidias() {
  for (const std::string_view path : split(environment_value(nvrtc_variable), ':')) {
    if (void* library = path.empty() ? nullptr : dlopen(std::string(path).c_str(), RTLD_NOW)) {
      // It looks for this one by its bare name.
      for (const std::string& file : files_in(std::string(folder_of(path)))) {
        if (file_name_of(file).starts_with("libnvrtc-builtins.so.")) dlopen(file.c_str(), RTLD_NOW);
      }
      return library;
    }
  }
  core::give_up(
      api::process_log(),
      std::runtime_error("the program uses NVRTC, and NVIDIA's libnvrtc was not found: install it beside nvcc"));
}

template <class... Arguments>
Word call(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(dlsym(nvidias_library(), name));
  if (function == nullptr) core::give_up(api::process_log(), std::runtime_error(fmt::format("NVRTC lacks `{}`", name)));
  const std::array<Word, 6> words{(Word)arguments...};  // NOLINT(*-casting, *-cast): integers and pointers alike
  return std::apply(function, words);
}

// A finding needs a file to quote. Gives the name under which the source is to be compiled.
std::string file_with(const char* source, const char* name) {
  std::string given = name != nullptr && *name != 0 ? name : "default_program";
  const std::string_view generated = environment_value(generated_variable);
  const bool is_users = read_file(given) == source && !contains(given, "/tmp");
  if (is_users || generated.empty()) return given;
  const std::string folder = fmt::format("{}/sources/{}", generated, digest(source));
  const std::string path = fmt::format("{}/{}", folder, file_name_of(given));
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  return std::ofstream(path) << source ? path : given;
}

std::vector<std::string> checking_options(std::span<const char* const> given) {
  constexpr std::array dropped = {"-arch",
                                  "--gpu-architecture",
                                  "-G",
                                  "--device-debug",
                                  "-lineinfo",
                                  "-dlto",
                                  "-dopt",
                                  "--dopt",
                                  "-Ofc",
                                  "--generate-line-info",
                                  "--dlink-time-opt",
                                  "--Ofast-compile"};
  const Architecture& architecture = api::architecture();
  // With the `a`, it has all that this one GPU can do.
  std::vector<std::string> options = {"-arch=" + architecture.virtual_name() + (architecture.has_clusters() ? "a" : ""),
                                      api::process_log().settings().wants_optimized_code() ? "-lineinfo" : "-G"};
  for (size_t i = 0; i < given.size(); ++i) {
    const std::string_view option = given[i];
    if (std::ranges::count(dropped, option.substr(0, option.find('='))) == 0) {
      options.emplace_back(option);
    } else if (option == "-arch" || option == "--gpu-architecture") {
      ++i;
    }
  }
  return options;
}

}  // namespace

void* nvidias_library() {
  static void* const library = open_nvidias();
  return library;
}

WARPGRIND_API Word warpgrind_nvrtcCreateProgram(Word program, const char* source, const char* name, Word count,
                                                Word headers, Word header_names) {
  const host::Running scope(host::Running::ours);
  // A `#line` leaves the name by which relative includes are found as it is.
  const std::string file =
      source != nullptr ? replaced(replaced(file_with(source, name), "\\", "\\\\"), "\"", "\\\"") : "";
  const std::string text = source != nullptr ? fmt::format("#line 1 \"{}\"\n{}", file, source) : "";
  return call("nvrtcCreateProgram", program, source != nullptr ? text.c_str() : nullptr, name, count, headers,
              header_names);
}

WARPGRIND_API Word warpgrind_nvrtcCompileProgram(Word program, int count, const char* const* given) {
  const host::Running scope(host::Running::ours);
  if (count < 0 || (count > 0 && given == nullptr)) return call("nvrtcCompileProgram", program, count, given);
  const std::vector<std::string> options = checking_options({given, static_cast<size_t>(count)});
  std::vector<const char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), &std::string::c_str);
  return call("nvrtcCompileProgram", program, pointers.size(), pointers.data());
}

#define NVRTC_AS(name, nvidias)                                                         \
  WARPGRIND_API Word warpgrind_##name(Word a, Word b, Word c, Word d, Word e, Word f) { \
    return call(#nvidias, a, b, c, d, e, f);                                            \
  }
#define NVRTC(name) NVRTC_AS(name, name)

NVRTC_AS(nvrtcGetCUBIN, nvrtcGetPTX)
NVRTC_AS(nvrtcGetCUBINSize, nvrtcGetPTXSize)
NVRTC_AS(nvrtcGetLTOIR, nvrtcGetPTX)
NVRTC_AS(nvrtcGetLTOIRSize, nvrtcGetPTXSize)
NVRTC(nvrtcAddNameExpression)
NVRTC(nvrtcDestroyProgram)
NVRTC(nvrtcGetErrorString)
NVRTC(nvrtcGetLoweredName)
NVRTC(nvrtcGetNumSupportedArchs)
NVRTC(nvrtcGetPCHCreateStatus)
NVRTC(nvrtcGetPCHHeapSize)
NVRTC(nvrtcGetPCHHeapSizeRequired)
NVRTC(nvrtcGetPTX)
NVRTC(nvrtcGetPTXSize)
NVRTC(nvrtcGetProgramLog)
NVRTC(nvrtcGetProgramLogSize)
NVRTC(nvrtcGetSupportedArchs)
NVRTC(nvrtcSetFlowCallback)
NVRTC(nvrtcSetPCHHeapSize)
NVRTC(nvrtcVersion)

}  // namespace warpgrind::nvrtc
