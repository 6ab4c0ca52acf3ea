#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cases.h"
#include "cpu/isa/matrix_product.h"

namespace warpgrind::isa_tests {
namespace {

using ptx::Type;
using Names = std::vector<std::string>;

constexpr std::string_view prologue = R"(.version 8.5
.target sm_90
.address_size 64
.visible .entry test(.param .u64 inputs, .param .u64 results) {
  .reg .b32 word;
  .reg .b64 offset, from, to;
  mov.u32 word, %tid.x;
  mul.wide.u32 offset, word, 8;
  ld.param.u64 from, [inputs];
  ld.param.u64 to, [results];
  add.u64 from, from, offset;
  add.u64 to, to, offset;
)";

std::string register_type(Type type) {
  return type == Type::pred ? "pred" : fmt::format("b{}", 8 * std::max(ptx::size_of(type), 2U));
}

std::string load(const std::string& name, Type type, size_t index, bool is_carry) {
  const std::string place = fmt::format("[from+{}]", index * sample_count * sizeof(uint64_t));
  if (is_carry) return fmt::format("  ld.u32 word, {};\n  add.cc.u32 word, word, -1;\n", place);
  if (type == Type::pred) return fmt::format("  ld.u32 word, {};\n  setp.ne.u32 {}, word, 0;\n", place, name);
  return fmt::format("  ld.{} {}, {};\n", register_type(type), name, place);
}

std::string store(const std::string& name, Type type, size_t index, bool is_carry) {
  const std::string place = fmt::format("[to+{}]", index * sample_count * sizeof(uint64_t));
  if (is_carry) return fmt::format("  addc.u32 word, 0, 0;\n  st.u32 {}, word;\n", place);
  if (type == Type::pred) return fmt::format("  selp.u32 word, 1, 0, {};\n  st.u32 {}, word;\n", name, place);
  return fmt::format("  st.{} {}, {};\n", register_type(type), place, name);
}

// The operands are `d`, `a`, `b` and `c` where there are so few, as the selectors of video instructions expect.
Names declare(const std::vector<Type>& types, std::string_view letters, std::string& text) {
  Names names;
  for (size_t i = 0; i < types.size(); ++i) {
    names.push_back(i < letters.size() ? std::string(1, letters[i]) : fmt::format("{}{}", letters[0], i));
    text += fmt::format("  .reg .{} {};\n", register_type(types[i]), names.back());
  }
  return names;
}

std::string statement(const Case& test, Names results, Names inputs) {
  const cpu::Semantics& semantics = *test.semantics;
  if (semantics.spelling.find(' ') != std::string::npos) return semantics.spelling;
  if (semantics.writes_carry) results.pop_back();
  if (semantics.reads_carry) inputs.pop_back();
  if (test.constant) inputs.back() = std::to_string(*test.constant);
  if (!semantics.warp_wide)
    return fmt::format("{} {}, {}", semantics.spelling, fmt::join(results, "|"), fmt::join(inputs, ", "));
  const cpu::isa::MatrixProduct product(semantics.spelling);
  const auto b = inputs.begin() + product.a.fragment.registers();
  const auto c = b + product.b.fragment.registers();
  return fmt::format("{} {{{}}}, {{{}}}, {{{}}}, {{{}}}", semantics.spelling, fmt::join(results, ","),
                     fmt::join(inputs.begin(), b, ","), fmt::join(b, c, ","), fmt::join(c, inputs.end(), ","));
}

}  // namespace

std::string kernel_of(const Case& test) {
  const cpu::Semantics& semantics = *test.semantics;
  std::string text(prologue);
  const Names results = declare(semantics.results, "d", text);
  const Names inputs = declare(semantics.inputs, "abc", text);
  for (size_t i = 0; i < inputs.size(); ++i)
    text += load(inputs[i], semantics.inputs[i], i, semantics.reads_carry && i + 1 == inputs.size());
  text += fmt::format("  {};\n", statement(test, results, inputs));
  for (size_t i = 0; i < results.size(); ++i)
    text += store(results[i], semantics.results[i], i, semantics.writes_carry && i + 1 == results.size());
  return text + "  ret;\n}\n";
}

}  // namespace warpgrind::isa_tests
