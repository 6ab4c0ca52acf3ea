// Schedules the threads of one warp.
//
// Model. When the threads of a warp take different branches, they are split into groups, and one group runs at a time.
// The group that is deepest in its calls and earliest in the code goes first, so groups meet again where their paths
// join. A group that has looped many times is paused so that the others can run. If it comes back to the same
// instruction with the same values in the registers that steer its loop, and no memory has changed, it must be waiting
// for another thread. When every group of a launch waits, the launch has stalled (`execution.h`).
//
// Source. CUDA Programming Guide, "Independent Thread Scheduling". Running the lowest address first is the
// reconvergence of thread frontiers (Diamos and others, MICRO 2011).
//
// What it can miss. This is one of many schedules that a GPU may choose. A result that depends on which threads happen
// to run together, as that of `__activemask()` does, may differ there. An endless loop that keeps changing memory or
// its counter is not a wait, and ends only by `--timeout`.
//
// Invariant: each live lane is either `active` in the running group or in exactly one of `groups_`.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cpu/machine/copies.h"
#include "cpu/machine/dynamic_stack.h"
#include "cpu/machine/local_memory.h"
#include "cpu/machine/register_shadow.h"
#include "cpu/machine/waits.h"
#include "cpu/program/program.h"

namespace warpgrind::cpu {

class Block;

// What a handler returns once it has parked or ended the active lanes. It compares above every op.
inline const Op* const suspended = reinterpret_cast<const Op*>(~uintptr_t{0});  // NOLINT(performance-no-int-to-ptr)

// One call of a routine by some lanes of a warp.
struct Activation {
  explicit Activation(const Routine& code) : routine(code), registers(code.frame_bytes), locals(code.local_words) {}

  const Routine& routine;
  Pages registers;
  RegisterShadow shadow;
  LocalMemory locals;
  uint32_t first_object = 0;  // The number, in the warp, of its first local.
  Activation* caller = nullptr;
  const Op* call = nullptr;
  uint32_t depth = 0;
  uint64_t stack_bytes = 0;
  LaneMask lanes = 0;  // Those that have not returned.
};

struct Group {
  enum class State : uint8_t { ready, yielded, at_barrier, at_collective };

  const Op* op = nullptr;  // The next op, or the one at which it waits.
  Activation* activation = nullptr;
  LaneMask lanes = 0;
  State state = State::ready;
  uint32_t barrier = 0;
  const Site* loop = nullptr;  // Where it yielded.
  Deadlock::Waiters::Reason reason = Deadlock::Waiters::Reason::spinning;
  Address mbarrier = 0;  // The one that its last test found incomplete.
};

class Warp : public Registers {
 public:
  struct LocalObject {
    LocalMemory* memory = nullptr;
    const LocalVariable* variable = nullptr;
  };

  Warp(Block& block, uint32_t index, LaneMask launched);
  static Warp& of(Registers& registers) { return static_cast<Warp&>(registers); }

  Block& block() const { return block_; }
  uint32_t index() const { return index_; }
  LaneMask live() const { return live_; }
  LaneMask launched() const { return launched_; }

  // For a new block: `reset` makes its registers ready, and `start` sends its threads to the first op.
  void reset();
  void start();
  // Runs some lanes through a stretch of a script. False where they did not come to its end.
  bool play(const Op* op, const Op* end, LaneMask lanes, LaneMask live) {
    active = lanes;
    live_ = live;
    stop_ = end;
    do {
      op = step(op);
    } while (op < stop_);
    return (op == end && groups_.empty() && unset_branches_.empty()) || play_on(op, end);
  }
  // Runs until no group is ready. False where none was.
  bool run();
  std::vector<Group>& groups() { return groups_; }
  const std::vector<Group>& groups() const { return groups_; }
  // Points `frame` and the shadow at a group's registers.
  void enter(Activation& activation);
  Activation& activation() const { return *activation_; }

  // Control. Each gives what the handler should return.
  const Op* diverge(const Op* taken, LaneMask takers, const Op* otherwise);
  const Op* park(const Op* op, Group::State state, uint32_t barrier = 0);
  const Op* loop_back(const Op* op, const Op* header, int32_t cost) {
    bytes_of_looped_ops_ += (op - header) * sizeof(Op);
    return (budget_ -= cost) >= 0 ? header : consider_yielding(op, header);
  }
  // The op runs again once others have had their turn.
  const Op* retry_later(const Op* op, Deadlock::Waiters::Reason reason);
  // More tests are in vain until others have run, so the loop gives way at its end.
  void note_failed_wait(Address mbarrier) {
    budget_ = 0;
    awaited_ = mbarrier;
  }
  const Op* exit();
  // Parks `lanes` at the start of a new activation, whose arguments are left to the caller.
  Activation& call(const Op* op, const Routine& routine, LaneMask lanes);
  const Op* return_to_caller();

