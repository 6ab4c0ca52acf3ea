// PTX ISA, "Texture Instructions": tex and tld4. An access has one width, and a texel's is known only from the handle,
// so a fetch is lowered once for each size of texel and picks among them when it runs.
#include <array>
#include <bit>
#include <cstring>

#include "cpu/machine/block.h"
#include "cpu/machine/control.h"
#include "cpu/machine/lane_access.h"
#include "cpu/ops/rules.h"
#include "cpu/ops/texture_operands.h"
#include "cpu/texture/blend.h"

namespace warpgrind::cpu {
namespace {

using ir::Value;
using ptx::Type;

// What the spelling says. It reaches the handler as a constant input.
struct FetchForm {
  uint8_t dimensions : 2;
  bool cube : 1;
  bool whole_coordinates : 1;
  uint8_t unused : 4;
  bool has_gradients;
  bool gathers;
  uint8_t gathered_channel;
};

// The op's inputs, after the unused base and index of an access. The last four have three parts each.
namespace input {
constexpr size_t form = 2;
constexpr size_t handle = 3;
constexpr size_t layer = 4;
constexpr size_t level = 5;
constexpr size_t coordinates = 6;
constexpr size_t dx = 9;
constexpr size_t dy = 12;
constexpr size_t offsets = 15;
}  // namespace input

class Fetcher {
 public:
  Fetcher(const Op* op, Warp& warp, const Texture& texture)
      : op_(op),
        details_(*op->details),
        warp_(warp),
        texture_(texture),
        form_(std::bit_cast<FetchForm>(read<uint32_t>(input::form, first_lane(warp.active)))),
        cached_(warp.block().cached_target(details_.memory.access)) {}

  // Empty where the fetch is modelled.
  std::string_view missing_feature() const {
    if (form_.cube && texture_.sampler.seamless_cubemap && texture_.sampler.linear_filter)
      return "filtering a seamless cube map";
    if (form_.has_gradients && texture_.sampler.max_anisotropy > 1) return "anisotropic texture filtering";
    if (form_.has_gradients && form_.cube && texture_.levels.size() > 1) return "fetching from a cube map by gradients";
    return {};
  }

  void fetch(uint32_t lane) {
    texture::find_taps(texture_, describe(lane), taps_);
    std::array<UnsetBits, 4> unset_channels{};
    for (uint32_t i = 0; i < taps_.count; ++i) {
      const texture::Tap& tap = taps_.list[i];
      if (tap.weight == 0 || tap.address <= texture::Tap::nothing || read_directly(tap.address, texels_[i])) continue;
      read_checked(lane, tap.address, texels_[i], unset_channels);
    }
    const texture::Channels channels = form_.gathers ? texture::gather(texture_, taps_, texels_, form_.gathered_channel)
                                                     : texture::blend(texture_, taps_, texels_);
    for (size_t i = 0; i < channels.size(); ++i) {
      warp_.result<uint32_t>(details_.slots[i])[lane] = channels[i];
      const UnsetBits unset = unset_channels[form_.gathers ? form_.gathered_channel : i];
      if (!unset) continue;
      const bool blended = taps_.count > 1 && !form_.gathers;
      warp_.set_unset_bits(details_.operand(i), lane_bit(lane),
                           UnsetBits::whole(blended ? computed_from(unset.origin, details_.site) : unset.origin));
    }
  }

 private:
  template <class Lane>
  Lane read(size_t index, uint32_t lane) const {
    return warp_.input<Lane>(details_.input(index))[lane];
  }

  std::array<float, 3> read_vector(size_t first, uint32_t lane) const {
    return {read<float>(first, lane), read<float>(first + 1, lane), read<float>(first + 2, lane)};
  }

