#include "report/code_text.h"

#include <algorithm>

#include "finding/text.h"

namespace warpgrind {
namespace {

bool opens(char c) { return c == '(' || c == '[' || c == '{'; }
bool closes(char c) { return c == ')' || c == ']' || c == '}'; }

}  // namespace

std::string code_only(std::string_view text) {
  std::string code(text);
  const auto blank = [&](size_t from, size_t to) {
    std::replace_if(code.begin() + from, code.begin() + to, [](char c) { return c != '\n'; }, ' ');
  };
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    const bool is_digit_separator = i > 0 && is_name_character(text[i - 1]);
    if (pair == "//" || pair == "/*") {
      const size_t close = pair == "//" ? text.find('\n', i) : text.find("*/", i + 2);
      const size_t end = close == std::string_view::npos ? text.size() : close + (pair == "//" ? 0 : 2);
      blank(i, end);
      i = end - 1;
    } else if (text[i] == '"' || (text[i] == '\'' && !is_digit_separator)) {
      size_t end = i + 1;
      while (end < text.size() && text[end] != text[i] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
      end = std::min(end, text.size());
      blank(i + 1, end);
      i = end;
    }
  }
  return code;
}

size_t after_brackets(std::string_view code, size_t open) {
  int depth = 0;
  for (size_t i = open; i < code.size(); ++i) {
    if (opens(code[i])) ++depth;
    if (closes(code[i]) && --depth == 0) return i + 1;
  }
  return code.size();
}

size_t after_name(std::string_view code, size_t start) {
  while (start < code.size() && is_name_character(code[start])) ++start;
  return start;
}

std::vector<size_t> occurrences(std::string_view code, std::string_view name) {
  std::vector<size_t> found;
  for (size_t at = 0; !name.empty() && (at = code.find(name, at)) != std::string_view::npos; ++at) {
    const size_t end = at + name.size();
    if ((at == 0 || !is_name_character(code[at - 1])) && after_name(code, end) == end) found.push_back(at);
  }
  return found;
}

std::vector<std::string_view> arguments_at(std::string_view code, size_t open) {
  std::vector<std::string_view> arguments;
  for (size_t start = open + 1, i = start; i < code.size();) {
    if (code[i] == ',' || closes(code[i])) {
      arguments.push_back(trimmed(code.substr(start, i - start)));
      if (code[i] != ',') break;
      start = i + 1;
    }
    i = opens(code[i]) ? after_brackets(code, i) : i + 1;
  }
  return arguments;
}

}  // namespace warpgrind