  // Says where it is, if a time limit asks. For wherever a group may stay long.
  void answer_position_request(const Op* op) const;
  // Whether its last turn in a loop changed nothing and came back to a state that it had been in.
  bool is_idle() const { return idle_; }
  // For a reading of the clock that can decide how a loop goes on.
  void note_clock_read() { read_clock_ = true; }

  const LocalObject* local_object(Address address) const;
  DynamicStack& dynamic_stack() { return dynamic_stack_; }
  Address allocate_local(const Site* site, uint32_t size, LaneMask lanes);
  uint64_t& heap_credit() { return heap_credit_; }
  std::vector<PendingCopy>& pending_copies() { return pending_copies_; }

  Waits& waits() { return waits_; }

  bool has_undefined() const { return undefined_registers_ != 0; }
  LaneMask undefined_lanes(Slot slot) const { return has_undefined() ? activation_->shadow.undefined_lanes(slot) : 0; }
  // The active lanes in which some input of `op` is partly undefined.
  LaneMask undefined_inputs(const Op* op) const { return has_undefined() ? find_undefined_inputs(op, 0) : 0; }
  // The same for what an access stores.
  LaneMask undefined_data(const Op* op) const { return has_undefined() ? find_undefined_inputs(op, 2) : 0; }
  UnsetBits unset_bits(Slot slot, uint32_t lane) const { return activation_->shadow.unset_bits(slot, lane); }
  void define(Slot slot, LaneMask lanes) {
    if (has_undefined()) undefined_registers_ += activation_->shadow.define(slot, lanes);
  }
  void set_unset_bits(RegisterRef target, LaneMask lanes, UnsetBits unset);
  Datum read(RegisterRef source, uint32_t lane) const;
  void write(RegisterRef target, uint32_t lane, Datum datum);
  // Reports the active lanes in which `slot` is undefined, and gives them.
  LaneMask check_defined(const Op* op, Slot slot, UndefinedUse::Use use);
  // The same for the condition of a branch that only chooses values: spoils these, once the lanes have them.
  void check_choice(const Op* op, Slot condition);

  // `site` with the calls that were not inlined.
  const Site* full_site(const Site* site) const { return full_site(site, *activation_); }
  const Site* full_site(const Site* site, const Activation& activation) const;
  Threads threads(const Site* site, LaneMask lanes) const;

 private:
  // Lanes that are within a choice which an undefined value made.
  struct UnsetBranch {
    const Op* branch = nullptr;
    const Activation* activation = nullptr;
    LaneMask lanes = 0;
    OriginId origin = poison;
  };

  Activation& new_activation(const Routine& routine);
  Group& add_group(const Op* op, Activation* activation, LaneMask lanes);
  const Op* next_group();
  const Op* step(const Op* op) {
    const bool shadowed = has_undefined() && op->details->semantics != nullptr;
    return shadowed ? run_with_shadow(op, *this) : op->run(op, *this);
  }
  const Op* run_observed(const Op* op);
  bool play_on(const Op* op, const Op* end);
  void settle_unset_branches(const Op* op);
  LaneMask unexcused(Slot slot, LaneMask undefined) const;
  LaneMask find_undefined_inputs(const Op* op, size_t first) const;
  const Op* consider_yielding(const Op* op, const Op* header);
  uint64_t hash_of_state(const Op* op) const;
  int64_t take_looped_ops() { return static_cast<int64_t>(std::exchange(bytes_of_looped_ops_, 0) / sizeof(Op)); }
  void leave(Activation& activation, LaneMask lanes);

  const Op* stop_ = suspended;  // The running group pauses here, since another waits at or before it.
  int undefined_registers_ = 0;
  int32_t budget_ = 0;
  int32_t full_budget_ = 0;
  uint64_t bytes_of_looped_ops_ = 0;  // Since the budget was full. Bytes spare each turn a division.
  Block& block_;
  Activation* activation_ = nullptr;
  uint32_t index_;
  LaneMask launched_;
  LaneMask live_ = 0;
  std::vector<Group> groups_;
  std::vector<std::unique_ptr<Activation>> activations_;  // The kernel's comes first.
  std::vector<Activation*> spare_activations_;
  std::vector<LocalObject> local_objects_;
  std::vector<PendingCopy> pending_copies_;
  std::vector<UnsetBranch> unset_branches_;
  DynamicStack dynamic_stack_;
  uint64_t heap_credit_ = 0;  // See `Heap`.

  Waits waits_;
  Address awaited_ = 0;

  // For telling a wait from a long computation.
  uint64_t changes_seen_ = 0;
  uint32_t busy_budgets_ = 0;
  bool idle_ = false;
  bool read_clock_ = false;
  std::vector<uint64_t> states_seen_;
};

}  // namespace warpgrind::cpu
