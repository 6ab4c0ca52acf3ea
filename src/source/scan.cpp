#include "source/scan.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "finding/text.h"

namespace warpgrind::source {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string_view word_before(std::string_view text, size_t end) {
  size_t begin = end;
  while (begin > 0 && is_word_character(text[begin - 1])) --begin;
  return text.substr(begin, end - begin);
}

size_t end_of_line_comment(std::string_view text, size_t at) {
  while (at < text.size() && (text[at] != '\n' || text[at - 1] == '\\')) ++at;
  return at;
}

// The offset of the closing quote. An unclosed literal ends with its line.
size_t end_of_literal(std::string_view text, size_t open) {
  const std::string_view prefix = word_before(text, open);
  if (text[open] == '"' && prefix.ends_with('R') && prefix.size() <= 3) {
    const size_t parenthesis = std::min(text.find('(', open), open + 17);
    const std::string closer = ')' + std::string(text.substr(open + 1, parenthesis - open - 1)) + '"';
    if (const size_t at = text.find(closer, parenthesis); at != npos) return at + closer.size() - 1;
  }
  size_t at = open + 1;
  while (at < text.size() && text[at] != text[open] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

bool separates_digits(std::string_view text, size_t quote) {
  const std::string_view before = word_before(text, quote);
  return !before.empty() && before != "L" && before != "u" && before != "U" && before != "u8";
}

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

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string_view word_at(std::string_view text, size_t offset) {
  size_t end = offset = std::min(offset, text.size());
  while (end < text.size() && is_word_character(text[end])) ++end;
  return text.substr(offset, end - offset);
}

size_t find_word(std::string_view text, std::string_view word, size_t from) {
  if (word.empty()) return npos;
  for (size_t at = text.find(word, from); at != npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !is_word_character(text[at - 1])) && word_at(text, at + word.size()).empty()) return at;
  }
  return npos;
}

std::string code_only(std::string_view text) {
  std::string code(text);
  const auto blank = [&](size_t begin, size_t end) {
    std::replace_if(code.data() + begin, code.data() + end, [](char c) { return c != '\n'; }, ' ');
    return end;
  };
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("//")) {
      at = blank(at, end_of_line_comment(text, at));
    } else if (rest.starts_with("/*")) {
      const size_t close = text.find("*/", at + 2);
      at = blank(at, close == npos ? text.size() : close + 2);
    } else if (rest[0] == '"' || (rest[0] == '\'' && !separates_digits(text, at))) {
      at = blank(at + 1, end_of_literal(text, at)) + 1;
    } else {
      ++at;
    }
  }
  return code;
}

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
