// PTX ISA, "Parallel Synchronization and Communication Instructions: mbarrier".
#include <array>

#include "cpu/machine/block.h"
#include "cpu/machine/lane_access.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;

// The object's eight bytes, and the token that an arrival returns:  1 bit: phase | 31: expected | 32: pending
struct State {
  bool phase = false;
  uint32_t expected = 0;
  uint32_t pending = 0;

  static State of(uint64_t bits) {
    return {bits >> 63 != 0, static_cast<uint32_t>(bits << 1 >> 33), static_cast<uint32_t>(bits)};
  }
  uint64_t bits() const { return uint64_t{phase} << 63 | uint64_t{expected} << 32 | pending; }
};

// One lane's turn at its barrier. `operand` is the op's only data input.
struct Turn {
  Warp& warp;
  uint32_t lane;
  Address barrier;
  uint64_t operand;
  State state;

  uint64_t arrive(uint32_t count) {
    const uint64_t token = state.bits();
    BlockObserver* const observer = warp.block().observer();
    if (observer != nullptr) observer->on_arrive(barrier, warp.index(), lane_bit(lane));
    state.pending -= count;
    if (state.pending == 0) {
      state = {!state.phase, state.expected, state.expected};
      if (observer != nullptr) observer->on_phase_complete(barrier);
      warp.block().handed_copies().on_phase_complete(barrier);
    }
    return token;
  }

  uint64_t has_passed(bool phase) const {
    if (state.phase == phase) return 0;
    warp.block().handed_copies().on_wait_passed(barrier, warp);
    if (BlockObserver* observer = warp.block().observer()) observer->on_pass(barrier, warp.index(), lane_bit(lane));
    return 1;
  }
};

template <auto step>
const Op* run_step(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  LaneAccess access(op, warp);
  for (const uint32_t lane : EachLane(warp.active)) {
    const Datum old = access.read(lane);
    Turn turn{warp, lane, access.address(lane), warp.read(op->details->operand(3), lane).value, State::of(old.value)};
    const uint64_t result = step(turn);
    const UnsetBits unset = old.unset ? UnsetBits::whole(old.unset.origin) : UnsetBits{};
    if (turn.state.bits() != old.value) access.write(lane, 0, {turn.state.bits(), unset});
    warp.write(op->details->operand(0), lane, {result, unset});
  }
  return op + 1;
}

template <auto step, bool polls = false>
constexpr ir::Effect effect_of{.run = run_step<step>, .accesses_memory = true, .polls = polls, .partial_barrier = true};

constexpr auto arrive = [](Turn& turn) { return turn.arrive(turn.operand); };
constexpr auto arrive_with_copies = [](Turn& turn) {
  turn.warp.block().handed_copies().hand_to(turn.barrier, turn.warp, turn.lane);
  return turn.arrive(turn.operand);
};
constexpr auto arrive_and_drop = [](Turn& turn) {
  turn.state.expected -= turn.operand;
  return turn.arrive(turn.operand);
};
constexpr auto test_token = [](Turn& turn) { return turn.has_passed(State::of(turn.operand).phase); };
constexpr auto test_parity = [](Turn& turn) { return turn.has_passed(turn.operand % 2 != 0); };

ir::Value apply(Lowering& lowering, const ir::Effect& effect, size_t address_operand, ir::Value operand) {
  const ptx::Space space = lowering.modifiers().take_space();
  const auto action = effect.polls ? AccessSite::Action::read : AccessSite::Action::update;
  ir::Instruction step{.opcode = ir::Opcode::effect,
                       .inputs = {operand},
                       .effect = &effect,
                       .memory = memory_form(action, space, Type::b64)};
  step.memory.access.atomic = true;
  step.memory.access.scope = Scope::block;
  return lowering.access(std::move(step), lowering.pointer(lowering.operand(address_operand), space), 1).front();
}

void lower_init(Lowering& lowering) {
  const ptx::Space space = lowering.modifiers().take_space();
  const ir::Value count = lowering.read(lowering.operand(1), Type::u32);
  lowering.store(lowering.pointer(lowering.operand(0), space), space, Type::b64,
                 {lowering.emit().join({count, count}, {4, 4})});
}

void lower_mbarrier(Lowering& lowering) {
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_type();
  modifiers.take_any({"release", "acquire", "relaxed"});
  modifiers.take_scope();
  if (modifiers.take("init")) return lower_init(lowering);
  if (modifiers.take("inval")) return static_cast<void>(modifiers.take_space());
  if (modifiers.take("pending_count"))
    return lowering.write(lowering.operand(0), lowering.read(lowering.operand(1), Type::u32));
  if (modifiers.take("test_wait")) {
    const bool by_parity = modifiers.take("parity");
    const ir::Value phase = lowering.read(lowering.operand(2), by_parity ? Type::u32 : Type::b64);
    return lowering.write(
        lowering.operand(0),
        apply(lowering, by_parity ? effect_of<test_parity, true> : effect_of<test_token, true>, 1, phase));
  }
  const bool drops = modifiers.take_one({"arrive", "arrive_drop"}) == 1;
  modifiers.take("noComplete");
  const ir::Value count =
      lowering.operand_count() > 2 ? lowering.read(lowering.operand(2), Type::u32) : lowering.constant(1);
  lowering.write(lowering.operand(0),
                 apply(lowering, drops ? effect_of<arrive_and_drop> : effect_of<arrive>, 1, count));
}

constexpr std::array rules = {Rule{"mbarrier", lower_mbarrier}};

}  // namespace

std::span<const Rule> mbarrier_rules() { return rules; }

// Without `.noinc` the pending count is raised first, so the arrival counts for nothing but still orders the copies.
void arrive_for_copies(Lowering& lowering) {
  lowering.modifiers().take_type();
  apply(lowering, effect_of<arrive_with_copies>, 0, lowering.constant(lowering.modifiers().take("noinc") ? 1 : 0));
}

}  // namespace warpgrind::cpu
