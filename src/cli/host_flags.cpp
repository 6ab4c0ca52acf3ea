#include "cli/host_flags.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "cli/installation.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/build_flags.h"

namespace warpgrind {
namespace {

constexpr int max_response_depth = 8;

bool is_installed(std::string_view name) {
  return access(fmt::format("{}/libwarpgrind_{}.so", library_folder(), name).c_str(), F_OK) == 0;
}

// `cublas` for `-lcublas`, `-l:libcublas.so.13` and `/usr/lib/libcublas_static.a`.
std::string library_name(std::string_view library) {
  if (library.starts_with("-l") && !library.starts_with("-l:")) {
    library.remove_prefix(2);
  } else {
    library = library.starts_with("-l:") ? library.substr(3) : library.starts_with('-') ? "" : file_name_of(library);
    if (!library.starts_with("lib") || !(library.ends_with(".a") || contains(library, ".so"))) return {};
    library = library.substr(3, library.find('.') - 3);
  }
  return replaced(std::string(library), "_static", "");
}

void expand(const Words& words, Words& expanded, int depth) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string option = word.substr(0, word.find('='));
    std::string files;
    if (word.starts_with('@') && access(word.c_str() + 1, R_OK) == 0) {
      files = word.substr(1);
    } else if (option == "--options-file" || option == "-optf") {
      files = option != word ? word.substr(option.size() + 1) : i + 1 < words.size() ? words[++i] : "";
    }
    if (files.empty()) {
      expanded.push_back(word);
      continue;
    }
    if (depth == max_response_depth) throw std::runtime_error(fmt::format("the options in {} nest too deeply", files));
    for (const std::string_view file :
         word.starts_with('@') ? std::vector<std::string_view>{files} : split(files, ',')) {
      const std::optional<std::string> text = read_file(std::string(file));
      if (!text) throw std::runtime_error(fmt::format("cannot read {}: {}", file, std::strerror(errno)));
      expand(split_words(*text), expanded, depth + 1);
    }
  }
}

}  // namespace

bool is_nvcc(std::string_view path) { return file_name_of(path) == "nvcc"; }

bool is_host_compiler(std::string_view path) {
  // Also with a target before it or a version after it, as in `x86_64-linux-gnu-g++-12`.
  constexpr std::array compilers = {"cc", "c++", "gcc", "g++", "clang", "clang++", "mpicc", "mpicxx", "mpic++"};
  const std::string_view name = file_name_of(path);
  return std::ranges::any_of(split(name, '-'),
                             [&](std::string_view part) { return std::ranges::count(compilers, part) > 0; }) &&
         !contains(name, "-ar") && !contains(name, "-ranlib");
}

bool can_fill_variables(const std::string& compiler) {
  static std::map<std::string, bool> answers;
  const auto [answer, is_new] = answers.try_emplace(compiler, false);
  if (is_new && !find_program(compiler).empty())
    answer->second =
        run_tool({{compiler, std::string(host::fill_variables_flag), "-E", "-x", "c", "/dev/null"}}).status == 0;
  return answer->second;
}

Words host_compile_flags(const std::string& compiler) {
  Words flags(host::compile_flags.begin(), host::compile_flags.end());
  if (can_fill_variables(compiler)) flags.emplace_back(host::fill_variables_flag);
  // libdw finds a line by this index, which only Clang leaves out.
  if (contains(file_name_of(real_path(find_program(compiler))), "clang")) flags.emplace_back("-gdwarf-aranges");
  return flags;
}

Words linker_flags() {
  Words flags(host::linker_flags.begin(), host::linker_flags.end());
  flags.push_back("-rpath=" + library_folder());
  // A linker with a root of its own, as conda's is, looks only here for what a checked shared library needs.
  flags.push_back("-rpath-link=" + library_folder());
  // conda's compilers link against an older C library than the system's, which our runtime may have been built for.
  if (!environment_value("CONDA_BUILD_SYSROOT").empty()) flags.emplace_back("--allow-shlib-undefined");
  return flags;
}

Words runtime_libraries() {
  if (!is_installed("cudart")) {
    throw std::runtime_error(fmt::format("warpgrind's runtime library is missing from {}", library_folder()));
  }
  Words words = {"-L" + library_folder()};
  for (const std::string_view library : host::libraries) words.push_back(fmt::format("-l{}", library));
  // nvcc links these with its runtime, and programs count on that. Since glibc 2.34 they are empty.
  words.insert(words.end(), {"-lrt", "-lpthread", "-ldl"});
  return words;
}

std::optional<std::string> stand_in_for(std::string_view library, const BuildMode& mode) {
  std::string name = library_name(library);
  if (name.empty() || (name != "cudart" && name != "cuda" && mode.device == DeviceKind::gpu)) return std::nullopt;
  if (name == "cublasLt" && !is_installed(name)) name = "cublas";
  if (name != "cudart" && !is_installed(name)) return std::nullopt;
  return "-lwarpgrind_" + name;
}

bool defeats_checking(std::string_view host_flag) {
  constexpr std::array flags = {"-s",           "-static", "-static-libasan", "-fsanitize=thread", "-fsanitize=memory",
                                "-gsplit-dwarf"};
  constexpr std::array families = {"-flto", "-fno-sanitize-address", "-fsanitize-ignorelist", "-fsanitize-blacklist",
                                   "--param=asan-"};
  return std::ranges::count(flags, host_flag) > 0 ||
         std::ranges::any_of(families, [&](const char* start) { return host_flag.starts_with(start); }) ||
         (host_flag.starts_with("-Wl,") && strips_lines(host_flag.substr(4)));
}

bool strips_lines(std::string_view linker_flag) {
  return linker_flag == "-s" || linker_flag == "-S" || linker_flag == "--strip-all" || linker_flag == "--strip-debug";
}

Words with_response_files(const Words& words) {
  Words expanded;
  expand(words, expanded, 0);
  return expanded;
}

Words checked_host_command(const Words& command, const BuildMode& mode) {
  constexpr std::array stops_early = {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"};
  Words words = {command.at(0)};
  bool links = true;
  bool has_inputs = false;
  for (const std::string& word : with_response_files({command.begin() + 1, command.end()})) {
    links &= std::ranges::count(stops_early, word) == 0;
    has_inputs |= !word.starts_with('-');
    if (words.back() == "-Xlinker" ? strips_lines(word) : words.back() == "--param" && word.starts_with("asan-")) {
      words.pop_back();
    } else if (!defeats_checking(word)) {
      words.push_back(words.back() == "-o" ? word : stand_in_for(word, mode).value_or(word));
    }
  }
  if (!has_inputs) return command;
  for (std::string& flag : host_compile_flags(command[0])) words.push_back(std::move(flag));
  if (!links) return words;
  words.emplace_back(host::link_flag);
  for (const std::string& flag : linker_flags()) words.insert(words.end(), {"-Xlinker", flag});
  for (std::string& library : runtime_libraries()) words.push_back(std::move(library));
  return words;
}

}  // namespace warpgrind
