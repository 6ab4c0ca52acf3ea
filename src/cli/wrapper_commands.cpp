// The commands that stand in for build tools.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "arch/architecture.h"
#include "cli/build.h"
#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/scratch_folder.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

struct Wrapped {
  BuildMode mode;
  Words mode_words;
  Words arguments;  // For the tool itself.
};

// Takes `--device` and `--device-code` off the front.
Wrapped take_mode(const Words& arguments) {
  Wrapped wrapped;
  auto word = arguments.begin();
  for (; word != arguments.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    if (name != "--device" && name != "--device-code") break;
    const std::string setting = name == *word && word + 1 != arguments.end() ? name + '=' + *++word : *word;
    if (setting == "--device=cpu" || setting == "--device=gpu") {
      wrapped.mode.device = setting.ends_with("gpu") ? DeviceKind::gpu : DeviceKind::cpu;
    } else if (setting == "--device-code=debug" || setting == "--device-code=optimized") {
      wrapped.mode.device_code = setting.ends_with("debug") ? DeviceCode::debug : DeviceCode::optimized;
    } else {
      throw std::runtime_error(
          fmt::format("`{}` is not `--device cpu|gpu` or `--device-code debug|optimized`", setting));
    }
    wrapped.mode_words.push_back(setting);
  }
  wrapped.arguments.assign(word, arguments.end());
  return wrapped;
}

Words with_program(const std::string& program, Words arguments) {
  arguments.insert(arguments.begin(), program);
  return arguments;
}

int build_with(const std::string& nvcc, const Words& arguments, const BuildMode& mode) {
  const NvccLine line = parse_nvcc_line(arguments);
  if (line.inputs.empty()) become({with_program(nvcc, arguments)});
  const ScratchFolder scratch;
  const Build result = build({nvcc, line, mode, scratch.path()});
  print(result.standard_output);
  write_all(STDERR_FILENO, result.compiler_output);
  for (const std::string& note : result.notes)
    write_all(STDERR_FILENO, fmt::format("warpgrind: note: {}\n", printable(note)));
  for (const Finding& finding : result.findings) {
    if (finding.kind == Kind::unsupported)
      write_all(STDERR_FILENO, fmt::format("warpgrind: not checked: {}\n", finding.message.str()));
  }
  return result.status;
}

bool is_host_compiler(std::string_view name) {
  // Also with a target before it or a version after it, as in `x86_64-linux-gnu-g++-12`.
  constexpr std::array compilers = {"cc", "c++", "gcc", "g++", "clang", "clang++", "mpicc", "mpicxx", "mpic++"};
  return std::ranges::any_of(split(name, '-'),
                             [&](std::string_view part) { return std::ranges::count(compilers, part) > 0; }) &&
         !contains(name, "-ar") && !contains(name, "-ranlib");
}

}  // namespace

int nvcc_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  return build_with(find_nvcc(), wrapped.arguments, wrapped.mode);
}

int cxx_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  const std::string chosen(environment_value("NVCC_CCBIN"));
  become({checked_host_command(with_program(find_program(chosen).empty() ? "g++" : chosen, wrapped.arguments),
                               wrapped.mode)});
}

int cmake_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  Command command{with_program("cmake", wrapped.arguments)};
  constexpr std::array other_modes = {"--build",   "--install", "--open", "--workflow",
                                      "--version", "--help",    "-E",     "-P"};
  if (wrapped.arguments.empty() || std::ranges::count(other_modes, wrapped.arguments[0]) > 0) become(command);
  const Words launcher = with_program(tool_path(), with_program("launch", wrapped.mode_words));
  command.words.push_back(fmt::format("-DCMAKE_PROJECT_INCLUDE_BEFORE={}/checked_build.cmake", library_folder()));
  command.words.push_back(fmt::format("-DWARPGRIND_ARCHITECTURE={}", modelled_architecture().number));
  command.words.push_back("-DWARPGRIND_LAUNCHER=" + join_words(launcher));
  if (environment_value("CUDACXX").empty()) command.environment.push_back("CUDACXX=" + find_nvcc());
  become(command);
}

int launch_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  const Words& words = wrapped.arguments;
  if (words.empty()) throw std::runtime_error("name the compiler to launch, with its arguments");
  const std::string_view name = file_name_of(words[0]);
  if (name == "nvcc") return build_with(find_program(words[0]), {words.begin() + 1, words.end()}, wrapped.mode);
  become({is_host_compiler(name) ? checked_host_command(words, wrapped.mode) : words});
}

}  // namespace warpgrind
