#include "ptx/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "ptx/limits.h"
#include "ptx/parse_error.h"

namespace warpgrind::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr auto word_characters = [] {
  std::array<bool, 256> table{};
  for (size_t c = 0; c < table.size(); ++c) {
    table[c] = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$';
  }
  return table;
}();

bool is_name_character(char c) { return word_characters[static_cast<unsigned char>(c)]; }

bool is_double_mark(char first, char second) {
  switch (first) {
    case '<':
    case '>': return second == first || second == '=';
    case '&':
    case '|': return second == first;
    case '=':
    case '!': return second == '=';
    default: return false;
  }
}

}  // namespace

Lexer::Lexer(std::string_view text) : end_(text.data() + text.size()), next_(text.data()), counted_to_(text.data()) {
  advance();
}

void Lexer::skip_blanks() {
  while (true) {
    while (next_ != end_ && static_cast<unsigned char>(*next_) <= ' ') ++next_;
    if (end_ - next_ < 2 || *next_ != '/' || (next_[1] != '/' && next_[1] != '*')) return;
    const std::string_view closer = next_[1] == '/' ? "\n" : "*/";
    const size_t found = std::string_view(next_, end_).find(closer, 2);
    next_ = found == std::string_view::npos ? end_ : next_ + found + closer.size();
  }
}

const char* Lexer::end_of_word(const char* from, bool with_dots) const {
  while (true) {
    while (from != end_ && is_name_character(*from)) ++from;
    if (end_ - from < 2) return from;
    if (with_dots && *from == '.' && is_name_character(from[1])) {
      ++from;
    } else if (from[0] == ':' && from[1] == ':') {
      from += 2;
    } else {
      return from;
    }
  }
}

const char* Lexer::end_of_number(const char* start) const {
  const char* stop = start;
  while (stop != end_ && is_digit(*stop)) ++stop;
  const bool decimal = stop != end_ && (*stop == '.' || *stop == 'e' || *stop == 'E');
  while (stop != end_) {
    const bool exponent_sign = decimal && (*stop == '-' || *stop == '+') && (stop[-1] == 'e' || stop[-1] == 'E');
    if (!is_name_character(*stop) && *stop != '.' && !exponent_sign) break;
    ++stop;
  }
  return stop;
}

// A string that is not closed on its line ends there; `expect_string` refuses it.
const char* Lexer::end_of_string(const char* start) const {
  const char* stop = start + 1;
  while (stop != end_ && *stop != '\n') {
    const char c = *stop++;
    if (c == '"') break;
    if (c == '\\' && stop != end_) ++stop;
  }
  return stop;
}

void Lexer::advance() {
  skip_blanks();
  const char* start = next_;
  if (start == end_) {
    token_ = {Token::Kind::end, {start, start}};
    return;
  }
  const char first = *start;
  const char second = start + 1 == end_ ? '\0' : start[1];
  if (is_digit(first)) {
    token_.kind = Token::Kind::number;
    next_ = end_of_number(start);
  } else if (is_name_character(first) || (first == '%' && is_name_character(second))) {
    token_.kind = Token::Kind::name;
    next_ = end_of_word(start + 1, true);
  } else if (first == '.' && is_name_character(second)) {
    token_.kind = Token::Kind::directive;
    next_ = end_of_word(start + 1, false);
  } else if (first == '"') {
    token_.kind = Token::Kind::string;
    next_ = end_of_string(start);
  } else {
    token_.kind = Token::Kind::punctuation;
    next_ = start + (is_double_mark(first, second) ? 2 : 1);
  }
  token_.text = {start, next_};
}

void Lexer::expect(char mark) {
  if (!accept(mark)) fail_expecting(fmt::format("`{}`", mark));
}

std::string_view Lexer::expect_name() {
  if (!at(Token::Kind::name)) fail_expecting("a name");
  return take();
}

uint64_t Lexer::expect_integer() {
  if (!at(Token::Kind::number)) fail_expecting("an integer");
  std::string_view digits = token_.text;
  if (digits.back() == 'U' || digits.back() == 'u') digits.remove_suffix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const char marker = static_cast<char>(digits[1] | ' ');
    base = 8;
    if (marker == 'x' || marker == 'b') {
      base = marker == 'x' ? 16 : 2;
      digits.remove_prefix(2);
    }
  }
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || stop != digits.end()) fail_expecting("an integer of at most 64 bits");
  advance();
  return value;
}

uint32_t Lexer::expect_uint32() {
  const uint64_t value = expect_integer();
  if (value > std::numeric_limits<uint32_t>::max()) fail(fmt::format("{} does not fit in 32 bits", value));
  return static_cast<uint32_t>(value);
}

std::string Lexer::expect_string() {
  if (!at(Token::Kind::string) || token_.text.size() < 2 || token_.text.back() != '"') fail_expecting("a string");
  std::string_view rest = take().substr(1);
  rest.remove_suffix(1);
  std::string contents;
  while (!rest.empty()) {
    unsigned code = static_cast<unsigned char>(rest[0]);
    size_t length = 1;
    if (code == '\\' && rest.size() > 1) {
      const std::string_view octal = rest.substr(1, 3);
      code = rest[1] == 'n' ? '\n' : rest[1] == 't' ? '\t' : static_cast<unsigned char>(rest[1]);
      length = std::max<size_t>(2, std::from_chars(octal.begin(), octal.end(), code, 8).ptr - rest.begin());
    }
    contents.push_back(static_cast<char>(code));
    rest.remove_prefix(length);
  }
  return contents;
}

std::string_view Lexer::skip_statement() {
  const char* start = token_.text.data();
  const char* stop = start;
  for (size_t open = 0; !at(Token::Kind::end) && !accept(';') && !(open == 0 && at('}'));) {
    if (at('{')) ++open;
    if (at('}')) --open;
    stop = take().end();
  }
  return {start, stop};
}

void Lexer::fail(const std::string& message) const { throw ParseError(line(), message); }

uint32_t Lexer::line() const {
  const char* here = token_.text.data();
  const auto between =
      static_cast<uint32_t>(std::count(std::min(here, counted_to_), std::max(here, counted_to_), '\n'));
  counted_lines_ = here < counted_to_ ? counted_lines_ - between : counted_lines_ + between;
  counted_to_ = here;
  return counted_lines_;
}

void Lexer::fail_expecting(std::string_view wanted) const {
  constexpr size_t longest_quote = 40;
  if (at(Token::Kind::end)) fail(fmt::format("expected {}, found the end of the text", wanted));
  fail(fmt::format("expected {}, found `{}`", wanted, token_.text.substr(0, longest_quote)));
}

void Lexer::check_nesting(size_t depth) const {
  if (depth > limits::nesting) fail(fmt::format("nested more than {} deep", limits::nesting));
}

}  // namespace warpgrind::ptx
