// The commands that stand in for build tools.
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "arch/architecture.h"
#include "cli/build.h"
#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/scratch_folder.h"
#include "cli/source_checks.h"
#include "report/resolver.h"
#include "report/terminal.h"
#include "source/size_links.h"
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

// After the compiler's own words, which build tools and editors read.
void print_remarks(const Build& result) {
  Resolver resolver;
  std::vector<Entry> entries;
  for (Finding& finding : source::as_shown(result.findings)) {
    const bool says_more = finding.kind != Kind::compile_error || !finding.help.empty();
    if (says_more) fold_into(entries, {resolver.resolve(std::move(finding), "")});
  }
  for (const Entry& entry : entries) write_all(STDERR_FILENO, "warpgrind: " + render_entry(entry) + '\n');
  for (const std::string& note : result.notes)
    write_all(STDERR_FILENO, fmt::format("warpgrind: note: {}\n", printable(note)));
}

int build_with(const std::string& nvcc, const Words& arguments, const BuildMode& mode) {
  expose_libraries_of(nvcc);
  const NvccLine line = parse_nvcc_line(arguments);
  if (line.inputs.empty()) become({with_program(nvcc, arguments)});
  const ScratchFolder scratch;
  const Build result = build({nvcc, line, mode, scratch.path(), BuildRequest::SourceResultsGo::into_objects});
  print(result.standard_output);
  write_all(STDERR_FILENO, result.compiler_output);
  print_remarks(result);
  return result.status;
}

int build_with_host_compiler(const Words& words, const BuildMode& mode) {
  Command command{checked_host_command(words, mode)};
  const NvccLine line = host_line_to_check(words);
  if (line.inputs.empty()) become(command);
  const ScratchFolder scratch;
  const Build result = check_host_sources({find_nvcc(), line, mode, scratch.path()});
  if (const Words options = carrying_options(result, scratch.path()); !options.empty()) {
    command.words.insert(command.words.end(), options.begin(), options.end());
    command.words.insert(command.words.end(), {"-include", library_folder() + "/checked_build.h"});
  }
  const Finished finished = run_tool(command);
  print(finished.output);
  write_all(STDERR_FILENO, finished.errors);
  if (finished.status == 0) print_remarks(result);
  return finished.status;
}

}  // namespace

int nvcc_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  return build_with(find_nvcc(), wrapped.arguments, wrapped.mode);
}

int cxx_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  const std::string chosen(environment_value("NVCC_CCBIN"));
  return build_with_host_compiler(with_program(find_program(chosen).empty() ? "g++" : chosen, wrapped.arguments),
                                  wrapped.mode);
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
  const std::string chosen = find_program(std::string(environment_value("CUDACXX")));
  const std::string nvcc = chosen.empty() ? find_nvcc() : chosen;
  if (environment_value("CUDACXX").empty()) command.environment.push_back("CUDACXX=" + nvcc);
  expose_libraries_of(nvcc);
  command.words.push_back("-DWARPGRIND_CHECKED_NVCC=" + join_words(launcher) + ' ' + join_words({nvcc}));
  command.words.push_back("-DWARPGRIND_TOOLKIT=" + toolkit_of(nvcc));
  become(command);
}

// Meson takes the compilers from a "native file" when it sets a folder up. It keeps a copy of one that is a pipe.
int meson_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  Command command{with_program("meson", wrapped.arguments)};
  if (wrapped.arguments.empty() || wrapped.arguments[0] != "setup") become(command);
  const std::string nvcc = find_nvcc();
  std::string text = "[binaries]\n";
  const auto add = [&](const char* language, const char* variable, const std::string& usual) {
    Words words = with_program(tool_path(), with_program("launch", wrapped.mode_words));
    const Words chosen = split_words(environment_value(variable));
    const auto compiler =
        std::ranges::find_if(chosen, [](const std::string& word) { return is_nvcc(word) || is_host_compiler(word); });
    words.insert(words.end(), compiler, chosen.end());
    if (compiler == chosen.end()) words.push_back(usual);
    for (std::string& word : words) word = replaced(std::move(word), "'", "\\'");
    text += fmt::format("{} = ['{}']\n", language, fmt::join(words, "', '"));
  };
  add("c", "CC", "cc");
  add("cpp", "CXX", "c++");
  add("cuda", "CUDACXX", nvcc);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0 || !write_all(Descriptor(ends[1]).get(), text))
    throw std::runtime_error("cannot hand the compilers to meson");
  command.words.push_back(fmt::format("--native-file=/dev/fd/{}", ends[0]));
  if (environment_value("CUDA_PATH").empty()) command.environment.push_back("CUDA_PATH=" + toolkit_of(nvcc));
  become(command);
}

int launch_command(const Words& arguments) {
  const Wrapped wrapped = take_mode(arguments);
  const Words& words = wrapped.arguments;
  if (words.empty()) throw std::runtime_error("name the compiler to launch, with its arguments");
  if (is_host_compiler(words[0])) return build_with_host_compiler(words, wrapped.mode);
  if (!is_nvcc(words[0]) || find_program(words[0]).empty()) become({words});
  return build_with(find_program(words[0]), {words.begin() + 1, words.end()}, wrapped.mode);
}

}  // namespace warpgrind
