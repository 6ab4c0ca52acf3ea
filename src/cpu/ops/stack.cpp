// PTX ISA, "Stack Manipulation Instructions".
#include <array>

#include "cpu/machine/block.h"
#include "cpu/machine/control.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;

const Op* run_alloca(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const RegisterRef result = op->details->operand(0);
  const LaneMask spoiled = warp.check_defined(op, op->slots[1], UndefinedUse::Use::address);
  for (const uint32_t lane : EachLane(spoiled)) warp.write(result, lane, {0, UnsetBits::whole(poison)});
  const auto* sizes = warp.input<uint64_t>(op->slots[1]);
  for (LaneMask left = warp.active & ~spoiled; left != 0;) {
    const uint64_t size = sizes[first_lane(left)];
    const LaneMask active = warp.active;
    LaneMask lanes = 0;
    for (const uint32_t lane : EachLane(left)) {
      if (sizes[lane] != size) continue;
      lanes |= lane_bit(lane);
      const uint64_t held = warp.dynamic_stack().bytes_held_by(lane);
      warp.active = lane_bit(lane);
      if (!may_grow_stack(op, warp, held, std::max(size, held + size), {.allocated_bytes = size})) return suspended;
      warp.active = active;
    }
    const Address address = warp.allocate_local(warp.full_site(op->details->site), size, lanes);
    for (const uint32_t lane : EachLane(lanes)) warp.write(result, lane, {address, {}});
    left &= ~lanes;
  }
  return op + 1;
}

const Op* run_stack_save(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for (const uint32_t lane : EachLane(warp.active))
    warp.write(op->details->operand(0), lane, {warp.dynamic_stack().mark(), {}});
  return op + 1;
}

const Op* run_stack_restore(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for (const uint32_t lane : EachLane(warp.active))
    warp.dynamic_stack().release(lane_bit(lane), warp.input<uint64_t>(op->slots[0])[lane]);
  return op + 1;
}

constexpr ir::Effect allocate{.run = run_alloca};
constexpr ir::Effect save{.run = run_stack_save};
constexpr ir::Effect restore{.run = run_stack_restore};

void take_address_type(Lowering& lowering) {
  if (lowering.modifiers().take_type() != Type::u64) throw NotModelledError();
}

// Every local object is aligned more strictly than `alloca` can ask.
constexpr std::array rules = {
    Rule{"alloca",
         [](Lowering& lowering) {
           take_address_type(lowering);
           const ir::Value size = lowering.read(lowering.operand(1), Type::u64);
           lowering.write(lowering.operand(0), lowering.effect(allocate, {true}, {size})[0]);
         }},
    Rule{"stacksave",
         [](Lowering& lowering) {
           take_address_type(lowering);
           lowering.write(lowering.operand(0), mark_stack(lowering));
         }},
    Rule{"stackrestore",
         [](Lowering& lowering) {
           take_address_type(lowering);
           restore_stack(lowering, lowering.read(lowering.operand(0), Type::u64));
         }},
};

}  // namespace

std::span<const Rule> stack_rules() { return rules; }

ir::Value mark_stack(Lowering& lowering) { return lowering.effect(save, {true}, {})[0]; }

void restore_stack(Lowering& lowering, ir::Value mark) { lowering.effect(restore, {}, {mark}); }

}  // namespace warpgrind::cpu
