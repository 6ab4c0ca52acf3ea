// Slips of the keyboard and the clipboard.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "source/errors/cause.h"
#include "source/scan.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

constexpr size_t npos = std::string_view::npos;

struct Lookalike {
  std::string_view character;
  std::string_view name;
  std::string_view meant;  // Empty where it should simply go.
};
constexpr auto lookalikes = std::to_array<Lookalike>({
    {"\u00A0", "a no-break space (U+00A0)", " "},
    {"\u2002", "an en space (U+2002)", " "},
    {"\u2003", "an em space (U+2003)", " "},
    {"\u2007", "a figure space (U+2007)", " "},
    {"\u2009", "a thin space (U+2009)", " "},
    {"\u202F", "a narrow no-break space (U+202F)", " "},
    {"\u3000", "an ideographic space (U+3000)", " "},
    {"\x1A", "DOS's end-of-file mark (Ctrl-Z)", ""},
    {"\u00AD", "a soft hyphen (U+00AD)", ""},
    {"\u200B", "a zero-width space (U+200B)", ""},
    {"\u200C", "a zero-width non-joiner (U+200C)", ""},
    {"\u200D", "a zero-width joiner (U+200D)", ""},
    {"\u200E", "a left-to-right mark (U+200E)", ""},
    {"\u2060", "a word joiner (U+2060)", ""},
    {"\uFEFF", "a zero-width no-break space (U+FEFF)", ""},
    {"\u2018", "a curly quote (U+2018)", "'"},
    {"\u2019", "a curly quote (U+2019)", "'"},
    {"\u201C", "a curly quote (U+201C)", "\""},
    {"\u201D", "a curly quote (U+201D)", "\""},
    {"\u201E", "a low quote (U+201E)", "\""},
    {"\u2033", "a double prime (U+2033)", "\""},
    {"\u2010", "a typographic hyphen (U+2010)", "-"},
    {"\u2011", "a no-break hyphen (U+2011)", "-"},
    {"\u2013", "an en dash (U+2013)", "-"},
    {"\u2014", "an em dash (U+2014)", "-"},
    {"\u2212", "a minus sign (U+2212)", "-"},
    {"\u00D7", "a multiplication sign (U+00D7)", "*"},
    {"\u2217", "an asterisk operator (U+2217)", "*"},
    {"\u00AB", "an angle quote (U+00AB)", "<<"},
    {"\u00BB", "an angle quote (U+00BB)", ">>"},
    {"\u2264", "a less-or-equal sign (U+2264)", "<="},
    {"\u2265", "a greater-or-equal sign (U+2265)", ">="},
    {"\u2260", "a not-equal sign (U+2260)", "!="},
    {"\u2026", "an ellipsis (U+2026)", "..."},
    {"\uFB01", "a ligature (U+FB01)", "fi"},
    {"\uFB02", "a ligature (U+FB02)", "fl"},
    {"\u037E", "a Greek question mark (U+037E)", ";"},
    {"\uFF08", "a full-width parenthesis (U+FF08)", "("},
    {"\uFF09", "a full-width parenthesis (U+FF09)", ")"},
    {"\uFF0C", "a full-width comma (U+FF0C)", ","},
    {"\uFF1B", "a full-width semicolon (U+FF1B)", ";"},
});

// The lookalike that the error names, or else the first in `line`.
const Lookalike* lookalike_in(std::string_view line, const Error& error) {
  const auto rank = [&](const Lookalike& l) {
    const size_t at = line.find(l.character);
    return at != npos && error.says(l.character) ? 0 : at == npos ? npos : at + 1;
  };
  const Lookalike* first = std::ranges::min_element(lookalikes, {}, rank);
  return rank(*first) == npos ? nullptr : first;
}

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

std::optional<Cause> pasted_character(const Error& error, const Evidence& evidence) {
  // A curly quote may close a string that a straight one opened.
  const std::string_view line = error.says("missing terminating") || error.says("missing closing quote")
                                    ? evidence.text_at(error.place)
                                    : evidence.code_at(error.place);
  const Lookalike* found = lookalike_in(line, error);
  if (found == nullptr) return std::nullopt;
  Frame place = error.place;
  place.column = line.find(found->character) + 1;
  const std::string meant = found->meant == " " ? "a plain space" : fmt::format("`{}`", found->meant);
  return Cause{fmt::format("pasted {}", found->meant),
               fmt::format("the code holds {}, as text pasted from a web page or a document does", found->name),
               found->meant.empty() ? "an invisible character stands here" : "this only looks like " + meant,
               found->meant.empty() ? "delete each one, or type the line again" : "replace each one with " + meant,
               {},
               place};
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

std::optional<Cause> misspelt_qualifier(const Error& error, const Evidence& evidence) {
  const std::string_view code = evidence.code_at(error.place);
  for (const std::string_view stem : {"global", "device", "host", "shared", "constant", "managed", "restrict"}) {
    for (const std::string_view pattern : {"_{}_", "__{}_", "_{}__", "__{}", "___{}___"}) {
      const std::string word = replaced(std::string(pattern), "{}", stem);
      if (find_word(code, word) == npos) continue;
      return Cause{word,
                   fmt::format("`{}` is no CUDA keyword", word),
                   "two underscores belong on each side",
                   fmt::format("write `__{}__`", stem),
                   {},
                   evidence.at_word(error.place, word),
                   true};
    }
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
