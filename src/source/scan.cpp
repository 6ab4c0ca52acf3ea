#include "source/scan.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "support/text.h"

namespace warpgrind::source {
namespace {

constexpr size_t npos = std::string_view::npos;

struct CodeLine {
  std::string_view code;
  std::string_view directive;  // "include", "if" ...; a continued line keeps its directive.
  bool guarded = false;
};

std::vector<CodeLine> lines_of(std::string_view code) {
  std::vector<CodeLine> lines;
  std::vector<bool> conditions;
  for (const std::string_view line : split(code, '\n')) {
    const std::string_view start = trimmed(line);
    std::string_view directive = start.starts_with('#') ? word_at(trimmed(start.substr(1)), 0) : "";
    if (!lines.empty() && lines.back().code.ends_with('\\')) {
      directive = lines.back().directive;
    } else if (directive.starts_with("if")) {
      conditions.push_back(false);
    } else if (directive == "endif" && !conditions.empty()) {
      conditions.pop_back();
    }
    // An include guard is the one condition that is known to hold.
    const bool is_include_guard = directive == "ifndef" && conditions.size() == 1 && !contains(line, "__CUDA");
    if (directive.starts_with("if") && !is_include_guard && !conditions.empty()) conditions.back() = true;
    lines.push_back({line, directive, std::ranges::count(conditions, true) > 0});
  }
  return lines;
}

// The end of the three `bracket`s that start at `at`, with any blanks between them.
size_t end_of_triple(std::string_view code, size_t at, char bracket) {
  for (int count = 0; count < 3; ++count, ++at) {
    if (count > 0) at = code.find_first_not_of(" \t", at);
    if (at >= code.size() || code[at] != bracket) return npos;
  }
  return at;
}

size_t find_launch(std::string_view code, size_t from) {
  for (size_t at = code.find("<<", from); at != npos; at = code.find("<<", at + 2)) {
    const size_t last = at == 0 ? npos : code.find_last_not_of(" \t\n", at - 1);
    if (last != npos && end_of_triple(code, at, '<') != npos && word_before(code, last + 1) != "operator") return at;
  }
  return npos;
}

}  // namespace

std::vector<Include> includes_of(std::string_view text) {
  const std::string code = code_only(text);
  std::vector<Include> includes;
  for (const CodeLine& line : lines_of(code)) {
    const size_t open = line.directive == "include" ? line.code.find_first_of("\"<") : npos;
    if (open == npos) continue;
    const bool quoted = line.code[open] == '"';
    const size_t close = line.code.find(quoted ? '"' : '>', open + 1);
    if (close == npos) continue;
    const size_t begin = line.code.data() - code.data() + open;
    includes.push_back(
        {begin, begin + close - open + 1, std::string(text.substr(begin + 1, close - open - 1)), quoted, line.guarded});
  }
  return includes;
}

bool holds_device_code(std::string_view text) {
  const std::string code = code_only(text);
  std::string certain;
  for (const CodeLine& line : lines_of(code)) {
    if (line.directive.empty() && !line.guarded) certain.append(line.code) += '\n';
  }
  // A host compiler accepts a kernel's declaration, so only a body counts.
  for (size_t at = find_word(certain, "__global__"); at != npos; at = find_word(certain, "__global__", at + 1)) {
    if (certain.find('{', at) < certain.find(';', at)) return true;
  }
  return find_launch(certain, 0) != npos;
}

bool has_untyped_main(std::string_view text) {
  const std::string code = code_only(text);
  return std::ranges::any_of(occurrences(code, "main"), [&](size_t at) {
    const size_t open = code.find_first_not_of(" \t\n", at + 4);
    if (open == std::string::npos || code[open] != '(' ||
        !trimmed(std::string_view(code).substr(after_brackets(code, open))).starts_with('{'))
      return false;
    const std::string_view above = trimmed(std::string_view(code).substr(0, at));
    const std::string_view last_line = trimmed(above.substr(above.rfind('\n') + 1));
    return above.empty() || above.ends_with(';') || above.ends_with('}') || last_line.starts_with('#');
  });
}

std::string with_joined_launches(std::string text) {
  const std::string code = code_only(text);
  const auto join = [&](size_t at, char bracket) {
    const size_t length = end_of_triple(code, at, bracket) - at;
    text.replace(at, length, std::string(3, bracket) + std::string(length - 3, ' '));
  };
  for (size_t open = find_launch(code, 0); open != npos; open = find_launch(code, open + 3)) {
    join(open, '<');
    for (size_t at = open; at < code.size() && code[at] != ';'; ++at) {
      const size_t next = code.find_first_not_of(" \t\n\\", end_of_triple(code, at, '>'));
      if (next == npos || code[next] != '(') continue;
      join(at, '>');
      break;
    }
  }
  return text;
}

}  // namespace warpgrind::source
