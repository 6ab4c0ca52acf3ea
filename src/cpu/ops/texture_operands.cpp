#include "cpu/ops/texture_operands.h"

#include "cpu/machine/block.h"

namespace warpgrind::cpu {
namespace {

std::optional<BadTextureUse::Problem> find_problem(const TextureObject* object, bool surface) {
  if (object == nullptr || object->texture.is_surface != surface) return BadTextureUse::Problem::unknown_handle;
  if (object->is_destroyed) return BadTextureUse::Problem::destroyed;
  return std::nullopt;
}

}  // namespace

TextureOperand read_texture_operand(Lowering& lowering, const ptx::Operand& operand, ptx::Type coordinate_type) {
  struct Geometry {
    uint32_t dimensions;
    bool layered = false;
    bool cube = false;
  };
  constexpr std::array<Geometry, 7> geometries = {
      {{1}, {2}, {3}, {1, true}, {2, true}, {3, false, true}, {3, true, true}}};
  const Geometry geometry =
      geometries[lowering.modifiers().take_one({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"})];
  if (operand.kind != ptx::Operand::Kind::address || operand.parts.size() != 2 ||
      operand.parts[0].kind != ptx::Operand::Kind::reg) {
    throw NotModelledError();
  }
  const ptx::Operand& list = operand.parts[1];
  const auto parts = list.kind == ptx::Operand::Kind::list ? std::span(list.parts) : std::span(&list, 1);
  const size_t first = geometry.layered ? 1 : 0;
  if (parts.size() < first + geometry.dimensions) throw NotModelledError();

  TextureOperand result{geometry.dimensions, geometry.cube, lowering.read(operand.parts[0], ptx::Type::u64)};
  result.layer = geometry.layered ? lowering.read(parts[0], ptx::Type::u32) : lowering.constant(0);
  for (size_t i = 0; i < result.coordinates.size(); ++i) {
    result.coordinates[i] =
        i < geometry.dimensions ? lowering.read(parts[first + i], coordinate_type) : lowering.constant(0);
  }
  return result;
}

void poison_results(const Op* op, Warp& warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    for (size_t i = 0; i < op->details->result_count; ++i)
      warp.write(op->details->operand(i), lane, {0, UnsetBits::whole(poison)});
  }
}

void for_each_texture(const Op* op, Warp& warp, size_t handle_input, bool surface,
                      const std::function<void(const Texture&, LaneMask)>& visit) {
  const OpDetails& details = *op->details;
  LaneMask left = warp.active;
  for (size_t i = handle_input; i < details.input_count && warp.has_undefined(); ++i) {
    left &= ~warp.check_defined(op, details.input(i), UndefinedUse::Use::address);
  }
  poison_results(op, warp, warp.active & ~left);
  const auto* handles = warp.input<TextureHandle>(details.input(handle_input));
  while (left != 0) {
    const TextureHandle handle = handles[first_lane(left)];
    LaneMask lanes = 0;
    for (uint32_t lane = 0; lane < warp_size; ++lane) lanes |= handles[lane] == handle ? lane_bit(lane) & left : 0;
    left &= ~lanes;
    const TextureObject* object = warp.block().launch().textures.find(handle);
    if (const auto problem = find_problem(object, surface)) {
      warp.block().launch().report({warp.threads(details.site, lanes), BadTextureUse{*problem, surface, handle}});
      poison_results(op, warp, lanes);
    } else {
      const AccessSite fetch{.site = details.site, .width = 1};
      if (Touches* touches = warp.block().footprint(object->descriptor.get(), fetch)) touches->add_small(0, 1);
      visit(object->texture, lanes);
    }
  }
}

}  // namespace warpgrind::cpu
