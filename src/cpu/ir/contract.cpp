// PTX ISA, "Floating Point Instructions: add, mul": with no rounding modifier, the two may be fused. Unoptimised PTX
// leaves that to a later step, which an ordinary build takes.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

// What follows `opcode` in the spelling of an instruction that may be fused, such as `.ftz.f32`; else nothing.
std::string_view fusible_type(const Instruction& instruction, std::string_view opcode) {
  constexpr std::array<std::string_view, 5> types = {".f32", ".ftz.f32", ".f64", ".f16", ".f16x2"};
  if (instruction.opcode != Opcode::compute || !instruction.semantics->spelling.starts_with(opcode)) return {};
  const auto* type = std::ranges::find(types, std::string_view(instruction.semantics->spelling).substr(opcode.size()));
  return type != types.end() ? *type : std::string_view();
}

std::string_view type_of_sum(const Instruction& instruction) {
  const std::string_view type = fusible_type(instruction, "add");
  return type.empty() ? fusible_type(instruction, "sub") : type;
}

struct Product {
  Value a = no_value;
  Value b = no_value;
  std::string_view type;
  uint32_t other_uses = 0;  // A product that is needed anyway is rounded, and the sums take that.
};

std::unordered_map<Value, Product> fusible_products(const Block& block, const std::vector<uint32_t>& uses) {
  std::unordered_map<Value, Product> products;
  for (const Instruction& instruction : block.code) {
    if (const std::string_view type = fusible_type(instruction, "mul"); !type.empty()) {
      products[instruction.results[0]] = {instruction.inputs[0], instruction.inputs[1], type,
                                          uses[instruction.results[0]]};
    }
    const std::string_view type = type_of_sum(instruction);
    for (size_t side = 0; side < 2 && !type.empty(); ++side) {
      const auto product = products.find(instruction.inputs[side]);
      if (product != products.end() && product->second.type == type) --product->second.other_uses;
    }
  }
  std::erase_if(products, [](const auto& entry) { return entry.second.other_uses != 0; });
  return products;
}

void fuse(Instruction& sum, size_t side, const Product& product, Emitter emit) {
  const bool subtracts = sum.semantics->spelling.starts_with("sub");
  sum.inputs = {product.a, product.b, sum.inputs[1 - side]};
  if (subtracts) {
    Value& negated = sum.inputs[side == 0 ? 2 : 0];
    negated = emit.compute(fmt::format("neg{}", product.type), {negated});
  }
  sum.semantics = &known_semantics(fmt::format("fma.rn{}", product.type), 3);
}

}  // namespace

void contract_floats(Function& function) {
  const std::vector<uint32_t> uses = function.use_counts();
  for (Block& block : function.blocks) {
    const std::unordered_map<Value, Product> products = fusible_products(block, uses);
    if (products.empty()) continue;
    for (Instruction& instruction : std::exchange(block.code, {})) {
      for (size_t side = 0; side < 2 && !type_of_sum(instruction).empty(); ++side) {
        const auto product = products.find(instruction.inputs[side]);
        if (product != products.end())
          fuse(instruction, side, product->second, {function, block.code, instruction.site});
      }
      block.code.push_back(std::move(instruction));
    }
  }
  remove_dead_code(function);
}

}  // namespace warpgrind::cpu::ir
