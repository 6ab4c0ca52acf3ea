#include "source/errors/diagnostic.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "source/scan.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

constexpr size_t npos = std::string_view::npos;

// Takes `separator` and a number off the end of `text`.
std::optional<uint32_t> take_number(std::string_view& text, char separator) {
  const size_t at = text.rfind(separator);
  uint32_t number = 0;
  if (at == npos) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data() + at + 1, text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  text = text.substr(0, at);
  return number;
}

// `file(line)`, `file:line` or `file:line:column`.
Stack place_in(std::string_view text) {
  const bool is_nvccs = text.ends_with(')');
  if (is_nvccs) text.remove_suffix(1);
  const std::optional<uint32_t> last = take_number(text, is_nvccs ? '(' : ':');
  if (!last) return {};
  const std::optional<uint32_t> line = is_nvccs ? std::nullopt : take_number(text, ':');
  return {Frame{.file = path_with_escapes_undone(text), .line = line.value_or(*last), .column = line ? *last : 0}};
}

std::optional<Diagnostic> compiler_error(std::string_view line) {
  for (const std::string_view marker : {": error: ", ": error #", ": fatal error: ", ": catastrophic error: "}) {
    const size_t at = line.find(marker);
    if (at == npos) continue;
    const size_t message = line.find(": ", at + 2);
    if (message == npos || line.starts_with("collect2")) return std::nullopt;
    return Diagnostic{std::string(line.substr(message + 2)), {}, place_in(line.substr(0, at))};
  }
  return std::nullopt;
}

std::optional<Diagnostic> linker_error(std::string_view line) {
  for (const std::string_view marker : {": undefined reference to ", ": multiple definition of ", ": cannot find "}) {
    const size_t at = line.find(marker);
    if (at == npos) continue;
    std::string_view place = line.substr(0, std::min(at, line.find(":(.")));
    if (const size_t tool = place.find("ld: "); tool != npos) place.remove_prefix(tool + 4);
    return Diagnostic{std::string(line.substr(at + 2)), {}, place_in(place)};
  }
  return std::nullopt;
}

// `nvcc fatal   : ...` or `ptxas x.ptx, line 3; error   : ...`.
std::optional<Diagnostic> tool_error(std::string_view line) {
  const size_t at = std::min(line.find(" fatal   : "), line.find(" error   : "));
  if (at == npos || contains(line, "aborted due to errors")) return std::nullopt;
  return Diagnostic{std::string(line.substr(at + 11))};
}

bool is_gcc_excerpt(std::string_view line) {
  const size_t bar = line.find_first_not_of(" 0123456789+");
  return bar != npos && bar > 0 && line[bar] == '|';
}

void add_instantiation(Diagnostic& diagnostic, std::string_view line) {
  const size_t at = line.rfind(" at line ");
  const bool names_template = contains(line, " of \"") || contains(line, " of class \"");
  if (at == npos || diagnostic.stack.empty() || !names_template) return;
  Frame frame = {.file = diagnostic.stack.front().file};
  const std::string_view number = word_at(line, at + 9);
  std::from_chars(number.data(), number.data() + number.size(), frame.line);
  const std::string_view rest = line.substr(at + 9 + number.size());
  if (rest.starts_with(" of ")) frame.file = rest.substr(4);
  diagnostic.stack.push_back(std::move(frame));
}

class Parser {
 public:
  void take(std::string_view line, std::string_view next) {
    const std::string_view text = trimmed(line);
    const bool is_indented = line.starts_with(' ');
    if (trimmed(next) == "^") {
      if (is_open_ && errors_.back().excerpt.empty()) {
        errors_.back().excerpt = line;
        errors_.back().caret = next.find('^');
      }
    } else if (text.empty() || text == "^" || is_gcc_excerpt(line)) {
      return;
    } else if (const size_t at = line.find(":   required from here"); at != npos) {
      required_from_ = place_in(line.substr(0, at));
    } else if (is_indented || contains(line, ": note")) {
      if (!is_open_) return;
      errors_.back().lines.emplace_back(text);
      // An error "at end of source" has only the place of the brace that it misses the partner of.
      if (errors_.back().stack.empty()) errors_.back().stack = place_in(line.substr(0, line.find(": note")));
      add_instantiation(errors_.back(), text);
    } else {
      open(line);
    }
  }

  std::vector<Diagnostic> finish() { return std::move(errors_); }

 private:
  void open(std::string_view line) {
    std::optional<Diagnostic> error = compiler_error(line);
    if (!error) error = linker_error(line);
    if (!error) error = tool_error(line);
    is_open_ = error.has_value();
    if (!error) return;
    // ptxas names a line of a temporary file, which is gone by now.
    error->lines = {line.starts_with("ptxas /") ? "ptxas error: " + error->message : std::string(line)};
    error->stack.insert(error->stack.end(), required_from_.begin(), required_from_.end());
    required_from_.clear();
    errors_.push_back(std::move(*error));
  }

  std::vector<Diagnostic> errors_;
  Stack required_from_;
  bool is_open_ = false;  // Whether further lines belong to the last error.
};

}  // namespace

std::string_view Diagnostic::token() const { return word_at(excerpt, caret); }

std::string Diagnostic::quoted(size_t index) const {
  const std::string text = replaced(replaced(message, "\u2018", "'"), "\u2019", "'");
  for (size_t open = text.find_first_of("\"'`"); open != npos; --index) {
    const size_t close = text.find(text[open] == '"' ? '"' : '\'', open + 1);
    if (close == npos) break;
    if (index == 0) return text.substr(open + 1, close - open - 1);
    open = text.find_first_of("\"'`", close + 1);
  }
  return {};
}

std::vector<Diagnostic> parse_diagnostics(std::string_view output) {
  const std::vector<std::string_view> lines = split(output, '\n');
  Parser parser;
  for (size_t i = 0; i < lines.size(); ++i) parser.take(lines[i], i + 1 < lines.size() ? lines[i + 1] : "");
  return parser.finish();
}

std::vector<Diagnostic> parse_warnings(std::string_view output) {
  std::vector<Diagnostic> warnings;
  for (const std::string_view line : split(output, '\n')) {
    const size_t at = line.find(": warning #");
    const size_t message = at == npos ? npos : line.find(": ", at + 2);
    if (message == npos) continue;
    warnings.push_back({std::string(line.substr(message + 2)), {std::string(line)}, place_in(line.substr(0, at))});
  }
  return warnings;
}

std::string plain_name(std::string_view symbol) {
  // nvcc mangles only part of a name in its messages, so the C++ library's demangler would refuse it.
  if (symbol.starts_with("_Z")) {
    const bool is_nested = symbol.starts_with("_ZN");
    std::string_view name = symbol;
    for (size_t at = symbol.find_first_of("123456789"), length = 0; at < symbol.size(); at += length) {
      const auto [end, error] = std::from_chars(symbol.data() + at, symbol.data() + symbol.size(), length);
      at = end - symbol.data();
      if (error != std::errc() || length > symbol.size() - at) break;
      name = symbol.substr(at, length);
      if (!is_nested) break;
    }
    return std::string(name);
  }
  return std::string(unqualified(plain_function_name(trimmed(symbol))));
}

}  // namespace warpgrind::source
