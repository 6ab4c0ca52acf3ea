// warpgrind-source TOOLKIT OUTLINE [COMPILER FLAG]... -- (cuda|c++|c SOURCE)...
//
// Parses each source with Clang. Findings go to stdout as records, and the outline of all sources to the file OUTLINE.
// It is a program of its own so that it runs beside the compiler, and so that warpgrind works where Clang is missing.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include "source/clang/checks.h"
#include "source/unit.h"
#include "support/files.h"
#include "support/own_process.h"
#include "wire/wire.h"

namespace warpgrind::source {
namespace {

using Strings = std::vector<std::string>;
using TranslationUnit = std::unique_ptr<CXTranslationUnitImpl, decltype(&clang_disposeTranslationUnit)>;

// nvcc includes these headers by itself, and has `min` and `max` in host code too. Clang ignores `__managed__`, and
// lacks some of the loads and stores with cache hints.
constexpr const char* prelude_path = "/warpgrind-prelude.h";
constexpr const char* prelude = R"(#pragma clang system_header
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#undef __managed__
#define __managed__ __device__
#define WARPGRIND_LOAD(name) template <class T> __device__ T name(const T*);
#define WARPGRIND_STORE(name) template <class T, class Value> __device__ void name(T*, Value);
WARPGRIND_LOAD(__ldca) WARPGRIND_LOAD(__ldlu) WARPGRIND_STORE(__stcg) WARPGRIND_STORE(__stcs) WARPGRIND_STORE(__stwb)
#define WARPGRIND_MIN_MAX(A, B) __typeof__(1 ? (A)0 : (B)0) min(A, B); __typeof__(1 ? (A)0 : (B)0) max(A, B);
#define WARPGRIND_SIGNS(T) WARPGRIND_MIN_MAX(T, T) WARPGRIND_MIN_MAX(T, unsigned T) \
  WARPGRIND_MIN_MAX(unsigned T, T) WARPGRIND_MIN_MAX(unsigned T, unsigned T)
WARPGRIND_SIGNS(int) WARPGRIND_SIGNS(long) WARPGRIND_SIGNS(long long)
WARPGRIND_MIN_MAX(float, float) WARPGRIND_MIN_MAX(float, double)
WARPGRIND_MIN_MAX(double, float) WARPGRIND_MIN_MAX(double, double)
)";

// Clang's CUDA wrapper reads headers that nvcc does not, and they use names such as `N`. So a program's own macros are
// set in this file, which is read after them.
constexpr const char* macros_path = "/warpgrind-macros.h";
constexpr const char* host_side = "--cuda-host-only";

// Reserved names such as `_GNU_SOURCE`, and `NDEBUG`, are meant for the system's headers. nvcc's own names would make
// those take Clang for nvcc.
bool sets_own_macro(const std::string& flag) {
  if (flag.starts_with("-D__NVCC__") || flag.starts_with("-D__CUDACC_")) return true;
  return (flag.starts_with("-D") || flag.starts_with("-U")) && flag[2] != '_' && !flag.starts_with("-DNDEBUG");
}

std::string own_macros(const Strings& flags) {
  std::string text;
  for (const std::string& flag : flags) {
    if (!sets_own_macro(flag)) continue;
    const size_t equals = flag.find('=');
    const std::string name = flag.substr(0, equals).substr(2);
    const std::string value = equals == std::string::npos ? "1" : flag.substr(equals + 1);
    text += flag.starts_with("-U") ? fmt::format("#undef {}\n", name) : fmt::format("#define {} {}\n", name, value);
  }
  return text;
}

// A source may be read twice, for the device and for the host.
void emit(const Record& record) {
  static std::set<std::string> emitted;
  if (const auto [line, is_new] = emitted.insert(encode(record)); is_new) write_all(STDOUT_FILENO, *line);
}

Strings clang_arguments(const std::string& language, const std::string& toolkit, const Strings& flags) {
  Strings arguments = {"-x", language, "-ferror-limit=0", "-fno-spell-checking", "-Wno-everything", "-Warray-bounds"};
  // libclang would look for its own headers below the current directory. A portable build has them beside us.
  const std::filesystem::path resources =
      std::filesystem::path(own_executable()).parent_path() / WARPGRIND_CLANG_RESOURCES;
  arguments.push_back("-resource-dir=" + resources.string());
  arguments.emplace_back("--target=x86_64-linux-gnu");
  if (language != "c") arguments.emplace_back("-std=c++17");
  // The device's side sees host functions too, and the code under `__CUDA_ARCH__` besides.
  if (language == "cuda") {
    const bool for_host = std::ranges::count(flags, host_side) != 0;
    arguments.insert(arguments.end(),
                     {for_host ? host_side : "--cuda-device-only", "-nocudalib", "--cuda-path=" + toolkit});
    // CUDA 13.2 and later define this in a header that Clang skips, which its first releases of version 22 do not know.
    arguments.emplace_back("-D_NV_RSQRT_SPECIFIER=");
    arguments.emplace_back("-D_CG_CLUSTER_INTRINSICS_AVAILABLE");
    // Without the device library Clang would assume a toolkit too old to launch kernels as today's do.
    arguments.insert(arguments.end(), {"-Xclang", "-target-sdk-version=12.0", "-include", prelude_path});
  }
  arguments.insert(arguments.end(), {"-include", macros_path});
  for (const std::string& flag : flags) {
    if (sets_own_macro(flag) || (language != "cuda" && flag.starts_with("--cuda-gpu-arch"))) continue;
    if (language != "c" || !flag.starts_with("-std=")) arguments.push_back(flag);
  }
  // /usr/include must keep its place behind the C++ library's folders.
  if (toolkit != "/usr") arguments.push_back("-isystem" + toolkit + "/include");
  arguments.push_back("-isystem" + toolkit + "/include/cccl");
  return arguments;
}

Strings include_folders_in(const Strings& flags) {
  Strings folders;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-I")) folders.push_back(flag.substr(2));
  }
  return folders;
}

