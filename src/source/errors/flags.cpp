// What is missing from the command line.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "source/errors/cause.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

struct Library {
  std::string_view prefix;
  std::string_view name;
  std::string_view flag;
};
constexpr auto libraries = std::to_array<Library>({
    {"cublasLt", "cuBLASLt", "-lcublasLt"},
    {"cublas", "cuBLAS", "-lcublas"},
    {"cufft", "cuFFT", "-lcufft"},
    {"curand", "cuRAND", "-lcurand"},
    {"cusparse", "cuSPARSE", "-lcusparse"},
    {"cusolver", "cuSOLVER", "-lcusolver"},
    {"cudnn", "cuDNN", "-lcudnn"},
    {"nvrtc", "NVRTC", "-lnvrtc"},
    {"nccl", "NCCL", "-lnccl"},
    {"omp_", "OpenMP", "-Xcompiler -fopenmp"},
    {"GOMP_", "OpenMP", "-Xcompiler -fopenmp"},
    {"glut", "GLUT", "-lglut"},
});

std::optional<Frame> call_of(const std::string& name, const Evidence& evidence) {
  const Symbol* call = evidence.first_symbol(Symbol::Role::undefined_device_call, name);
  return call != nullptr ? std::optional(call->place) : std::nullopt;
}

}  // namespace

std::optional<Cause> missing_flag(const Error& error, const Evidence& evidence) {
  if (error.says("extended-lambda")) {
    return Cause{"lambda", "a `__device__` lambda needs `--extended-lambda`", "nvcc accepts this only with the flag",
                 "add `--extended-lambda` to the compiler flags"};
  }
  if (error.says("--expt-relaxed-constexpr")) {
    const std::string name = plain_name(error.quoted());
    return Cause{"constexpr",
                 fmt::format("device code calls `constexpr` host function `{}`", name),
                 "called here",
                 "add `--expt-relaxed-constexpr` to the compiler flags, or call the function of that name in "
                 "`cuda::std::`",
                 {},
                 evidence.at_word(error.place, name)};
  }
  if (error.says("requires separate compilation mode") || error.says("only allowed on the compute_35")) {
    return Cause{"rdc launch", "a launch from device code needs `-rdc=true`", "launched from the device here",
                 "add `-rdc=true` to the compiler flags"};
  }
  if (error.says("Unresolved extern function")) {
    const std::string name = plain_name(error.quoted());
    return Cause{"rdc",
                 fmt::format("device function `{}` is not defined in the source that calls it", name),
                 "device code is not linked across sources by default",
                 fmt::format("add `-rdc=true` to the compiler flags, or define `{}` in a header", name),
                 {},
                 call_of(name, evidence)};
  }
  if (error.says("undefined reference to `__cudaRegisterLinkedBinary")) {
    return Cause{"dlink", "objects with relocatable device code are linked without a device link", "",
                 "link with nvcc and `-rdc=true`, or add a `-dlink` step"};
  }
  return std::nullopt;
}

std::optional<Cause> missing_library(const Error& error, const Evidence& evidence) {
  if (!error.says("undefined reference to")) return std::nullopt;
  std::string name = error.quoted();
  const auto* known = std::ranges::find_if(libraries, [&](const Library& l) { return name.starts_with(l.prefix); });
  const bool is_driver = name.size() > 2 && name.starts_with("cu") && std::isupper(name[2]) != 0;
  if (contains(name, "(") || (known == libraries.end() && !is_driver)) return std::nullopt;
  const Library library = is_driver ? Library{"", "the driver API", "-lcuda"} : *known;
  if (name.ends_with("_v2")) name.resize(name.size() - 3);
  return Cause{std::string(library.flag),
               fmt::format("the program calls {} but is not linked with it", library.name),
               fmt::format("`{}` is a part of {}", name, library.name),
               fmt::format("add `{}` to the compiler flags", library.flag),
               {},
               error.stack.empty() ? std::nullopt : std::optional(evidence.at_word(error.place, name))};
}

std::optional<Cause> missing_definition(const Error& error, const Evidence& evidence) {
  if (!error.says("ndefined reference to")) return std::nullopt;
  const std::string name = plain_name(error.quoted());
  if (name == "main") {
    return Cause{"main", "the program has no `main` function", "", "name the source that defines `main` as well"};
  }
  Cause cause = {"definition " + name,
                 fmt::format("`{}` is declared but defined in none of the sources", name),
                 "used here",
                 "name the source or library that defines it as well",
                 {},
                 error.stack.empty() ? call_of(name, evidence) : evidence.at_word(error.place, name)};
  if (const Symbol* function = evidence.function_named(name); function != nullptr && function->end_line > 0) {
    cause.message = fmt::format("no definition matches the declaration of `{}`", name);
    cause.related = {{"a function of that name is defined here", {function->place}}};
    cause.help = "give both the same parameters and the same `extern \"C\"`; a template's body belongs in its header";
  }
  return cause;
}

std::optional<Cause> missing_file(const Error& error, const Evidence& /*evidence*/) {
  if (!error.message.ends_with(": No such file or directory") || error.stack.empty()) return std::nullopt;
  const std::string name = error.message.substr(0, error.message.rfind(": "));
  std::string help = "add `-I` and the folder that holds it to the compiler flags";
  if (contains(name, "\\")) help = "separate folders with `/`";
  if (name.starts_with("helper_")) help = "it comes with NVIDIA's cuda-samples: add `-I` and their `Common` folder";
  if (name.starts_with("cutil")) help = "it left the toolkit in CUDA 5: check the status of each runtime call directly";
  if (name.starts_with("nvToolsExt"))
    help = fmt::format("CUDA 13 has it only as `nvtx3/{}`, which needs no library", name);
  if (name == "conio.h" || name == "windows.h" || name == "stdafx.h")
    help = "it belongs to Windows: remove the include";
  return Cause{"file " + name, fmt::format("header `{}` is not found", name), "included here", help};
}

}  // namespace warpgrind::source
