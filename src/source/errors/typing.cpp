// Slips of the keyboard.
#include <fmt/core.h>

#include <algorithm>

#include "source/errors/cause.h"
#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

constexpr size_t npos = std::string_view::npos;

// Where words that belong to no statement begin at the end of a line.
size_t trailing_words(std::string_view code) {
  const size_t last = code.find_last_of(";{}");
  const size_t begin = code.find_first_not_of(" \t", last + 1);
  if (begin == npos || !is_name_character(code[begin])) return npos;
  const std::string_view first = word_at(code, begin);
  if (first == "else" || first == "do" || first == "try" || first == "return" || contains(code, "for")) return npos;
  const bool is_prose = std::ranges::all_of(
      code.substr(begin), [](char c) { return is_name_character(c) || c == ' ' || c == '\t' || c == '.'; });
  // A line of several words may be a declaration that lacks its semicolon.
  return is_prose && (last != npos || trimmed(code) == first) ? begin : npos;
}

Cause stray_words_at(Frame place, size_t offset, std::string_view words) {
  place.column = offset + 1;
  return {fmt::format("stray {}:{}", place.file, place.line),
          fmt::format("stray `{}` after a statement", words),
          "this belongs to no statement",
          "delete it, or put `//` before it if it is a comment",
          {},
          place,
          true};
}

bool opens_its_line(const Error& error, const Evidence& evidence) {
  const std::string_view code = evidence.code_at(error.place);
  if (!error.excerpt.empty()) return error.excerpt.find_first_not_of(' ') == error.caret;
  return !code.empty() && code.find_first_not_of(" \t") + 1 == error.place.column;
}

struct Brace {
  uint32_t line = 0;
  uint32_t column = 0;
  size_t indent = 0;  // Of its line.
  bool opens = false;
};

// Where the braces do not pair up, the one that the indentation blames: a `{` that a shallower `}` closes, or a `}`
// that is deeper than its `{`. Branches of an `#if` may each open the same block, so such files are passed over.
std::optional<Brace> unpaired_brace_in(const std::vector<std::string>& code) {
  std::vector<Brace> open;
  std::optional<Brace> unclosed, surplus;
  for (uint32_t line = 1; line <= code.size(); ++line) {
    const std::string& text = code[line - 1];
    if (trimmed(text).starts_with('#') && (contains(text, "else") || contains(text, "elif") || contains(text, "if 0")))
      return std::nullopt;
    for (size_t at = text.find_first_of("{}"); at != npos; at = text.find_first_of("{}", at + 1)) {
      const Brace brace = {line, static_cast<uint32_t>(at + 1), text.find_first_not_of(" \t"), text[at] == '{'};
      if (brace.opens) {
        open.push_back(brace);
        continue;
      }
      if (open.empty()) return surplus.value_or(brace);
      // The `{` of a declaration that runs over several lines is deeper than its `}` too.
      const bool is_continued = open.back().line > 1 && trimmed(code[open.back().line - 2]).ends_with(',');
      if (at == brace.indent && brace.indent < open.back().indent && !is_continued && !unclosed) unclosed = open.back();
      if (at == brace.indent && brace.indent > open.back().indent && !surplus) surplus = brace;
      open.pop_back();
    }
  }
  return open.empty() ? std::nullopt : std::optional(unclosed.value_or(open.back()));
}

}  // namespace

std::optional<Cause> unpaired_brace(const Error& error, const Evidence& evidence) {
  const std::optional<Brace> brace = unpaired_brace_in(evidence.code_of_file(error.place));
  if (!brace || (error.place.line < brace->line && !error.says("expected a \"}\""))) return std::nullopt;
  return Cause{"brace " + error.place.file,
               brace->opens ? "a `{` is never closed" : "there is one `}` too many",
               "going by the indentation, it is this one",
               brace->opens ? "add the `}` that ends its block" : "delete it, or add the `{` that it closes",
               {},
               Frame{.file = error.place.file, .line = brace->line, .column = brace->column},
               true};
}