TranslationUnit parse(CXIndex index, const std::string& language, const std::string& path, const std::string& toolkit,
                      const Strings& flags) {
  const Strings arguments = clang_arguments(language, toolkit, flags);
  std::vector<const char*> argv;
  argv.reserve(arguments.size());
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  std::vector<SourceFile> files = read_unit(path, include_folders_in(flags));
  for (SourceFile& file : files) file.text = with_joined_launches(std::move(file.text));
  // nvcc takes a `main` with no return type, whose body Clang would skip.
  const bool lacks_type = !files.empty() && has_untyped_main(files.front().text);
  files.push_back({prelude_path, prelude});
  files.push_back({macros_path, own_macros(flags) + (lacks_type ? "#define main int main\n" : "")});
  // Clang's own CUDA wrapper includes this header, which a toolkit without cuRAND lacks.
  const std::string curand = toolkit + "/include/curand_mtgp32_kernel.h";
  if (real_path(curand).empty()) files.push_back({curand, ""});

  std::vector<CXUnsavedFile> contents;
  contents.reserve(files.size());
  for (const SourceFile& file : files) contents.push_back({file.path.c_str(), file.text.data(), file.text.size()});
  // Neither `-` nor `@` may open the name, which Clang would take for an option.
  const std::string name = path.starts_with('/') ? path : "./" + path;
  return {clang_parseTranslationUnit(index, name.c_str(), argv.data(), argv.size(), contents.data(), contents.size(),
                                     CXTranslationUnit_KeepGoing),
          clang_disposeTranslationUnit};
}

struct Diagnostics {
  std::string first_error;
  std::vector<Frame> array_bounds;
};

Diagnostics diagnostics_of(CXTranslationUnit unit) {
  Diagnostics result;
  for (unsigned i = 0; i < clang_getNumDiagnostics(unit); ++i) {
    const std::unique_ptr<void, decltype(&clang_disposeDiagnostic)> diagnostic(clang_getDiagnostic(unit, i),
                                                                               clang_disposeDiagnostic);
    const Frame place = place_of(clang_getDiagnosticLocation(diagnostic.get()));
    const std::string message = take_string(clang_getDiagnosticSpelling(diagnostic.get()));
    // nvcc only warns of a `__shared__ cuda::barrier`, and no size can hide in such a declaration.
    if (message == "initialization is not supported for __shared__ variables") continue;
    if (clang_getDiagnosticSeverity(diagnostic.get()) >= CXDiagnostic_Error && result.first_error.empty()) {
      result.first_error = fmt::format("{}:{}: {}", file_name_of(place.file), place.line, message);
    } else if (take_string(clang_getDiagnosticOption(diagnostic.get(), nullptr)) == "-Warray-bounds") {
      result.array_bounds.push_back(place);
    }
  }
  // After an error, Clang warns of unreachable code too.
  if (!result.first_error.empty()) result.array_bounds.clear();
  return result;
}

Outline check(CXTranslationUnit unit, const std::string& path) {
  if (unit == nullptr) {
    emit(SkippedCheck{fmt::format("Clang could not read {}, so its source is not checked", path)});
    return {};
  }
  const Diagnostics diagnostics = diagnostics_of(unit);
  if (!diagnostics.first_error.empty()) {
    emit(SkippedCheck{fmt::format("the source checks pass over what Clang refuses in {}, first at {}", path,
                                  diagnostics.first_error)});
  }
  const Program program(unit);
  for (const Finding& finding : suspicious_sizes(program)) emit(finding);
  for (const Finding& finding : constant_overruns(program, diagnostics.array_bounds)) emit(finding);
  for (const Finding& finding : shared_overlaps(program)) emit(finding);
  return outline_of(program);
}

int run(const Strings& arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  if (separator - arguments.begin() < 2 || (arguments.end() - separator) % 2 != 1) {
    fmt::print(stderr, "this program is a part of warpgrind: run `warpgrind lint SOURCE`\n");
    return 2;
  }
  const std::string& toolkit = arguments[0];
  const Strings flags(arguments.begin() + 2, separator);
  const std::unique_ptr<void, decltype(&clang_disposeIndex)> index(clang_createIndex(0, 0), clang_disposeIndex);
  const Strings folders = include_folders_in(flags);
  Outline outline;
  for (auto source = separator + 1; source != arguments.end(); source += 2) {
    const TranslationUnit unit = parse(index.get(), source[0], source[1], toolkit, flags);
    std::ranges::move(check(unit.get(), source[1]), std::back_inserter(outline));
    if (source[0] != std::string_view("cuda") || !mentions(read_unit(source[1], folders), "__CUDA_ARCH__")) continue;
    Strings host_flags = flags;
    host_flags.emplace_back(host_side);
    if (const TranslationUnit host_unit = parse(index.get(), source[0], source[1], toolkit, host_flags)) {
      for (const Finding& finding : suspicious_sizes(Program(host_unit.get()))) emit(finding);
    }
  }
  return write_file(arguments[1], encode_outline(outline)) ? 0 : 1;
}

}  // namespace
}  // namespace warpgrind::source

int main(int argc, char** argv) { return warpgrind::source::run({argv + 1, argv + argc}); }
