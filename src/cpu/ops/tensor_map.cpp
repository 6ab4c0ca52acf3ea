// PTX ISA: tensormap.replace and tensormap.cp_fenceproxy. They become ordinary loads and stores.
#include "model/tensor_map.h"

#include <array>
#include <cstddef>

#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ptx::Space;
using ptx::Type;

struct Field {
  std::string_view name;
  size_t offset;
  Type type;
  int64_t entries = 0;  // Where an operand picks one.
};

constexpr auto fields = std::to_array<Field>({
    {"global_address", offsetof(TensorMap, address), Type::b64},
    {"rank", offsetof(TensorMap, last_dimension), Type::b8},
    {"box_dim", offsetof(TensorMap, box), Type::b16, 5},
    {"global_dim", offsetof(TensorMap, last_indices), Type::b32, 5},
    {"global_stride", offsetof(TensorMap, strides), Type::b64, 4},
    {"element_stride", offsetof(TensorMap, steps), Type::b8, 5},
    {"elemtype", offsetof(TensorMap, element), Type::b8},
    {"interleave_layout", offsetof(TensorMap, interleave), Type::b8},
    {"swizzle_mode", offsetof(TensorMap, swizzle), Type::b8},
    {"fill_mode", offsetof(TensorMap, fills_with_nan), Type::b8},
});

void lower_replace(Lowering& lowering) {
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_one({"tile"});
  modifiers.take_one({"b1024"});
  modifiers.take_type();
  const Space space = modifiers.take_space();
  const auto* field = std::ranges::find_if(fields, [&](const Field& each) { return modifiers.take(each.name); });
  if (field == fields.end()) throw NotModelledError();
  Lowering::Pointer pointer = lowering.pointer(lowering.operand(0), space);
  const int64_t entry = field->entries != 0 ? lowering.operand(1).value : 0;
  if (entry < 0 || entry >= std::max<int64_t>(field->entries, 1)) throw NotModelledError();
  pointer.offset += static_cast<int64_t>(field->offset) + (entry * ptx::size_of(field->type));
  ir::Value value = lowering.read(lowering.operand(lowering.operand_count() - 1), field->type);
  if (field->name == "global_dim") value = lowering.emit().compute("sub.s32", {value, lowering.constant(1)});
  lowering.store(pointer, space, field->type, {value});
}

// Each lane of the warp moves one word.
void lower_copy_with_fence(Lowering& lowering) {
  lowering.modifiers() = Modifiers(ptx::Spelling(""));
  const ir::Value lane = lowering.read({.kind = ptx::Operand::Kind::special, .name = "%laneid"}, Type::u32);
  const auto word_of = [&](size_t operand, Space space) {
    return lowering.emit().compute("mad.wide.u32", {lane, lowering.constant(4), lowering.address(operand, space)});
  };
  synchronize_warp(lowering, lowering.constant(all_lanes));
  lowering.store({word_of(0, Space::global)}, Space::global, Type::b32,
                 lowering.load({word_of(1, Space::shared)}, Space::shared, Type::b32));
  synchronize_warp(lowering, lowering.constant(all_lanes));
}

void lower_tensor_map(Lowering& lowering) {
  lowering.modifiers().take_one({"replace", "cp_fenceproxy"}) == 0 ? lower_replace(lowering)
                                                                   : lower_copy_with_fence(lowering);
}

constexpr std::array rules = {Rule{"tensormap", lower_tensor_map}};

}  // namespace

std::span<const Rule> tensor_map_rules() { return rules; }

}  // namespace warpgrind::cpu