  texture::Fetch describe(uint32_t lane) const {
    texture::Fetch fetch{form_.dimensions, form_.cube, form_.gathers, form_.whole_coordinates};
    for (size_t i = 0; i < form_.dimensions; ++i) {
      const size_t at = input::coordinates + i;
      fetch.coordinates[i] =
          form_.whole_coordinates ? static_cast<double>(read<int32_t>(at, lane)) : read<float>(at, lane);
      fetch.offsets[i] = read<int32_t>(input::offsets + i, lane);
    }
    fetch.layer = read<uint32_t>(input::layer, lane);
    fetch.level = form_.has_gradients ? texture::level_from_gradients(texture_, read_vector(input::dx, lane),
                                                                      read_vector(input::dy, lane))
                                      : read<float>(input::level, lane);
    return fetch;
  }

  // The common case: defined bytes of a live allocation that this launch cannot write.
  bool read_directly(Address address, texture::TexelBytes& bytes) {
    const bool hit = cached_.owner == &details_ && address - cached_.base <= cached_.limit;
    if (!hit && !aim(cached_, warp_, details_, address)) return false;
    const uint32_t size = details_.memory.access.width;
    const uint64_t offset = cached_.base_offset + (address - cached_.base);
    if (cached_.watched || cached_.allocation == nullptr || cached_.allocation->freed.load(std::memory_order_relaxed))
      return false;
    if (!cached_.definedness->is_defined({offset, offset + size})) return false;
    if (cached_.footprint != nullptr) cached_.note_touched(offset, size);
    std::memcpy(bytes.data(), cached_.data + (address - cached_.base), size);
    return true;
  }

  void read_checked(uint32_t lane, Address address, texture::TexelBytes& bytes, std::array<UnsetBits, 4>& unset) {
    LaneAccess access(op_, warp_, lane, address);
    const uint32_t size = details_.memory.access.value_width;
    for (uint32_t i = 0; i < details_.memory.value_count(); ++i) {
      const Datum datum = access.read(lane, i);
      std::memcpy(&bytes[size_t{i} * size], &datum.value, size);
      for (uint32_t byte = 0; byte < size; ++byte) {
        if (((datum.unset.bits >> (8 * byte)) & 0xff) != 0)
          unset[((i * size) + byte) / texture_.format.channel_bytes] |= datum.unset;
      }
    }
  }

