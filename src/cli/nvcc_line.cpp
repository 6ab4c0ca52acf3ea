#include "cli/nvcc_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "cli/host_flags.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

enum class Use : uint8_t {
  plain,
  named,
  dependency_switch,
  refused,
  dropped,
  architecture,
  output,
  language,
  host_compiler,
  host_flags,
  relocatable,
  library,
  library_path,
  link_only,
  run,
  objects,
  relocatable_objects,
  preprocessing,
  device_link,
  other_goal,
};

struct Option {
  std::string_view names;  // Without dashes, each followed by a blank.
  Use use;
  bool takes_value;
  std::string_view refusal;
};

// The nvcc manual, "NVCC Command Options". An option that is not listed is passed on and takes no separate value.
constexpr std::array options = {
    Option{"arch gpu-architecture code gpu-code gencode generate-code ", Use::architecture, true},
    Option{"dopt cudart cudadevrt compress-mode Ofc Ofast-compile Xptxas ptxas-options Xfatbin ", Use::dropped, true},
    Option{"G device-debug lineinfo generate-line-info dlto dlink-time-opt lto gen-opt-lto ", Use::dropped, false},
    Option{"no-compress src-in-ptx source-in-ptx nodlink no-device-link ", Use::dropped, false},
    Option{"fatbin-options sanitize fdevice-sanitize split-compile-extended e entries ", Use::dropped, true},
    Option{"fdevice-syntax-only ", Use::refused, false, "it leaves no device code to check"},
    Option{"astoolspatch compile-as-tools-patch ", Use::refused, false, "a patch for NVIDIA's tools is no program"},
    Option{"qpp-config ", Use::refused, true, "it builds for QNX"},
    Option{"o output-file ", Use::output, true},
    Option{"x ", Use::language, true},
    Option{"ccbin compiler-bindir ", Use::host_compiler, true},
    Option{"Xcompiler compiler-options ", Use::host_flags, true},
    Option{"rdc relocatable-device-code ", Use::relocatable, true},
    Option{"ewp extensible-whole-program ", Use::relocatable, false},
    Option{"l library ", Use::library, true},
    Option{"L library-path ", Use::library_path, true},
    Option{"Xlinker linker-options ", Use::link_only, true},
    Option{"shared link ", Use::link_only, false},
    Option{"run ", Use::run, false},
    Option{"run-args ", Use::run, true},
    Option{"c compile dw device-w lib r relocatable-link ", Use::objects, false},
    Option{"dc device-c ", Use::relocatable_objects, false},
    Option{"M generate-dependencies ", Use::preprocessing, false},
    Option{"MM generate-nonsystem-dependencies ", Use::preprocessing, false},
    Option{"E preprocess ", Use::preprocessing, false},
    Option{"cuda ", Use::preprocessing, false},
    Option{"dlink device-link ", Use::device_link, false},
    Option{"ptx cubin fatbin optix-ir ltoir dryrun clean clean-targets ", Use::other_goal, false},
    Option{"h help V version code-ls list-gpu-code arch-ls list-gpu-arch ", Use::other_goal, false},
    Option{"MD generate-dependencies-with-compile ", Use::dependency_switch, false},
    Option{"MMD generate-nonsystem-dependencies-with-compile ", Use::dependency_switch, false},
    Option{"MP generate-dependency-targets ", Use::dependency_switch, false},
    Option{"I include-path ", Use::named, true},
    Option{"isystem system-include ", Use::named, true},
    Option{"include pre-include ", Use::named, true},
    Option{"D define-macro ", Use::named, true},
    Option{"U undefine-macro ", Use::named, true},
    Option{"std ", Use::named, true},
    Option{"MF dependency-output ", Use::named, true},
    Option{"MT dependency-target-name ", Use::named, true},
    Option{"odir output-directory ", Use::named, true},
    Option{"keep-dir ", Use::named, true},
    Option{
        "O optimize t threads Xcudafe Xnvlink nvlink-options Xarchive archive-options Werror default-stream "
        "maxrregcount arbin archiver-binary ldir libdevice-directory target-dir target-directory opt-info "
        "optimization-info ftemplate-backtrace-limit ftemplate-depth m machine static-global-template-stub "
        "device-entity-has-hidden-visibility split-compile fdevice-time-trace time idp input-drive-prefix ddp "
        "dependency-drive-prefix dp drive-prefix ftz prec-div prec-sqrt fmad diag-error diag-suppress diag-warn hls "
        "host-linker-script brief-diag brief-diagnostics jtd jump-table-density device-stack-protector frandom-seed ",
        Use::plain, true},
};

struct Argument {
  Use use = Use::plain;
  std::string value;
  Words words;  // As given.
  std::string short_name;
  std::string_view refusal;
};

