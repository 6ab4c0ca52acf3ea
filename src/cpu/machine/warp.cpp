#include "cpu/machine/warp.h"

#include <algorithm>
#include <utility>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/machine/cluster.h"
#include "cpu/machine/collective.h"
#include "cpu/machine/control.h"
#include "cpu/machine/prologue.h"

namespace warpgrind::cpu {
namespace {

// A group that keeps changing memory gives way only after this many budgets, since that costs its convergence.
constexpr uint32_t max_busy_budgets = 8;
constexpr size_t max_states_seen = 256;

bool runs_before(const Group& a, const Group& b) {
  if (a.activation != b.activation) return a.activation->depth > b.activation->depth;
  return a.op < b.op;
}

}  // namespace

Warp::Warp(Block& block, uint32_t index, LaneMask launched) : block_(block), index_(index), launched_(launched) {
  pool = block.pool();
  new_activation(block.launch().program.routines.front());
}

Activation& Warp::new_activation(const Routine& routine) {
  Activation& activation = *activations_.emplace_back(std::make_unique<Activation>(routine));
  activation.first_object = local_objects_.size();
  for (const LocalVariable& variable : routine.locals) local_objects_.push_back({&activation.locals, &variable});
  run_prologue(routine.warp_prologue, {activation.registers.data(), pool, all_lanes},
               block_.launch().position(0, index_));
  return activation;
}

// Filled in place: copying a temporary that was just written stalls the processor.
inline Group& Warp::add_group(const Op* op, Activation* activation, LaneMask lanes) {
  Group& group = groups_.emplace_back();
  group.op = op;
  group.activation = activation;
  group.lanes = lanes;
  return group;
}

void Warp::reset() {
  Activation& kernel = *activations_.front();
  if (has_undefined()) undefined_registers_ += kernel.shadow.clear();
  live_ = kernel.lanes = launched_;
  LaunchState& launch = block_.launch();
  launch.charge(turns_for_starting_a_warp + full_budget_ - budget_, std::ssize(kernel.routine.ops) + take_looped_ops());
  budget_ = full_budget_ = launch.launch.sample != nullptr ? loop_budget_of_sample : loop_budget;
  idle_ = false;
  unset_branches_.clear();
  dynamic_stack_.release(all_lanes, 0);
  enter(kernel);
}

void Warp::start() {
  if (block_.launch().program.facts.orders_memory) waits_ = {};
  live_ = launched_;
  add_group(activation_->routine.ops.data(), activation_, launched_);
}

// The lanes have split, or wait at a collective.
bool Warp::play_on(const Op* op, const Op* end) {
  while (true) {
    if (op != suspended) add_group(op, activation_, active);
    op = next_group();
    if (op == nullptr && complete_waiting_collectives(*this)) op = next_group();
    if (op == nullptr) return false;
    if (!unset_branches_.empty()) settle_unset_branches(op);
    if (op == end) return true;
    stop_ = std::min(stop_, end);
    do {
      op = step(op);
    } while (op < stop_);
  }
}

void Warp::enter(Activation& activation) {
  activation_ = &activation;
  frame = activation.registers.data();
}

// Takes the first ready group off the list, together with all that have caught up with it.
const Op* Warp::next_group() {
  stop_ = suspended;
  if (groups_.size() == 1 && groups_[0].state == Group::State::ready) {
    const Op* op = groups_[0].op;
    enter(*groups_[0].activation);
    active = groups_[0].lanes;
    groups_.clear();
    return op;
  }
  const Group* first = nullptr;
  for (const Group& group : groups_) {
    if (group.state == Group::State::ready && (first == nullptr || runs_before(group, *first))) first = &group;
  }
  if (first == nullptr) return nullptr;
  const Op* op = first->op;
  enter(*first->activation);
  active = 0;
  std::erase_if(groups_, [&](const Group& group) {
    if (group.state != Group::State::ready || group.activation != activation_) return false;
    if (group.op == op) {
      active |= group.lanes;
    } else {
      stop_ = std::min(stop_, group.op);
    }
    return group.op == op;
  });
  return op;
}

bool Warp::run() {
  bool ran = false;
  while (!groups_.empty() && !block_.launch().has_ended()) {
    const Op* op = next_group();
    if (op == nullptr) {
      if (complete_waiting_collectives(*this)) continue;
      break;
    }
    ran = true;
    answer_position_request(op);
    if (!unset_branches_.empty()) settle_unset_branches(op);
    if (block_.step_observers().empty()) {
      do {
        op = step(op);
      } while (op < stop_);
    } else {
      op = run_observed(op);
    }
    if (op != suspended) add_group(op, activation_, active);
  }
  return ran;
}

const Op* Warp::run_observed(const Op* op) {
  constexpr size_t most_observers = 4;
  std::array<StepObserver*, most_observers> list{};
  size_t of_all_ops = 0;
  size_t of_writes = 0;
  for (const auto& observer : block_.step_observers()) {
    if (!observer->follows(*this)) continue;
    list.at(of_writes++) = observer.get();
    if (!observer->needs_only_writes()) std::swap(list[of_all_ops++], list[of_writes - 1]);
  }
  do {
    const std::span observers(list.data(), op->writes_memory ? of_writes : of_all_ops);
    for (StepObserver* observer : observers) observer->before(op, *this);
    const Op* next = step(op);
    if (next == op + 1) {
      for (StepObserver* observer : observers) observer->after(op, *this);
    }
    op = next;
  } while (op < stop_);
  return op;
}

void Warp::answer_position_request(const Op* op) const {
  if (!block_.launch().take_position_request()) return;
  if (BlockObserver* observer = block_.observer()) observer->on_pause();
  const Op* const last = &activation_->routine.ops.back();
  while (op != last && (op->details->site == nullptr || op->details->site->line == 0)) ++op;
  block_.launch().report({threads(op->details->site, active), TimedOut{}});
}

const Op* Warp::diverge(const Op* taken, LaneMask takers, const Op* otherwise) {
  if (otherwise < taken) {
    std::swap(taken, otherwise);
    takers = active & ~takers;
  }
  const LaneMask later = active & ~takers;
  if (!groups_.empty() && groups_.back().op == otherwise && groups_.back().activation == activation_ &&
      groups_.back().state == Group::State::ready) {
    groups_.back().lanes |= later;
  } else {
    add_group(otherwise, activation_, later);
  }
  stop_ = std::min(stop_, otherwise);
  active = takers;
  return taken;
}

const Op* Warp::park(const Op* op, Group::State state, uint32_t barrier) {
  Group& group = add_group(op, activation_, active);
  group.state = state;
  group.barrier = barrier;
  return suspended;
}

uint64_t Warp::hash_of_state(const Op* op) const {
  uint64_t hash = active;
  const auto mix = [&](uint64_t value) {
    hash = (hash ^ value) * 0x9E37'79B9'7F4A'7C15;
    hash ^= hash >> 32;
  };
  for (const Activation* level = activation_; level != nullptr; op = level->call, level = level->caller) {
    mix(reinterpret_cast<uintptr_t>(op));
    const Registers registers{level->registers.data(), pool};
    for (const RegisterRef& ref : op->details->decisive) {
      for (const uint32_t lane : EachLane(active)) {
        mix(ref.wide ? registers.input<uint64_t>(ref.slot)[lane] : registers.input<uint32_t>(ref.slot)[lane]);
      }
    }
  }
  return hash;
}

// A loop waits if it changes no memory and comes back to the same values in the registers that steer it. One that the
// time steers may yet end.
const Op* Warp::consider_yielding(const Op* op, const Op* header) {
  budget_ = full_budget_;
  answer_position_request(op);
  const bool changed = std::exchange(changes_seen_, block_.changes()) != block_.changes();
  const bool polls = op->run == run_polling_loop_end;
  const bool read_clock = std::exchange(read_clock_, false);
  const Address awaited = std::exchange(awaited_, 0);
  const bool waits = polls || awaited != 0;
  const int64_t ops = take_looped_ops();
  waits ? block_.launch().charge(0, 0, 1) : block_.launch().charge(full_budget_, ops);
  if (changed || states_seen_.size() == max_states_seen) states_seen_.clear();
  idle_ = false;
  if (changed) {
    block_.compare_next_stores();
    if (awaited == 0 && ++busy_budgets_ < max_busy_budgets && !block_.launch().has_ended()) return header;
  } else if (!read_clock) {
    const uint64_t state = hash_of_state(op);
    idle_ = std::ranges::count(states_seen_, state) != 0;
    if (!idle_) states_seen_.push_back(state);
  }
  busy_budgets_ = 0;
  block_.note_yield(polls, idle_);
  park(header, Group::State::yielded);
  groups_.back().loop = op->details->site;
  groups_.back().mbarrier = awaited;
  return suspended;
}

const Op* Warp::retry_later(const Op* op, Deadlock::Waiters::Reason reason) {
  block_.note_yield(true, idle_ = true);
  park(op, Group::State::yielded);
  groups_.back().loop = op->details->site;
  groups_.back().reason = reason;
  return suspended;
}

void Warp::leave(Activation& activation, LaneMask lanes) {
  if ((activation.lanes &= ~lanes) != 0) return;
  if (has_undefined()) undefined_registers_ += activation.shadow.clear();
  spare_activations_.push_back(&activation);
}

const Op* Warp::exit() {
  if (!pending_copies_.empty()) complete_copies(*this, active, 0);
  for (Activation* level = activation_; level->caller != nullptr; level = level->caller) leave(*level, active);
  live_ &= ~active;
  block_.note_exit(lane_count(active));
  if (block_.launch().program.facts.has_agents) block_.cluster().leave(*this, active);
  return suspended;
}

Activation& Warp::call(const Op* op, const Routine& routine, LaneMask lanes) {
  const auto spare = std::find_if(spare_activations_.rbegin(), spare_activations_.rend(),
                                  [&](const Activation* activation) { return &activation->routine == &routine; });
  Activation& callee = spare != spare_activations_.rend() ? **spare : new_activation(routine);
  if (spare != spare_activations_.rend()) spare_activations_.erase(std::next(spare).base());
  callee.caller = activation_;
  callee.call = op;
  callee.depth = activation_->depth + 1;
  callee.lanes = lanes;
  add_group(routine.ops.data(), &callee, lanes);
  return callee;
}

const Op* Warp::return_to_caller() {
  add_group(activation_->call + 1, activation_->caller, active);
  leave(*activation_, active);
  return suspended;
}

const Warp::LocalObject* Warp::local_object(Address address) const {
  const uint32_t number = addresses::local_object(address);
  return number < local_objects_.size() ? &local_objects_[number] : nullptr;
}

Address Warp::allocate_local(const Site* site, uint32_t size, LaneMask lanes) {
  DynamicStack::Piece& piece = dynamic_stack_.take(site, size, lanes);
  if (piece.address == 0) {
    piece.address = addresses::local(local_objects_.size());
    local_objects_.push_back({&piece.memory, &piece.variable});
  }
  return piece.address;
}

LaneMask Warp::find_undefined_inputs(const Op* op, size_t first) const {
  const OpDetails& details = *op->details;
  LaneMask lanes = 0;
  for (size_t i = first; i < details.input_count; ++i) {
    lanes |= activation_->shadow.undefined_lanes(op->all_slots[details.result_count + i]);
  }
  return lanes & active;
}

void Warp::set_unset_bits(RegisterRef target, LaneMask lanes, UnsetBits unset) {
  if (!target.wide) unset.bits &= low_bytes(4);
  if (unset) {
    undefined_registers_ += activation_->shadow.undefine(target.slot, lanes, unset);
  } else {
    define(target.slot, lanes);
  }
}

Datum Warp::read(RegisterRef source, uint32_t lane) const {
  return {source.wide ? input<uint64_t>(source.slot)[lane] : input<uint32_t>(source.slot)[lane],
          unset_bits(source.slot, lane)};
}

void Warp::write(RegisterRef target, uint32_t lane, Datum datum) {
  if (target.wide) {
    result<uint64_t>(target.slot)[lane] = datum.value;
  } else {
    result<uint32_t>(target.slot)[lane] = static_cast<uint32_t>(datum.value);
  }
  set_unset_bits(target, lane_bit(lane), datum.unset);
}

LaneMask Warp::unexcused(Slot slot, LaneMask undefined) const {
  LaneMask lanes = 0;
  for (const uint32_t lane : EachLane(undefined)) lanes |= unset_bits(slot, lane).origin != poison ? lane_bit(lane) : 0;
  return lanes;
}

LaneMask Warp::check_defined(const Op* op, Slot slot, UndefinedUse::Use use) {
  const LaneMask undefined = undefined_lanes(slot) & active;
  const LaneMask lanes = unexcused(slot, undefined);
  if (lanes != undefined && use == UndefinedUse::Use::branch) block_.launch().note_missed_store(nullptr);
  if (lanes != 0) {
    block_.launch().report(
        {threads(op->details->site, lanes), UndefinedUse{use, unset_bits(slot, first_lane(lanes)).origin}});
  }
  return undefined;
}

void Warp::check_choice(const Op* op, Slot condition) {
  LaneMask lanes = unexcused(condition, undefined_lanes(condition) & active);
  // A choice within a choice reaches no further than the outer one.
  for (const UnsetBranch& pending : unset_branches_) lanes &= ~pending.lanes;
  if (lanes == 0) return;
  const OriginId origin = unset_bits(condition, first_lane(lanes)).origin;
  if (block_.launch().watcher().excuses_branch(origin)) return;
  unset_branches_.push_back({op, activation_, lanes, chosen_by(origin, full_site(op->details->site))});
  stop_ = std::min(stop_, op + op->details->choice_length);
}

// The running group is about to go on at `op`.
void Warp::settle_unset_branches(const Op* op) {
  for (UnsetBranch& pending : unset_branches_) {
    const LaneMask lanes = pending.lanes & active;
    if (lanes == 0 || pending.activation != activation_) continue;
    const OpDetails& branch = *pending.branch->details;
    if (const Op* join = pending.branch + branch.choice_length; op != join) {
      stop_ = std::min(stop_, join);
      continue;
    }
    for (const RegisterRef& outcome : branch.outcomes) set_unset_bits(outcome, lanes, UnsetBits::whole(pending.origin));
    pending.lanes &= ~lanes;
  }
  std::erase_if(unset_branches_, [](const UnsetBranch& pending) { return pending.lanes == 0; });
}

const Site* Warp::full_site(const Site* site, const Activation& activation) const {
  if (activation.caller == nullptr) return site;
  // The middle of a deep recursion tells nothing new.
  constexpr uint32_t max_calls = 8;
  std::vector<const Site*> calls;
  for (const Activation* level = &activation; level->caller != nullptr; level = level->caller) {
    if (calls.size() < max_calls || level->depth == 1) calls.push_back(level->call->details->site);
  }
  const Site* chain = nullptr;
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) chain = site_called_from(*call, chain);
  return site_called_from(site, chain);
}

Threads Warp::threads(const Site* site, LaneMask lanes) const {
  return {full_site(site), block_.index(), index_ * warp_size + first_lane(lanes), lane_count(lanes)};
}

}  // namespace warpgrind::cpu
