#include "ptx/instruction_reader.h"

#include <fmt/core.h>

#include "ptx/constant.h"

namespace warpgrind::ptx {
namespace {

using Kind = Operand::Kind;

class OperandReader {
 public:
  OperandReader(Lexer& lexer, const Scopes& scopes) : lexer_(lexer), scopes_(scopes) {}

  Operand read(size_t depth) {
    Operand first = read_single(depth);
    if (!lexer_.accept('|')) return first;
    Operand pair{.kind = Kind::pair};
    pair.parts.push_back(std::move(first));
    pair.parts.push_back(read_single(depth));
    return pair;
  }

  // The operands up to `closer`, which is taken too.
  std::vector<Operand> read_until(char closer, size_t depth) {
    constexpr size_t usual_count = 3;
    lexer_.check_nesting(depth);
    std::vector<Operand> operands;
    if (lexer_.accept(closer)) return operands;
    operands.reserve(usual_count);
    do {
      operands.push_back(read(depth));
    } while (lexer_.accept(','));
    lexer_.expect(closer);
    return operands;
  }

  // `(results), callee, (arguments), prototype;` where only the callee is required.
  std::vector<Operand> read_call() {
    std::vector<Operand> operands(3, Operand{.kind = Kind::list});
    if (lexer_.accept('(')) {
      operands[0].parts = read_until(')', 1);
      lexer_.expect(',');
    }
    operands[1] = read_named();
    while (lexer_.accept(',')) {
      if (lexer_.accept('(')) {
        operands[2].parts = read_until(')', 1);
      } else {
        lexer_.expect_name();
      }
    }
    lexer_.expect(';');
    return operands;
  }

  Operand read_named() {
    const std::string_view text = lexer_.expect_name();
    if (text == "_") return {.kind = Kind::sink};
    const size_t dot = text.find('.');
    const std::string_view selector = dot == std::string_view::npos ? std::string_view() : text.substr(dot + 1);
    const std::optional<Scopes::Meaning> meaning = scopes_.find(text.substr(0, dot));
    if (!meaning) return {.kind = text[0] == '%' ? Kind::special : Kind::symbol, .name = std::string(text)};
    if (meaning->vector_length > 1) return vector_operand(*meaning, selector);
    return {
        .kind = meaning->is_register ? Kind::reg : Kind::variable,
        .index = meaning->index,
        .name = std::string(selector),
    };
  }

 private:
  bool at_name() const { return lexer_.at(Token::Kind::name) && !lexer_.at("WARP_SZ"); }

  Operand read_single(size_t depth) {
    if (at_name()) {
      Operand operand = read_named();
      if (operand.kind == Kind::variable || operand.kind == Kind::symbol) operand.value = read_offset(lexer_);
      return operand;
    }
    if (lexer_.accept('[')) return read_address(depth);
    if (lexer_.accept('{')) return {.kind = Kind::list, .parts = read_until('}', depth + 1)};
    const Token start = lexer_.peek();
    if (lexer_.accept('!') || lexer_.accept('-')) {
      if (at_name()) {
        Operand operand = read_named();
        operand.negated = true;
        return operand;
      }
      lexer_.rewind(start);
    }
    return read_constant(lexer_);
  }

  Operand read_address(size_t depth) {
    Operand address{.kind = Kind::address};
    if (at_name()) {
      address.parts.push_back(read_named());
      address.value = read_offset(lexer_);
    } else {
      address.parts.push_back({.kind = Kind::integer, .value = read_integer_expression(lexer_)});
    }
    if (lexer_.accept(',')) {
      for (Operand& part : read_until(']', depth + 1)) address.parts.push_back(std::move(part));
    } else {
      lexer_.expect(']');
    }
    return address;
  }

  Operand vector_operand(const Scopes::Meaning& vector, std::string_view selector) const {
    if (selector.empty()) {
      Operand list{.kind = Kind::list};
      for (uint32_t i = 0; i < vector.vector_length; ++i) {
        list.parts.push_back({.kind = Kind::reg, .index = vector.index + i});
      }
      return list;
    }
    const size_t letter = std::string_view("xyzwrgba").find(selector);
    if (selector.size() != 1 || letter == std::string_view::npos || letter % 4 >= vector.vector_length) {
      lexer_.fail(fmt::format("the vector has no element `.{}`", selector));
    }
    return {.kind = Kind::reg, .index = vector.index + static_cast<uint32_t>(letter % 4)};
  }

  Lexer& lexer_;
  const Scopes& scopes_;
};

}  // namespace

Operand read_guard(Lexer& lexer, const Scopes& scopes) {
  const bool negated = lexer.accept('!');
  Operand guard = OperandReader(lexer, scopes).read_named();
  if (guard.kind != Kind::reg) lexer.fail("a guard must be a register");
  guard.negated = negated;
  return guard;
}

void read_instruction(Lexer& lexer, const Scopes& scopes, Instruction& instruction) {
  instruction.spelling = lexer.expect_name();
  while (lexer.at(Token::Kind::directive)) instruction.spelling += lexer.take();
  OperandReader reader(lexer, scopes);
  const bool is_call = instruction.opcode() == "call";
  instruction.operands = is_call ? reader.read_call() : reader.read_until(';', 0);
}

}  // namespace warpgrind::ptx