std::optional<Cause> unmarked_wide_text(const Error& error, const Evidence& evidence) {
  const Frame first_line = {.file = error.place.file, .line = 1};
  if (evidence.text_at(first_line).find('\0') == npos && evidence.text_at(error.place).find('\0') == npos)
    return std::nullopt;
  return Cause{.key = "zero bytes",
               .message = "the file holds zero bytes, as UTF-16 with no byte-order mark does",
               .help = "save it as UTF-8",
               .place = first_line,
               .hides_the_rest = true};
}

std::optional<Cause> notebook_command(const Error& error, const Evidence& evidence) {
  const std::string_view code = trimmed(evidence.code_at(error.place));
  if (!code.starts_with("%%") && !code.starts_with("```")) return std::nullopt;
  return Cause{.key = "notebook",
               .message = fmt::format("`{}` belongs to {}, not to the program", code,
                                      code.starts_with('%') ? "a notebook" : "Markdown"),
               .label = "this is no C++",
               .help = "delete the line",
               .hides_the_rest = true};
}

std::optional<Cause> macro_with_semicolon(const Error& error, const Evidence& evidence) {
  if (!error.says("expected ")) return std::nullopt;
  const std::vector<std::string>& lines = evidence.code_of_file(error.place);
  for (uint32_t line = 1; line < std::min<size_t>(error.place.line, lines.size()); ++line) {
    const std::string_view code = trimmed(lines[line - 1]);
    if (!code.starts_with("#define ") || !code.ends_with(';')) continue;
    const std::string_view definition = trimmed(code.substr(code.find(' ')));
    const std::string name(word_at(definition, 0));
    const bool takes_arguments = definition.substr(name.size()).starts_with('(');
    if (takes_arguments || find_word(evidence.code_at(error.place), name) == npos) continue;
    const auto column = static_cast<uint32_t>(lines[line - 1].rfind(';') + 1);
    return Cause{"macro " + name,
                 fmt::format("the definition of `{}` ends with a `;`", name),
                 "this is pasted in wherever the macro is used",
                 "delete the `;`",
                 {},
                 Frame{.file = error.place.file, .line = line, .column = column},
                 true};
  }
  return std::nullopt;
}

std::optional<Cause> stray_word(const Error& error, const Evidence& evidence) {
  const std::string_view code = evidence.code_at(error.place);
  if (const size_t at = trailing_words(code); at != npos && error.place.column > at) {
    return stray_words_at(error.place, at, trimmed(code.substr(at)));
  }
  // `call() word;`
  if (error.says("expected") && error.place.column > 1 && error.place.column <= code.size()) {
    const size_t at = error.place.column - 1;
    const std::string_view word = word_at(code, at);
    const std::string_view after = trimmed(code.substr(at + word.size()));
    if (!word.empty() && trimmed(code.substr(0, at)).ends_with(')') && (after.empty() || after == ";")) {
      return stray_words_at(error.place, at, word);
    }
  }
  const Frame above = evidence.end_of_code_above(error.place);
  const size_t at = trailing_words(evidence.code_at(above));
  if (at == npos || !opens_its_line(error, evidence) || !error.undefined.empty()) return std::nullopt;
  return stray_words_at(above, at, trimmed(evidence.code_at(above).substr(at)));
}

std::optional<Cause> missing_semicolon(const Error& error, const Evidence& evidence) {
  if (!error.says("expected a \";\"") || !opens_its_line(error, evidence)) return std::nullopt;
  const Frame above = evidence.end_of_code_above(error.place);
  const std::string_view code = trimmed(evidence.code_at(above));
  if (code.empty() || code.ends_with(';') || code.ends_with('{') || code.starts_with('#')) return std::nullopt;
  return Cause{fmt::format("semicolon {}:{}", above.file, above.line),
               "a `;` is missing at the end of a statement",
               "the statement ends here",
               "add `;` at the end of the line",
               {},
               above,
               true};
}

}  // namespace warpgrind::source
