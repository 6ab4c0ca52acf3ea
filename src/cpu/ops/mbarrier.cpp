// PTX ISA, "Parallel Synchronization and Communication Instructions: mbarrier".
#include <array>

#include "cpu/machine/block.h"
#include "cpu/machine/lane_access.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;

// The op's data inputs are a count, a phase or a token, and then whether it is relaxed.
struct Turn {
  Mbarrier& barrier;
  LaneMask lanes;  // Several only for a test.
  uint64_t operand;
  bool is_relaxed;

  uint64_t arrive(uint32_t count) const { return barrier.arrive(first_lane(lanes), count, is_relaxed); }
  uint64_t test(bool phase) const { return barrier.has_passed(lanes, phase, is_relaxed) ? 1 : 0; }
};

template <auto step, bool only_tests>
const Op* run_step(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const OpDetails& details = *op->details;
  const LaneAccess access(op, warp);
  const auto operand_of = [&](uint32_t lane) { return warp.read(details.operand(3), lane).value; };
  for (LaneMask left = warp.active; left != 0;) {
    const uint32_t lane = first_lane(left);
    LaneMask alike = lane_bit(lane);
    for (const uint32_t other : EachLane(only_tests ? left & access.valid() : 0))
      alike |=
          access.address(other) == access.address(lane) && operand_of(other) == operand_of(lane) ? lane_bit(other) : 0;
    left &= ~alike;
    // A wait that cannot be carried out lets its thread go on.
    Datum result{1, UnsetBits::whole(poison)};
    if (has_lane(access.valid(), lane) && access.target(lane).is_shared()) {
      Mbarrier barrier(warp, access.target(lane), access.address(lane), details.site);
      result = {step(Turn{barrier, alike, operand_of(lane), warp.read(details.operand(4), lane).value != 0}),
                barrier.unset()};
    } else if (has_lane(access.valid(), lane)) {
      warp.block().launch().report(
          {warp.threads(details.site, alike),
           BadOperand{.problem = BadOperand::Problem::not_shared, .object = access.target(lane).object}});
    }
    for (const uint32_t each : EachLane(alike)) warp.write(details.operand(0), each, result);
  }
  return op + 1;
}

template <auto step, bool polls = false>
constexpr ir::Effect effect_of{
    .run = run_step<step, polls>, .accesses_memory = true, .polls = polls, .partial_barrier = true};

constexpr auto arrive = [](Turn turn) { return turn.arrive(turn.operand); };
constexpr auto arrive_with_copies = [](Turn turn) {
  return turn.barrier.take_copies(first_lane(turn.lanes)), turn.arrive(turn.operand);
};
constexpr auto arrive_and_drop = [](Turn turn) { return turn.barrier.drop(turn.operand), turn.arrive(turn.operand); };
constexpr auto expect = [](Turn turn) { return turn.barrier.expect_bytes(turn.operand), uint64_t{0}; };
constexpr auto complete = [](Turn turn) { return turn.barrier.complete_bytes(turn.operand), uint64_t{0}; };
constexpr auto expect_and_arrive = [](Turn turn) { return expect(turn), turn.arrive(1); };
constexpr auto expect_and_drop = [](Turn turn) { return turn.barrier.drop(1), expect_and_arrive(turn); };
constexpr auto test_token = [](Turn turn) { return turn.test(std::bit_cast<MbarrierState>(turn.operand).phase != 0); };
constexpr auto test_parity = [](Turn turn) { return turn.test(turn.operand % 2 != 0); };

ir::Value apply(Lowering& lowering, const ir::Effect& effect, size_t address_operand, ir::Value operand) {
  Modifiers& modifiers = lowering.modifiers();
  const ptx::Space space = modifiers.take_space();
  const bool is_relaxed = modifiers.take_any({"relaxed", "release", "acquire"}) == 0;
  const auto action = effect.polls ? AccessSite::Action::read : AccessSite::Action::update;
  ir::Instruction step{.opcode = ir::Opcode::effect,
                       .inputs = {operand, lowering.constant(is_relaxed ? 1 : 0)},
                       .effect = &effect,
                       .memory = mbarrier_form(action, space)};
  return lowering.access(std::move(step), lowering.pointer(lowering.operand(address_operand), space), 1).front();
}

void lower_init(Lowering& lowering) {
  const ptx::Space space = lowering.modifiers().take_space();
  const ir::Value count = lowering.read(lowering.operand(1), Type::u32);
  const ir::Value both_counts = lowering.constant((1U << MbarrierState::count_bits) + 1);
  lowering.store(lowering.pointer(lowering.operand(0), space), space, Type::b64,
                 {lowering.emit().compute("mul.wide.u32", {count, both_counts})});
}

void lower_arrive(Lowering& lowering) {
  static constexpr std::array effects = {&effect_of<arrive>, &effect_of<arrive_and_drop>, &effect_of<expect_and_arrive>,
                                         &effect_of<expect_and_drop>};
  Modifiers& modifiers = lowering.modifiers();
  const size_t which = modifiers.take_one({"arrive", "arrive_drop"}) + (modifiers.take("expect_tx") ? 2 : 0);
  modifiers.take("noComplete");
  const ir::Value count =
      lowering.operand_count() > 2 ? lowering.read(lowering.operand(2), Type::u32) : lowering.constant(1);
  lowering.write(lowering.operand(0), apply(lowering, *effects[which], 1, count));
}

void lower_mbarrier(Lowering& lowering) {
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_type();
  modifiers.take_scope();
  if (modifiers.take("init")) return lower_init(lowering);
  if (modifiers.take("inval")) return static_cast<void>(modifiers.take_space());
  if (modifiers.take("pending_count")) {
    const ir::Value mask = lowering.constant((1U << MbarrierState::count_bits) - 1);
    return lowering.write(lowering.operand(0),
                          lowering.emit().compute("and.b32", {lowering.read(lowering.operand(1), Type::u32), mask}));
  }
  if (modifiers.take_any({"test_wait", "try_wait"})) {
    const bool by_parity = modifiers.take("parity");
    const ir::Value phase = lowering.read(lowering.operand(2), by_parity ? Type::u32 : Type::b64);
    return lowering.write(
        lowering.operand(0),
        apply(lowering, by_parity ? effect_of<test_parity, true> : effect_of<test_token, true>, 1, phase));
  }
  if (lowering.operand(0).kind != ptx::Operand::Kind::address) return lower_arrive(lowering);
  const bool expects = modifiers.take_one({"expect_tx", "complete_tx"}) == 0;
  apply(lowering, expects ? effect_of<expect> : effect_of<complete>, 0, lowering.read(lowering.operand(1), Type::u32));
}

constexpr std::array rules = {Rule{"mbarrier", lower_mbarrier}};

}  // namespace

std::span<const Rule> mbarrier_rules() { return rules; }

MemoryForm mbarrier_form(AccessSite::Action action, ptx::Space space) {
  MemoryForm form = memory_form(action, space, Type::b64);
  form.access.atomic = form.access.is_mbarrier = true;
  form.access.scope = Scope::device;
  return form;
}

// Without `.noinc` the pending count is raised first, so the arrival counts for nothing but still orders the copies.
void arrive_for_copies(Lowering& lowering) {
  lowering.modifiers().take_type();
  apply(lowering, effect_of<arrive_with_copies>, 0, lowering.constant(lowering.modifiers().take("noinc") ? 1 : 0));
}

}  // namespace warpgrind::cpu
