#include "cli/preprocessor_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/nvcc_steps.h"
#include "source/unit.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// nvcc splits `-DA=1,B=2` at each comma that stands neither in quotes nor behind a backslash.
Words macros_in(std::string_view list) {
  Words macros = {""};
  bool is_quoted = false;
  for (size_t i = 0; i < list.size(); ++i) {
    is_quoted ^= list[i] == '"';
    if (list[i] == ',' && !is_quoted) {
      macros.emplace_back();
    } else {
      macros.back() += list[list.substr(i, 2) == "\\," ? ++i : i];
    }
  }
  std::erase(macros, "");
  return macros;
}

void add_host_flags(const Words& host_flags, Words& flags) {
  constexpr std::array with_value = {"-D", "-U", "-I", "-isystem", "-iquote", "-include"};
  for (size_t i = 0; i < host_flags.size(); ++i) {
    const std::string& flag = host_flags[i];
    const auto* name = std::ranges::find_if(with_value, [&](const char* each) { return flag.starts_with(each); });
    if (name != with_value.end())
      flags.push_back(flag == *name && i + 1 < host_flags.size() ? flag + host_flags[++i] : flag);
  }
}

// The lines `#define NAME VALUE` that a compiler starts from.
std::string predefined_macros(const std::string& nvcc, const NvccLine& line) {
  Command command =
      nvcc_with(nvcc, {"-E", "-x", "cu", "/dev/null", "-Xcompiler=-dM", "-ccbin", host_compiler_of(line)});
  for (const std::string& option : line.options) {
    if (option.starts_with("-O") && option.size() == 3) command.words.push_back(option);
  }
  for (const std::string& flag : line.host_flags) {
    if (flag.starts_with("-f") || flag.starts_with("-m") || flag.starts_with("-O"))
      command.words.push_back("-Xcompiler=" + flag);
  }
  if (line.relocatable) command.words.emplace_back("-rdc=true");
  return run_tool(command).output;
}

// Clang defines none of these here. Asking for them takes a moment, and they can upset the toolkit's headers, so only
// those are given that the sources name.
void add_predefined_macros(const std::string& nvcc, const NvccLine& line, Words& flags) {
  constexpr std::array names = {"__NVCC__",       "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__",
                                "__CUDACC_RDC__", "__OPTIMIZE__",         "_OPENMP"};
  Words wanted;
  for (const std::string& path : line.sources()) {
    const std::vector<source::SourceFile> unit = source::read_unit(path, line.values_of("-I"));
    for (const char* name : names) {
      if (source::mentions(unit, name)) add_once(wanted, name);
    }
  }
  const std::string definitions = wanted.empty() ? "" : predefined_macros(nvcc, line);
  for (const std::string_view definition : split(definitions, '\n')) {
    const std::vector<std::string_view> words = split(definition, ' ');
    if (words.size() == 3 && std::ranges::count(wanted, words[1]) != 0)
      flags.push_back(fmt::format("-D{}={}", words[1], words[2]));
  }
}

}  // namespace

Words preprocessor_flags(const std::string& nvcc, const NvccLine& line) {
  Words flags;
  add_host_flags(line.host_flags, flags);
  for (const std::string name : {"-I", "-isystem", "-D", "-U", "-std", "-include"}) {
    for (const std::string& value : line.values_of(name)) {
      for (const std::string& item : name == "-D" || name == "-U" ? macros_in(value) : Words{value})
        flags.push_back(fmt::format("{}{}{}", name, name == "-std" ? "=" : "", item));
    }
  }
  add_predefined_macros(nvcc, line, flags);
  return flags;
}

}  // namespace warpgrind
