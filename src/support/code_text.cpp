#include "support/code_text.h"

#include <algorithm>

#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t npos = std::string_view::npos;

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

bool opens(char c) { return c == '(' || c == '[' || c == '{'; }
bool closes(char c) { return c == ')' || c == ']' || c == '}'; }

}  // namespace

std::string_view word_before(std::string_view text, size_t end) {
  size_t begin = end;
  while (begin > 0 && is_name_character(text[begin - 1])) --begin;
  return text.substr(begin, end - begin);
}

std::string_view word_at(std::string_view text, size_t offset) {
  offset = std::min(offset, text.size());
  return text.substr(offset, after_name(text, offset) - offset);
}

size_t find_word(std::string_view text, std::string_view word, size_t from) {
  if (word.empty()) return npos;
  for (size_t at = text.find(word, from); at != npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !is_name_character(text[at - 1])) && word_at(text, at + word.size()).empty()) return at;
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
  for (size_t at = find_word(code, name); at != npos; at = find_word(code, name, at + 1)) found.push_back(at);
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

std::string without_versioned_scopes(std::string name) {
  for (const std::string_view start : {"cub::CUB_", "thrust::THRUST_"}) {
    for (size_t at = name.find(start); at != std::string::npos; at = name.find(start, at + 1)) {
      const size_t scope = name.find("::", at);
      const size_t end = after_name(name, scope + 2);
      if (name.substr(end, 2) == "::") name.erase(scope, end - scope);
    }
  }
  return name;
}

std::string plain_function_name(std::string_view signature) {
  const std::string text = without_versioned_scopes(replaced(std::string(signature), "(anonymous namespace)::", ""));
  std::string name;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (depth == 0 && name.ends_with("operator") && !is_name_character(c)) {
      return name + text.substr(i, text.find('(', i + 1) - i);
    }
    if (depth == 0 && text.substr(i, 7) == "{lambda") return name + "lambda";
    if (contains("<([", {&c, 1})) {
      ++depth;
    } else if (contains(">)]", {&c, 1})) {
      --depth;
      // What follows a parameter list is a qualifier, unless it names something local to the function.
      if (depth == 0 && c == ')' && name != "decltype" && text.substr(i + 1, 2) != "::" && !name.empty()) break;
    } else if (depth == 0 && c == ' ') {
      name.clear();
    } else if (depth == 0) {
      name += c;
    }
  }
  return name;
}

std::string_view unqualified(std::string_view name) { return name.substr(name.rfind(':') + 1); }

}  // namespace warpgrind