const Option* option_named(std::string_view name) {
  const auto* found = std::ranges::find_if(options, [&](const Option& option) {
    return !name.empty() && std::ranges::count(split(option.names, ' '), name) > 0;
  });
  return found == options.end() ? nullptr : found;
}

// Reads the option at `next` with its value, and moves past them.
Argument read_option(const Words& words, size_t& next) {
  const std::string& word = words[next++];
  const size_t start = word.starts_with("--") ? 2 : 1;
  const size_t equals = word.find('=');
  const Option* option = option_named(std::string_view(word).substr(0, equals).substr(start));
  Argument argument{.words = {word}};
  if (option != nullptr) {
    argument.use = option->use;
    argument.refusal = option->refusal;
    argument.short_name = '-' + std::string(split(option->names, ' ')[0]);
    if (equals != std::string::npos) {
      argument.value = word.substr(equals + 1);
    } else if (option->takes_value && next < words.size()) {
      argument.value = argument.words.emplace_back(words[next++]);
    }
  } else if (word.starts_with("-l") || word.starts_with("-L")) {
    argument = {word[1] == 'l' ? Use::library : Use::library_path, word.substr(2)};
  } else if (word.starts_with("-I") || word.starts_with("-D") || word.starts_with("-U")) {
    argument = {Use::named, word.substr(2), {word}, word.substr(0, 2)};
  } else if (word.starts_with("-Wl,")) {
    argument.use = defeats_checking(word) ? Use::dropped : Use::link_only;
  } else if (defeats_checking(word)) {
    argument.use = Use::dropped;
  }
  return argument;
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

// nvcc splits what it passes on at blanks, and at commas that have no backslash before them.
Words flags_in(const std::string& value) {
  return split_words(replaced(replaced(replaced(value, ",", " "), "\\ ", ","), "--param ", "--param="));
}

std::string passing_on(const std::string& option, const std::string& flag) {
  return option + '=' + replaced(flag, ",", "\\,");
}

void add_host_flags(NvccLine& line, const Argument& argument) {
  Words flags = flags_in(argument.value);
  append(line.host_flags, flags);
  if (std::erase_if(flags, defeats_checking) == 0) return append(line.options, argument.words);
  for (const std::string& flag : flags) line.options.push_back(passing_on("-Xcompiler", flag));
}

void add_linker_flags(NvccLine& line, const Argument& argument) {
  Words flags = flags_in(argument.value);
  if (std::erase_if(flags, strips_lines) == 0) return append(line.link_options, argument.words);
  for (const std::string& flag : flags) line.link_options.push_back(passing_on("-Xlinker", flag));
}

void set_goal(NvccLine& line, NvccLine::Goal goal, const Argument& argument) {
  if (goal <= line.goal) return;
  line.goal = goal;
  line.goal_option = argument.words[0];
}

// nvcc splits a list of paths at its commas, but a file may have one in its name.
Words items_of(const std::string& value) {
  if (!real_path(value).empty()) return {value};
  const std::vector<std::string_view> items = split(value, ',');
  return {items.begin(), items.end()};
}

void add_named(NvccLine& line, const Argument& argument) {
  const std::string& name = argument.short_name;
  const bool is_list = name == "-I" || name == "-isystem" || name == "-include";
  for (const std::string& item : is_list ? items_of(argument.value) : Words{argument.value}) {
    if (!item.empty()) append(line.options, {name, item});
  }
}

void add(NvccLine& line, const Argument& argument) {
  using Goal = NvccLine::Goal;
  switch (argument.use) {
    case Use::named: return add_named(line, argument);
    case Use::architecture: line.architectures.push_back(argument.value); [[fallthrough]];
    case Use::dropped: return append(line.overridden, argument.words);
    case Use::output: line.output = argument.value; return;
    case Use::language: line.language = argument.value; return;
    case Use::host_flags: return add_host_flags(line, argument);
    case Use::run: line.runs_program = true; return append(line.link_options, argument.words);
    case Use::link_only: return add_linker_flags(line, argument);
    case Use::dependency_switch: return line.options.push_back(argument.short_name);
    case Use::refused:
      line.refusal = fmt::format("a checked build cannot have `{}`: {}", argument.words[0], argument.refusal);
      return append(line.overridden, argument.words);
    case Use::preprocessing:
      line.only_preprocesses = true;
      set_goal(line, Goal::objects, argument);
      return line.options.push_back(argument.short_name);
    case Use::library:
    case Use::library_path:
      for (const std::string& item : items_of(argument.value)) {
        line.libraries.push_back((argument.use == Use::library ? "-l" : "-L") + item);
      }
      return;
    case Use::host_compiler: line.host_compiler = argument.value; break;
    case Use::relocatable: line.relocatable = argument.value != "false"; break;
    case Use::relocatable_objects: line.relocatable = true; [[fallthrough]];
    case Use::objects: set_goal(line, Goal::objects, argument); break;
    case Use::device_link: set_goal(line, Goal::device_link, argument); break;
    case Use::other_goal: set_goal(line, Goal::other, argument); break;
    case Use::plain: break;
  }
  append(line.options, argument.words);
}

bool is_binary_name(std::string_view path) {
  constexpr std::array endings = {".o", ".obj", ".a", ".lib", ".so"};
  return std::ranges::count(endings, ending_of(path)) > 0 || contains(file_name_of(path), ".so.");
}

}  // namespace

