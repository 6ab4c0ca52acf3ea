// PTX ISA, "Parallel Synchronization and Communication Instructions": bar, barrier, membar, fence; and what has to do
// with time.
#include <array>
#include <chrono>

#include "cpu/machine/block.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using Action = BarrierForm::Action;

const Op* run_barrier(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  return warp.block().barriers().arrive(op, warp);
}

Action take_action(Modifiers& modifiers) {
  if (!modifiers.take("red")) return modifiers.take_one({"sync", "arrive"}) == 0 ? Action::sync : Action::arrive;
  modifiers.take_type();
  return std::array{Action::count_true, Action::all_true, Action::any_true}[modifiers.take_one({"popc", "and", "or"})];
}

void lower_barrier(Lowering& lowering) {
  static constexpr ir::Effect of_block{.run = run_barrier, .is_barrier = true};
  static constexpr ir::Effect of_some{.run = run_barrier, .partial_barrier = true, .is_barrier = true};
  Modifiers& modifiers = lowering.modifiers();
  if (modifiers.take("warp") && modifiers.take("sync")) {
    return synchronize_warp(lowering, lowering.read(lowering.operand(0), ptx::Type::b32));
  }
  if (modifiers.take("cluster")) return lower_cluster_barrier(lowering);
  modifiers.take("cta");
  const BarrierForm form{take_action(modifiers), modifiers.take("aligned") || modifiers.opcode() == "bar"};
  const size_t votes = form.action != Action::sync && form.action != Action::arrive ? 1 : 0;
  const bool counted = lowering.operand_count() > 1 + 2 * votes;
  std::vector inputs{lowering.read(lowering.operand(votes), ptx::Type::u32),
                     counted ? lowering.read(lowering.operand(votes + 1), ptx::Type::u32) : lowering.constant(0),
                     lowering.constant(0)};
  const ir::Effect& effect = counted ? of_some : of_block;
  if (votes == 0) {
    lowering.effect(effect, {}, inputs, form.packed());
    return;
  }
  inputs.push_back(lowering.read(lowering.operand(lowering.operand_count() - 1), ptx::Type::pred));
  lowering.write(lowering.operand(0), lowering.effect(effect, {false}, inputs, form.packed()).front());
}

const Op* run_fence(const Op* op, Registers& registers) {
  const Warp& warp = Warp::of(registers);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (BlockObserver* observer = warp.block().observer())
    observer->on_fence(warp.index(), warp.active, static_cast<Scope>(op->immediate));
  return op + 1;
}

const Op* run_proxy_fence(const Op* op, Registers& registers) {
  const Warp& warp = Warp::of(registers);
  if (BlockObserver* observer = warp.block().observer()) observer->on_proxy_fence(warp.index(), warp.active);
  return op + 1;
}

const Op* run_dependency_wait(const Op* op, Registers& registers) {
  if (BlockObserver* observer = Warp::of(registers).block().observer()) observer->on_dependency_wait();
  return op + 1;
}

void lower_dependency_control(Lowering& lowering) {
  static constexpr ir::Effect wait{.run = run_dependency_wait};
  if (lowering.modifiers().take_one({"wait", "launch_dependents"}) == 0) lowering.effect(wait, {}, {});
}

// A fence that is limited to a space or to mbarriers counts as one for all memory.
void lower_fence(Lowering& lowering) {
  static constexpr ir::Effect fence{.run = run_fence, .orders_memory = true};
  static constexpr ir::Effect proxy_fence{.run = run_proxy_fence, .orders_memory = true};
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_any({"sc", "acq_rel", "acquire", "release"});
  modifiers.take_any({"mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  if (modifiers.take("proxy")) {
    // There is one view of each address here, and of each tensor map.
    if (modifiers.take_any({"alias", "tensormap::generic"})) return static_cast<void>(modifiers.take_scope());
    modifiers.take_one({"async", "async::generic"});
    modifiers.take_space();
    modifiers.take_scope();
    lowering.effect(proxy_fence, {}, {});
    return;
  }
  lowering.effect(fence, {}, {}, static_cast<uint64_t>(modifiers.take_scope().value_or(Scope::device)));
}

// The presented device ticks once a nanosecond.
template <uint32_t shift>
const Op* run_clock(const Op* op, Registers& lanes) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  for (const uint32_t lane : EachLane(lanes.active)) lanes.result<uint64_t>(op->slots[0])[lane] = now.count() >> shift;
  Warp::of(lanes).define(op->slots[0], lanes.active);
  if (op->immediate != 0) Warp::of(lanes).note_clock_read();
  return op + 1;
}

// A sleep may last anything from nothing to twice what was asked. It does show that its loop is waiting.
void lower_sleep(Lowering& lowering) {
  static constexpr ir::Effect sleep{.run = [](const Op* op, Registers&) { return op + 1; }, .polls = true};
  lowering.modifiers().take_type();
  lowering.effect(sleep, {}, {});
}

constexpr std::array rules = {
    Rule{"bar", lower_barrier}, Rule{"barrier", lower_barrier}, Rule{"membar", lower_fence},
    Rule{"fence", lower_fence}, Rule{"nanosleep", lower_sleep}, Rule{"griddepcontrol", lower_dependency_control},
};

}  // namespace

const ir::Effect note_barriers_behind{.run = [](const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  warp.block().barriers().note_passers(op, warp);
  return op + 1;
}};

const ir::Effect* find_clock(std::string_view name) {
  static constexpr ir::Effect whole{.run = run_clock<0>, .polls = true, .reads_clock = true};
  static constexpr ir::Effect high_half{.run = run_clock<32>, .polls = true, .reads_clock = true};
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer" || name == "%globaltimer_lo") return &whole;
  return name == "%clock_hi" || name == "%globaltimer_hi" ? &high_half : nullptr;
}

std::span<const Rule> synchronization_rules() { return rules; }

}  // namespace warpgrind::cpu
