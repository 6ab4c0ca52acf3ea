// What the texture and surface instructions share: a handle, and coordinates in one of several geometries.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "cpu/lower/lowering.h"
#include "cpu/machine/warp.h"
#include "model/texture.h"

namespace warpgrind::cpu {

struct TextureOperand {
  uint32_t dimensions = 1;  // 3 for a cube map.
  bool cube = false;
  ir::Value handle = ir::no_value;
  ir::Value layer = ir::no_value;          // 0 where the geometry has none.
  std::array<ir::Value, 3> coordinates{};  // 0 beyond `dimensions`.
};

// Takes the geometry from the modifiers, and reads `[handle, {layer, x, y, z}]`.
TextureOperand read_texture_operand(Lowering& lowering, const ptx::Operand& operand, ptx::Type coordinate_type);

// Visits each live texture, or surface, that the active lanes name, with those lanes. The op's inputs from
// `handle_input` on are the handle and what picks a texel. A lane in which they are bad is reported, and gets poison.
void for_each_texture(const Op* op, Warp& warp, size_t handle_input, bool surface,
                      const std::function<void(const Texture&, LaneMask)>& visit);

void poison_results(const Op* op, Warp& warp, LaneMask lanes);

}  // namespace warpgrind::cpu
