#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpgrind::ptx {

struct Token {
  enum class Kind : uint8_t {
    name,       // With the dotted parts that follow: `%r1`, `%tid.x`, `ld.shared::cta.u32`.
    directive,  // One dotted word: `.reg`.
    number,
    string,  // With its quotes.
    punctuation,
    end,
  };

  Kind kind = Kind::end;
  std::string_view text;
};

// Reads tokens on demand, one ahead. Every `expect` throws ParseError.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  const Token& peek() const { return token_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(char mark) const { return at(Token::Kind::punctuation) && token_.text[0] == mark && token_.text.size() == 1; }
  bool at(std::string_view text) const { return token_.text == text; }

  std::string_view take() {
    const std::string_view text = token_.text;
    advance();
    return text;
  }
  template <class Wanted>
  bool accept(Wanted wanted) {
    if (!at(wanted)) return false;
    advance();
    return true;
  }

  void expect(char mark);
  std::string_view expect_name();
  // An integer literal, in any of PTX's bases.
  uint64_t expect_integer();
  uint32_t expect_uint32();
  // The contents of a string literal, with its escapes resolved.
  std::string expect_string();

  // Goes back to a token that `peek` gave earlier.
  void rewind(const Token& token) {
    next_ = token.text.data();
    advance();
  }
  // Skips past the next `;`, or up to a `}` that closes the enclosing block. Returns what it skipped.
  std::string_view skip_statement();

  // Of the token ahead.
  uint32_t line() const;
  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;
  // Throws where `depth` is past `limits::nesting`.
  void check_nesting(size_t depth) const;

 private:
  void advance();
  void skip_blanks();
  const char* end_of_word(const char* from, bool with_dots) const;
  const char* end_of_number(const char* start) const;
  const char* end_of_string(const char* start) const;

  const char* end_;
  const char* next_;
  Token token_;
  // Lines are counted only on demand, and only from the last place, so that the cost stays linear.
  mutable const char* counted_to_;
  mutable uint32_t counted_lines_ = 1;
};

}  // namespace warpgrind::ptx