  const Op* op_;
  const OpDetails& details_;
  Warp& warp_;
  const Texture& texture_;
  FetchForm form_;
  CachedTarget& cached_;
  texture::Taps taps_;
  texture::Texels texels_{};
};

const Op* run_fetch(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for (size_t i = 0; i < op->details->result_count; ++i) warp.define(op->details->slots[i], warp.active);
  std::string_view missing;
  for_each_texture(op, warp, input::handle, false, [&](const Texture& texture, LaneMask lanes) {
    Fetcher fetcher(op, warp, texture);
    if (missing.empty()) missing = fetcher.missing_feature();
    for (const uint32_t lane : EachLane(lanes)) fetcher.fetch(lane);
  });
  return missing.empty() ? op + 1
                         : end_launch(op, warp, NotModelled{std::string(missing)}, LaunchResult::Ending::unsupported);
}

// A bad handle gives 0, and is left for the fetch to report.
const Op* run_texel_size(const Op* op, Registers& registers) {
  const auto* handles = registers.input<TextureHandle>(op->slots[1]);
  TextureHandle known = 0;
  uint32_t size = 0;
  for (const uint32_t lane : EachLane(registers.active)) {
    if (handles[lane] != known) {
      known = handles[lane];
      const TextureObject* object = Warp::of(registers).block().launch().textures.find(known);
      size = object != nullptr ? object->texture.format.size() : 0;
    }
    registers.result<uint32_t>(op->slots[0])[lane] = size;
  }
  Warp::of(registers).define(op->slots[0], registers.active);
  return op + 1;
}

struct TexelType {
  Type type;
  uint32_t count = 1;
};

std::vector<Value> fetch_by_size(Lowering& lowering, Value size, const std::vector<Value>& inputs,
                                 std::span<const TexelType> candidates) {
  static constexpr ir::Effect fetch{.run = run_fetch, .accesses_memory = true};
  const MemoryForm form =
      memory_form(AccessSite::Action::read, ptx::Space::global, candidates[0].type, candidates[0].count);
  const auto fetch_this = [&] {
    return lowering.access({.opcode = ir::Opcode::effect, .inputs = inputs, .effect = &fetch, .memory = form},
                           {lowering.constant(0, true)}, 4);
  };
  if (candidates.size() == 1) return fetch_this();
  return lowering.choose(lowering.emit().compute("setp.eq.u32", {size, lowering.constant(form.access.width)}),
                         fetch_this, [&] { return fetch_by_size(lowering, size, inputs, candidates.subspan(1)); });
}

// Reads the operands after the coordinates, and fetches.
std::vector<Value> add_fetch(Lowering& lowering, FetchForm form, const TextureOperand& place, bool has_level) {
  static constexpr ir::Effect texel_size{.run = run_texel_size};
  static constexpr std::array<TexelType, 5> texel_types = {
      {{Type::b32}, {Type::b32, 4}, {Type::u8}, {Type::b32, 2}, {Type::u16}}};
  size_t next = 2;
  std::vector<Value> inputs = {lowering.constant(std::bit_cast<uint32_t>(form)), place.handle, place.layer,
                               has_level ? lowering.read(lowering.operand(next++), Type::f32) : lowering.constant(0)};
  inputs.insert(inputs.end(), place.coordinates.begin(), place.coordinates.end());
  const auto add_vector = [&](bool present, Type type) {
    const auto parts = present ? lowering.parts(next++) : std::span<const ptx::Operand>();
    for (size_t i = 0; i < 3; ++i)
      inputs.push_back(i < std::min<size_t>(parts.size(), place.dimensions) ? lowering.read(parts[i], type)
                                                                            : lowering.constant(0));
  };
  add_vector(form.has_gradients, Type::f32);
  add_vector(form.has_gradients, Type::f32);
  add_vector(next < lowering.operand_count() && lowering.operand(next).kind == ptx::Operand::Kind::list, Type::s32);
  // What is left is a value for a depth comparison, which CUDA C++ never asks for.
  if (next != lowering.operand_count()) throw NotModelledError();
  return fetch_by_size(lowering, lowering.effect(texel_size, {false}, {place.handle}).front(), inputs, texel_types);
}

void lower_fetch(Lowering& lowering) {
  Modifiers& modifiers = lowering.modifiers();
  FetchForm form{.gathers = modifiers.opcode() == "tld4"};
  if (form.gathers) form.gathered_channel = modifiers.take_one({"r", "g", "b", "a"});
  modifiers.take("base");
  const bool has_level = modifiers.take("level");
  form.has_gradients = modifiers.take("grad");
  if (modifiers.take_vector_size() != 4 || ptx::size_of(modifiers.take_type()) != 4) throw NotModelledError();
  const Type coordinate_type = modifiers.take_type();
  const TextureOperand place = read_texture_operand(lowering, lowering.operand(1), coordinate_type);
  form.dimensions = place.dimensions;
  form.cube = place.cube;
  form.whole_coordinates = coordinate_type != Type::f32;

  // `d|p`: the predicate says that the texels are resident, as they always are.
  const bool has_predicate = lowering.operand(0).kind == ptx::Operand::Kind::pair;
  const std::vector<ptx::Operand>& results = (has_predicate ? lowering.parts(0)[0] : lowering.operand(0)).parts;
  const std::vector<Value> channels = add_fetch(lowering, form, place, has_level);
  if (results.size() != channels.size()) throw NotModelledError();
  for (size_t i = 0; i < results.size(); ++i) lowering.write(results[i], channels[i]);
  if (has_predicate) lowering.write(lowering.parts(0)[1], lowering.constant(1));
}

constexpr std::array rules = {Rule{"tex", lower_fetch}, Rule{"tld4", lower_fetch}};

}  // namespace

std::span<const Rule> texture_rules() { return rules; }

}  // namespace warpgrind::cpu
