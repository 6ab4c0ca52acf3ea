#include "ptx/constant.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <optional>

namespace warpgrind::ptx {
namespace {

// Arithmetic wraps at 64 bits; a value is unsigned once a `U` literal or a cast has made it so.
struct Integer {
  uint64_t bits = 0;
  bool is_unsigned = false;
};

struct BinaryOperator {
  std::string_view mark;
  int precedence;
  uint64_t (*apply)(uint64_t a, uint64_t b, bool is_unsigned);
};

constexpr int64_t as_signed(uint64_t bits) { return static_cast<int64_t>(bits); }
constexpr uint64_t less(uint64_t a, uint64_t b, bool is_unsigned) {
  return (is_unsigned ? a < b : as_signed(a) < as_signed(b)) ? 1 : 0;
}
constexpr uint64_t truth(bool value) { return value ? 1 : 0; }

constexpr uint64_t quotient(uint64_t a, uint64_t b, bool is_unsigned) {
  if (is_unsigned) return a / b;
  return as_signed(b) == -1 ? 0 - a : static_cast<uint64_t>(as_signed(a) / as_signed(b));
}

constexpr uint64_t shifted_right(uint64_t a, uint64_t b, bool is_unsigned) {
  return is_unsigned ? a >> (b % 64) : static_cast<uint64_t>(as_signed(a) >> (b % 64));
}

constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"*", 10, [](uint64_t a, uint64_t b, bool) { return a * b; }},
    {"/", 10, quotient},
    {"%", 10, [](uint64_t a, uint64_t b, bool) { return a % b; }},
    {"+", 9, [](uint64_t a, uint64_t b, bool) { return a + b; }},
    {"-", 9, [](uint64_t a, uint64_t b, bool) { return a - b; }},
    {"<<", 8, [](uint64_t a, uint64_t b, bool) { return a << (b % 64); }},
    {">>", 8, shifted_right},
    {"<", 7, less},
    {">", 7, [](uint64_t a, uint64_t b, bool is_unsigned) { return less(b, a, is_unsigned); }},
    {"<=", 7, [](uint64_t a, uint64_t b, bool is_unsigned) { return 1 - less(b, a, is_unsigned); }},
    {">=", 7, [](uint64_t a, uint64_t b, bool is_unsigned) { return 1 - less(a, b, is_unsigned); }},
    {"==", 6, [](uint64_t a, uint64_t b, bool) { return truth(a == b); }},
    {"!=", 6, [](uint64_t a, uint64_t b, bool) { return truth(a != b); }},
    {"&", 5, [](uint64_t a, uint64_t b, bool) { return a & b; }},
    {"^", 4, [](uint64_t a, uint64_t b, bool) { return a ^ b; }},
    {"|", 3, [](uint64_t a, uint64_t b, bool) { return a | b; }},
    {"&&", 2, [](uint64_t a, uint64_t b, bool) { return truth(a != 0 && b != 0); }},
    {"||", 1, [](uint64_t a, uint64_t b, bool) { return truth(a != 0 || b != 0); }},
});

Integer read_conditional(Lexer& lexer, size_t depth);

Integer read_unary(Lexer& lexer, size_t depth) {
  lexer.check_nesting(depth);
  if (lexer.at(Token::Kind::number)) {
    const bool suffixed = lexer.peek().text.back() == 'U';
    const uint64_t bits = lexer.expect_integer();
    return {bits, suffixed || as_signed(bits) < 0};
  }
  if (lexer.accept("WARP_SZ")) return {32};
  if (lexer.accept('+')) return read_unary(lexer, depth + 1);
  if (lexer.accept('~')) return {~read_unary(lexer, depth + 1).bits, true};
  if (lexer.accept('!')) return {truth(read_unary(lexer, depth + 1).bits == 0)};
  if (lexer.accept('-')) {
    const Integer value = read_unary(lexer, depth + 1);
    return {0 - value.bits, value.is_unsigned};
  }
  if (!lexer.accept('(')) lexer.fail_expecting("a constant");
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const bool is_unsigned = lexer.take() == ".u64";
    lexer.expect(')');
    return {read_unary(lexer, depth + 1).bits, is_unsigned};
  }
  const Integer value = read_conditional(lexer, depth + 1);
  lexer.expect(')');
  return value;
}

Integer read_binary(Lexer& lexer, int lowest_precedence, size_t depth) {
  Integer left = read_unary(lexer, depth);
  while (!lexer.at(',') && !lexer.at(';') && !lexer.at(']')) {
    const auto* found = std::ranges::find(binary_operators, lexer.peek().text, &BinaryOperator::mark);
    if (found == binary_operators.end() || found->precedence < lowest_precedence) break;
    lexer.take();
    const Integer right = read_binary(lexer, found->precedence + 1, depth + 1);
    if (right.bits == 0 && (found->mark == "/" || found->mark == "%")) lexer.fail("division by zero in a constant");
    left.is_unsigned = left.is_unsigned || (right.is_unsigned && found->mark != ">>");
    left.bits = found->apply(left.bits, right.bits, left.is_unsigned);
  }
  return left;
}

Integer read_conditional(Lexer& lexer, size_t depth) {
  const Integer condition = read_binary(lexer, 1, depth);
  if (!lexer.accept('?')) return condition;
  const Integer if_true = read_conditional(lexer, depth + 1);
  lexer.expect(':');
  const Integer if_false = read_conditional(lexer, depth + 1);
  return condition.bits != 0 ? if_true : if_false;
}

std::optional<Operand> read_float_literal(Lexer& lexer) {
  if (!lexer.at(Token::Kind::number)) return std::nullopt;
  const std::string_view text = lexer.peek().text;
  const char marker = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  Operand literal{.kind = marker == 'f' ? Operand::Kind::f32 : Operand::Kind::f64};
  std::from_chars_result parsed{};
  if (marker == 'f' || marker == 'd') {
    uint64_t bits = 0;
    parsed = std::from_chars(text.begin() + 2, text.end(), bits, 16);
    literal.value = as_signed(bits);
  } else if (marker != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    parsed = std::from_chars(text.begin(), text.end(), value);
    literal.value = std::bit_cast<int64_t>(value);
  } else {
    return std::nullopt;
  }
  if (parsed.ec != std::errc() || parsed.ptr != text.end()) lexer.fail_expecting("a floating-point number");
  lexer.take();
  return literal;
}

}  // namespace

Operand read_constant(Lexer& lexer) {
  const Token start = lexer.peek();
  const bool negative = lexer.accept('-');
  if (std::optional<Operand> literal = read_float_literal(lexer)) {
    if (negative) literal->value ^= as_signed(uint64_t{1} << (literal->kind == Operand::Kind::f32 ? 31 : 63));
    return *std::move(literal);
  }
  if (negative) lexer.rewind(start);
  return {.kind = Operand::Kind::integer, .value = read_integer_expression(lexer)};
}

int64_t read_integer_expression(Lexer& lexer) { return as_signed(read_conditional(lexer, 0).bits); }

int64_t read_offset(Lexer& lexer) { return lexer.at('+') || lexer.at('-') ? read_integer_expression(lexer) : 0; }

}  // namespace warpgrind::ptx
