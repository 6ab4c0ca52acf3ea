// PTX ISA, "Surface Instructions": suld.b and sust.b, which become an address and an ordinary load or store; and the
// queries suq and txq.
#include <algorithm>
#include <array>

#include "cpu/machine/block.h"
#include "cpu/ops/rules.h"
#include "cpu/ops/texture_operands.h"

namespace warpgrind::cpu {
namespace {

using ir::Value;
using ptx::Type;

enum class Boundary : uint8_t { trap, clamp, zero };

struct SurfaceForm {
  uint32_t width;
  Boundary boundary;
  std::array<uint8_t, 3> unused;
};

// The inputs are the handle, the column in bytes, the row, and the slice or layer. The results are the address, whether
// to access it, what a load gives otherwise, and whether to go byte by byte: an array's rows are packed here, so an
// access that is wider than a texel may be aligned in its row and not in memory.
void locate(const Op* op, Warp& warp, const Texture& surface, LaneMask lanes) {
  const OpDetails& details = *op->details;
  const auto form = std::bit_cast<SurfaceForm>(op->immediate);
  const TextureLevel& level = surface.levels[0];
  const std::array<int64_t, 3> extent = {int64_t{level.width} * surface.format.size(), level.height, level.depth};
  BadTextureUse fault{
      .problem = BadTextureUse::Problem::outside_surface, .surface = true, .extent = extent, .width = form.width};
  LaneMask faulty = 0;
  for (const uint32_t lane : EachLane(lanes)) {
    std::array<int64_t, 3> asked{};
    std::array<int64_t, 3> at{};
    for (size_t i = 0; i < at.size(); ++i) {
      asked[i] = warp.input<int32_t>(details.input(1 + i))[lane];
      at[i] = std::max<int64_t>(std::min(asked[i], extent[i] - (i == 0 ? form.width : 1)), 0);
    }
    const bool inside = (at == asked || form.boundary == Boundary::clamp) && form.width <= extent[0];
    const bool traps = !inside && form.boundary == Boundary::trap;
    if (traps && faulty == 0) fault.coordinates = asked;
    faulty |= traps ? lane_bit(lane) : 0;
    const Address row = level.base + (at[2] * level.slice_pitch) + (at[1] * level.row_pitch);
    warp.write(details.operand(0), lane, {row + at[0]});
    warp.write(details.operand(3), lane, {row % form.width != 0 && at[0] % form.width == 0 ? 1U : 0U});
    warp.write(details.operand(1), lane, {inside ? 1U : 0U});
    warp.write(details.operand(2), lane, {0, traps ? UnsetBits::whole(poison) : UnsetBits{}});
  }
  if (faulty != 0) warp.block().launch().report({warp.threads(details.site, faulty), fault});
}

const Op* run_locate(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for_each_texture(op, warp, 0, true,
                   [&](const Texture& surface, LaneMask lanes) { locate(op, warp, surface, lanes); });
  return op + 1;
}

std::vector<Value> load_bytewise(Lowering& lowering, Value address, uint32_t size, uint32_t count) {
  std::vector<Value> values(count);
  for (uint32_t i = 0; i < count; ++i) {
    std::vector<Value> bytes(size);
    for (uint32_t at = 0; at < size; ++at)
      bytes[at] = lowering.load({address, (i * size) + at}, ptx::Space::global, Type::u8).front();
    values[i] = lowering.emit().join(bytes, std::vector(size, 1U));
  }
  return values;
}

void store_bytewise(Lowering& lowering, Value address, uint32_t size, const std::vector<Value>& values) {
  for (uint32_t at = 0; at < size * values.size(); ++at) {
    lowering.store({address, at}, ptx::Space::global, Type::u8,
                   {lowering.emit().extract(values[at / size], at % size, 1)});
  }
}

void lower_surface_access(Lowering& lowering) {
  static constexpr ir::Effect locate_effect{.run = run_locate};
  Modifiers& modifiers = lowering.modifiers();
  const bool stores = modifiers.opcode() == "sust";
  modifiers.take_one({"b"});
  modifiers.drop_cache_hints();
  const uint32_t count = modifiers.take_vector_size();
  const Type type = modifiers.take_type();
  const SurfaceForm form{count * ptx::size_of(type),
                         static_cast<Boundary>(modifiers.take_any({"trap", "clamp", "zero"}).value_or(0))};
  const TextureOperand place = read_texture_operand(lowering, lowering.operand(stores ? 0 : 1), Type::s32);
  const std::span<const ptx::Operand> registers = lowering.parts(stores ? 1 : 0);
  if (registers.size() != count || place.cube) throw NotModelledError();

  const auto [x, y, z] = place.coordinates;
  const std::vector<Value> found =
      lowering.effect(locate_effect, {true, false, ptx::size_of(type) == 8, false},
                      {place.handle, x, y, place.dimensions == 3 ? z : place.layer}, std::bit_cast<uint64_t>(form));
  if (stores) {
    std::vector<Value> values;
    for (const ptx::Operand& source : registers) values.push_back(lowering.read(source, type));
    lowering.when(found[1], [&] {
      lowering.when(found[3], [&] { store_bytewise(lowering, found[0], ptx::size_of(type), values); });
      lowering.when(lowering.emit().compute("not.pred", {found[3]}),
                    [&] { lowering.store({found[0]}, ptx::Space::global, type, values); });
    });
    return;
  }
  const auto load = [&] {
    return lowering.choose(
        found[3], [&] { return load_bytewise(lowering, found[0], ptx::size_of(type), count); },
        [&] { return lowering.load({found[0]}, ptx::Space::global, type, count); });
  };
  const std::vector<Value> values = lowering.choose(found[1], load, [&] { return std::vector(count, found[2]); });
  for (size_t i = 0; i < count; ++i) lowering.write(registers[i], values[i]);
}

// In the order of the words in `lower_query`.
uint32_t answer(const Texture& texture, uint32_t question, uint32_t level_number) {
  const TextureLevel& level = texture.levels[std::min<size_t>(level_number, texture.levels.size() - 1)];
  const uint32_t slices = level.depth / (texture.cubemap ? 6 : 1);
  return std::array{level.width, level.height, texture.layered ? 1 : slices, texture.layered ? slices : 0,
                    static_cast<uint32_t>(texture.levels.size())}[question];
}

template <bool Surface>
const Op* run_query(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for_each_texture(op, warp, 0, Surface, [&](const Texture& texture, LaneMask lanes) {
    for (const uint32_t lane : EachLane(lanes)) {
      warp.write(op->details->operand(0), lane,
                 {answer(texture, op->immediate, warp.input<uint32_t>(op->details->input(1))[lane])});
    }
  });
  return op + 1;
}

template <bool Surface>
void lower_query(Lowering& lowering) {
  static constexpr ir::Effect query{.run = run_query<Surface>};
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_one({"b32"});
  const size_t question = modifiers.take_one({"width", "height", "depth", "array_size", "num_mipmap_levels"});
  const Value level = modifiers.take("level") ? lowering.read(lowering.operand(2), Type::s32) : lowering.constant(0);
  const Value handle = lowering.pointer(lowering.operand(1), ptx::Space::generic).base;
  lowering.write(lowering.operand(0), lowering.effect(query, {false}, {handle, level}, question).front());
}

constexpr std::array rules = {Rule{"suld", lower_surface_access}, Rule{"sust", lower_surface_access},
                              Rule{"suq", lower_query<true>}, Rule{"txq", lower_query<false>}};

}  // namespace

std::span<const Rule> surface_rules() { return rules; }

}  // namespace warpgrind::cpu