std::string ending_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  std::string ending(name.substr(std::min(name.rfind('.'), name.size())));
  for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return ending;
}

std::string without_ending(std::string_view path) {
  return std::string(path.substr(0, path.size() - ending_of(path).size()));
}

bool is_source_name(std::string_view path) {
  constexpr std::array endings = {".cu", ".c", ".cc", ".cpp", ".cxx"};
  return std::ranges::count(endings, ending_of(path)) > 0;
}

bool NvccLine::is_source(std::string_view input) const {
  return is_source_name(input) || (!language.empty() && !is_binary_name(input));
}

Words NvccLine::sources() const {
  Words found = inputs;
  std::erase_if(found, [&](const std::string& input) { return !is_source(input); });
  return found;
}

Words NvccLine::cuda_sources() const {
  Words found = sources();
  std::erase_if(found, [&](const std::string& source) { return ending_of(source) != ".cu" && language != "cu"; });
  return found;
}

Words NvccLine::values_of(std::string_view short_name) const {
  Words values;
  for (size_t i = 0; i + 1 < options.size(); ++i) {
    if (options[i] == short_name) values.push_back(options[++i]);
  }
  return values;
}

Words NvccLine::library_candidates(std::string_view ending) const {
  Words paths;
  for (const std::string& folder : libraries) {
    for (const std::string& name : libraries) {
      if (!folder.starts_with("-L") || !name.starts_with("-l")) continue;
      const std::string file = name.starts_with("-l:") ? name.substr(3) : "lib" + name.substr(2) + std::string(ending);
      paths.push_back(folder.substr(2) + '/' + file);
    }
  }
  return paths;
}

NvccLine parse_nvcc_line(const Words& arguments) {
  // A pattern such as `*.cu` may bring a file whose name reads as an option or a response file.
  Words guarded = arguments;
  for (std::string& word : guarded) {
    if (word.find_first_of("-@") == 0 && is_source_name(word) && !real_path(word).empty()) word.insert(0, "./");
  }
  Words all = split_words(environment_value("NVCC_PREPEND_FLAGS"));
  append(all, guarded);
  append(all, split_words(environment_value("NVCC_APPEND_FLAGS")));
  const Words words = with_response_files(all);
  NvccLine line;
  for (size_t next = 0; next < words.size();) {
    if (words[next].starts_with('-')) {
      add(line, read_option(words, next));
    } else {
      // A word with no ending is the value of an option that is not listed, unless a shell would act on it.
      const bool is_value = ending_of(words[next]).empty() && words[next].find_first_of("$`\"") == std::string::npos;
      (is_value ? line.options : line.inputs).push_back(words[next]);
      ++next;
    }
  }
  // Meson has nvcc `-run` a program that is built already.
  if (line.runs_program && line.sources().empty() && std::ranges::none_of(line.inputs, is_binary_name))
    line.inputs.clear();
  if (line.inputs.empty()) line.goal = NvccLine::Goal::other;
  return line;
}

Command nvcc_with(const std::string& nvcc, const Words& arguments) {
  Command command{.words = {nvcc}, .environment = {"NVCC_PREPEND_FLAGS=", "NVCC_APPEND_FLAGS="}};
  append(command.words, arguments);
  return command;
}

NvccLine parse_host_line(const Words& arguments) {
  const Words words = with_response_files(arguments);
  NvccLine line{.goal = NvccLine::Goal::objects};
  for (size_t next = 0; next < words.size();) {
    if (!words[next].starts_with('-')) {
      if (is_source_name(words[next])) line.inputs.push_back(words[next]);
      ++next;
    } else if (words[next].starts_with("-isystem") && words[next] != "-isystem") {
      append(line.options, {"-isystem", words[next++].substr(std::string_view("-isystem").size())});
    } else if (words[next] == "-iquote" && next + 1 < words.size()) {
      append(line.options, {"-I", words[next + 1]});
      next += 2;
    } else if (const Argument argument = read_option(words, next); argument.use == Use::named) {
      // Only nvcc splits a value at its commas.
      const bool is_macro = argument.short_name == "-D";
      append(line.options, {argument.short_name, is_macro ? replaced(argument.value, ",", "\\,") : argument.value});
    } else {
      line.only_preprocesses |= argument.use == Use::preprocessing;
      if (argument.use == Use::plain) append(line.host_flags, argument.words);
    }
  }
  return line;
}

}  // namespace warpgrind
