#include "cli/nvcc_line.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "cli/host_flags.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

enum class Role : uint8_t {
  plain,
  named,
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
  objects,
  device_link,
  other_goal,
};

struct Option {
  std::string_view names;  // Without dashes, each followed by a blank.
  Role role;
  bool takes_value;
};

// The nvcc manual, "NVCC Command Options". An option that is not listed is passed on and takes no separate value.
constexpr std::array options = {
    Option{"arch gpu-architecture code gpu-code gencode generate-code ", Role::architecture, true},
    Option{"dopt cudart cudadevrt compress-mode Ofc Ofast-compile Xptxas ptxas-options Xfatbin ", Role::dropped, true},
    Option{"G device-debug lineinfo generate-line-info dlto dlink-time-opt lto gen-opt-lto ", Role::dropped, false},
    Option{"no-compress src-in-ptx source-in-ptx nodlink no-device-link ", Role::dropped, false},
    Option{"o output-file ", Role::output, true},
    Option{"x ", Role::language, true},
    Option{"ccbin compiler-bindir ", Role::host_compiler, true},
    Option{"Xcompiler compiler-options ", Role::host_flags, true},
    Option{"rdc relocatable-device-code ", Role::relocatable, true},
    Option{"l library ", Role::library, true},
    Option{"L library-path ", Role::library_path, true},
    Option{"Xlinker linker-options run-args ", Role::link_only, true},
    Option{"shared run link ", Role::link_only, false},
    Option{"c compile dc device-c dw device-w lib E preprocess cuda r relocatable-link ", Role::objects, false},
    Option{"M generate-dependencies MM generate-nonsystem-dependencies ", Role::objects, false},
    Option{"dlink device-link ", Role::device_link, false},
    Option{"ptx cubin fatbin optix-ir ltoir ", Role::other_goal, false},
    Option{"I include-path ", Role::named, true},
    Option{"isystem system-include ", Role::named, true},
    Option{"include pre-include ", Role::named, true},
    Option{"D define-macro ", Role::named, true},
    Option{"U undefine-macro ", Role::named, true},
    Option{"std ", Role::named, true},
    Option{"MF dependency-output ", Role::named, true},
    Option{"MT dependency-target-name ", Role::named, true},
    Option{"odir output-directory ", Role::named, true},
    Option{"keep-dir ", Role::named, true},
    Option{"O optimize t threads Xcudafe Xnvlink nvlink-options Xarchive archive-options Werror default-stream "
           "maxrregcount ",
           Role::plain, true},
};

struct Argument {
  Role role = Role::plain;
  std::string value;
  Words words;  // As given.
  std::string short_name;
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
    argument.role = option->role;
    argument.short_name = '-' + std::string(split(option->names, ' ')[0]);
    if (equals != std::string::npos) {
      argument.value = word.substr(equals + 1);
    } else if (option->takes_value && next < words.size()) {
      argument.value = argument.words.emplace_back(words[next++]);
    }
  } else if (word.starts_with("-l") || word.starts_with("-L")) {
    argument = {word[1] == 'l' ? Role::library : Role::library_path, word.substr(2)};
  } else if (word.starts_with("-I") || word.starts_with("-D") || word.starts_with("-U")) {
    argument = {Role::named, word.substr(2), {word}, word.substr(0, 2)};
  } else if (word.starts_with("-Wl,")) {
    argument.role = defeats_checking(word) ? Role::dropped : Role::link_only;
  } else if (defeats_checking(word)) {
    argument.role = Role::dropped;
  }
  return argument;
}

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

void add_host_flags(NvccLine& line, const Argument& argument) {
  Words flags = split_words(replaced(argument.value, ",", " "));
  append(line.host_flags, flags);
  if (std::erase_if(flags, defeats_checking) == 0) return append(line.options, argument.words);
  for (const std::string& flag : flags) line.options.push_back("-Xcompiler=" + flag);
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
  switch (argument.role) {
    case Role::named: return add_named(line, argument);
    case Role::architecture: line.architectures.push_back(argument.value); [[fallthrough]];
    case Role::dropped: return append(line.overridden, argument.words);
    case Role::output: line.output = argument.value; return;
    case Role::language: line.language = argument.value; return;
    case Role::host_flags: return add_host_flags(line, argument);
    case Role::link_only: return append(line.link_options, argument.words);
    case Role::library:
    case Role::library_path:
      for (const std::string& item : items_of(argument.value)) {
        line.libraries.push_back((argument.role == Role::library ? "-l" : "-L") + item);
      }
      return;
    case Role::host_compiler: line.host_compiler = argument.value; break;
    case Role::relocatable: line.relocatable = argument.value == "true"; break;
    case Role::objects: line.goal = std::max(line.goal, Goal::objects); break;
    case Role::device_link: line.goal = std::max(line.goal, Goal::device_link); break;
    case Role::other_goal: line.goal = Goal::other; break;
    case Role::plain: break;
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
  const Words words = with_response_files(guarded);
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
  if (line.inputs.empty()) line.goal = NvccLine::Goal::other;
  return line;
}

}  // namespace warpgrind
