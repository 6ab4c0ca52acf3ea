#include "ptx/declaration.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "ptx/constant.h"
#include "ptx/limits.h"
#include "ptx/source_name.h"
#include "ptx/spelling.h"

namespace warpgrind::ptx {
namespace {

void read_attributes(Lexer& lexer, Qualifiers& qualifiers) {
  lexer.expect('(');
  if (!lexer.accept(".managed")) lexer.fail_expecting("`.managed`");
  qualifiers.managed = true;
  lexer.expect(')');
}

uint64_t bits_as(Type type, const Operand& constant) {
  const auto bits = static_cast<uint64_t>(constant.value);
  if (type != Type::f32 && type != Type::f64) return bits;
  if (constant.kind == (type == Type::f32 ? Operand::Kind::f32 : Operand::Kind::f64)) return bits;
  auto value = static_cast<double>(constant.value);
  if (constant.kind == Operand::Kind::f32) value = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (constant.kind == Operand::Kind::f64) value = std::bit_cast<double>(bits);
  return type == Type::f32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

// PTX ISA, "Initializers".
class InitialiserReader {
 public:
  InitialiserReader(Lexer& lexer, Variable& variable, Allowance& allowance)
      : lexer_(lexer), variable_(variable), allowance_(allowance), element_size_(size_of(variable.type)) {}

  // Reads the value of an array with these bounds at `offset`, and returns the offset just past it.
  uint64_t read(std::span<const uint64_t> bounds, uint64_t offset) {
    if (bounds.empty() || !lexer_.accept('{')) return read_element(offset);
    uint64_t end = offset;
    if (!lexer_.at('}')) {
      do {
        end = read(bounds.subspan(1), end);
      } while (lexer_.accept(','));
    }
    lexer_.expect('}');
    if (bounds[0] == 0) return end;
    uint64_t size = element_size_;
    for (const uint64_t bound : bounds) size *= bound;
    if (end > offset + size) lexer_.fail(fmt::format("too many initial values for `{}`", variable_.name));
    return offset + size;
  }

 private:
  uint64_t read_element(uint64_t offset) {
    const uint64_t growth = offset + element_size_ - variable_.initial_bytes.size();
    if (growth > allowance_.initial_bytes) lexer_.fail("the module's initial values take too much memory");
    allowance_.initial_bytes -= growth;
    variable_.initial_bytes.resize(offset + element_size_);

    if (lexer_.at(Token::Kind::name) && !lexer_.at("WARP_SZ")) {
      read_address({.offset = offset, .size = static_cast<uint8_t>(std::min(element_size_, 8U))});
      return offset + element_size_;
    }
    uint64_t bits = bits_as(variable_.type, read_constant(lexer_));
    if (lexer_.accept('(')) bits = read_masked(bits, offset);
    std::memcpy(&variable_.initial_bytes[offset], &bits, std::min<size_t>(element_size_, sizeof bits));
    return offset + element_size_;
  }

  // `0xFF00(x)` stands for one byte of `x`.
  uint64_t read_masked(uint64_t mask, uint64_t offset) {
    const int shift = std::countr_zero(mask);
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xFF) lexer_.fail("a mask must select one byte");
    uint64_t byte = 0;
    if (lexer_.at(Token::Kind::name)) {
      read_address({.offset = offset, .size = 1, .first_byte = static_cast<uint8_t>(shift / 8)});
    } else {
      byte = (static_cast<uint64_t>(read_integer_expression(lexer_)) & mask) >> shift;
    }
    lexer_.expect(')');
    return byte;
  }

  void read_address(Relocation relocation) {
    relocation.symbol = lexer_.expect_name();
    if (relocation.symbol == "generic" && lexer_.accept('(')) {
      relocation.generic = true;
      relocation.symbol = lexer_.expect_name();
      lexer_.expect(')');
    }
    relocation.addend = read_offset(lexer_);
    variable_.relocations.push_back(std::move(relocation));
  }

  Lexer& lexer_;
  Variable& variable_;
  Allowance& allowance_;
  uint32_t element_size_;
};

std::vector<uint64_t> read_bounds(Lexer& lexer) {
  std::vector<uint64_t> bounds;
  while (lexer.accept('[')) {
    lexer.check_nesting(bounds.size());
    bounds.push_back(lexer.at(']') ? 0 : static_cast<uint64_t>(read_integer_expression(lexer)));
    lexer.expect(']');
  }
  return bounds;
}

uint64_t array_size(const Lexer& lexer, const Variable& variable, std::span<const uint64_t> bounds) {
  uint64_t size = size_of(variable.type);
  for (const uint64_t bound : bounds) {
    if (bound > limits::variable_size / size) lexer.fail(fmt::format("`{}` is too large", variable.name));
    size *= std::max<uint64_t>(bound, 1);
  }
  return std::ranges::count(bounds, 0) == 0 ? size : 0;
}

// All that can be known without debug sections. nvcc declares every aggregate as bytes, which tells nothing of its
// shape.
std::optional<SourceVariable> guess_source(const Variable& variable, const std::vector<uint64_t>& bounds) {
  if (variable.space == Space::param || variable.space == Space::local || variable.name.starts_with('$')) {
    return std::nullopt;
  }
  SourceVariable source{.name = variable_source_name(variable.name), .size = variable.size};
  source.element_size = source.size;
  if (variable.type != Type::b8) {
    source.element_size = size_of(variable.type);
    source.dimensions = bounds;
  }
  return source;
}

}  // namespace

std::optional<Space> space_declared_by(std::string_view directive) {
  return directive.starts_with('.') ? space_named(directive.substr(1)) : std::nullopt;
}

Qualifiers read_qualifiers(Lexer& lexer) {
  Qualifiers qualifiers;
  std::optional<Type> type;
  bool describes_pointee = false;
  while (lexer.at(Token::Kind::directive)) {
    const std::string_view word = lexer.take();
    if (const std::optional<Type> named = type_named(word.substr(1))) {
      type = named;
    } else if (word == ".align") {
      const uint32_t alignment = lexer.expect_uint32();
      if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
      if (!describes_pointee) qualifiers.alignment = alignment;
    } else if (word == ".v2" || word == ".v4") {
      qualifiers.vector_length = word[2] - '0';
    } else if (word == ".attribute") {
      read_attributes(lexer, qualifiers);
    } else if (word == ".texref" || word == ".surfref" || word == ".samplerref") {
      type = Type::u64;
    } else if (word == ".ptr") {
      describes_pointee = true;
    } else if (!describes_pointee || !space_declared_by(word)) {
      lexer.fail(fmt::format("`{}` has no place in a declaration", word));
    }
  }
  if (!type) lexer.fail_expecting("a type");
  qualifiers.type = *type;
  return qualifiers;
}

Declared read_variable(Lexer& lexer, Space space, const Qualifiers& qualifiers, Allowance& allowance) {
  const std::string_view name = lexer.expect_name();
  Variable variable{.name = std::string(name), .space = space, .type = qualifiers.type, .managed = qualifiers.managed};
  variable.alignment =
      qualifiers.alignment != 0 ? qualifiers.alignment : size_of(qualifiers.type) * qualifiers.vector_length;
  std::vector<uint64_t> bounds = read_bounds(lexer);
  if (qualifiers.vector_length > 1) bounds.push_back(qualifiers.vector_length);
  variable.size = array_size(lexer, variable, bounds);
  if (lexer.accept('=')) {
    const uint64_t end = InitialiserReader(lexer, variable, allowance).read(bounds, 0);
    if (end > limits::variable_size) lexer.fail(fmt::format("`{}` is too large", name));
    if (variable.size == 0) variable.size = end;
  }
  variable.source = guess_source(variable, bounds);
  return {name, std::move(variable)};
}

}  // namespace warpgrind::ptx
