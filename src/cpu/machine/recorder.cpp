#include "cpu/machine/recorder.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"

#include "cpu/machine/control.h"
#include "cpu/machine/lane_access.h"

namespace warpgrind::cpu {
namespace {

using Kind = RecordedStep::Kind;

constexpr size_t max_steps = 1 << 17;

// What a value can differ with from block to block, if the blocks take the same paths.
enum class Dependence : uint8_t { nothing, block_index, data };

class Dependences {
 public:
  Dependences(const Program& program, size_t warps)
      : registers_(program.routines.front().frame_bytes / register_bytes),
        in_frames_(warps * registers_),
        in_pool_((program.pool_bytes / register_bytes) + 1) {
    const auto note = [&](Slot slot) { in_pool_[-slot / register_bytes] = Dependence::block_index; };
    for (const Seed& seed : program.block_prologue.seeds) note(seed.target.slot);
    for (const Op& op : program.block_prologue.ops) std::for_each_n(op.all_slots, op.details->result_count, note);
  }

  Dependence of(Slot slot, uint32_t warp, LaneMask lanes) const {
    if (slot < 0) return in_pool_[-slot / register_bytes];
    const Lanes& known = in_frames_[index(slot, warp)];
    if ((known.on_data & lanes) != 0) return Dependence::data;
    return (known.on_index & lanes) != 0 ? Dependence::block_index : Dependence::nothing;
  }

  Dependence of_inputs(const OpDetails& details, size_t count, uint32_t warp, LaneMask lanes) const {
    Dependence most = Dependence::nothing;
    for (size_t i = 0; i < count; ++i) most = std::max(most, of(details.input(i), warp, lanes));
    return most;
  }

  void set_results(const OpDetails& details, uint32_t warp, LaneMask lanes, Dependence dependence) {
    for (size_t i = 0; i < details.result_count; ++i) {
      Lanes& target = in_frames_[index(details.slots[i], warp)];
      target.on_index = (target.on_index & ~lanes) | (dependence == Dependence::block_index ? lanes : 0);
      target.on_data = (target.on_data & ~lanes) | (dependence == Dependence::data ? lanes : 0);
    }
  }

 private:
  struct Lanes {
    LaneMask on_index = 0;
    LaneMask on_data = 0;
  };

  size_t index(Slot slot, uint32_t warp) const { return (warp * registers_) + (slot / register_bytes); }

  size_t registers_;
  std::vector<Lanes> in_frames_;
  std::vector<Dependence> in_pool_;
};

// A pointer to shared memory may meet nothing that differs between blocks, or an access could reach it unchecked.
bool takes_shared_pointer(const Op* op, const Warp& warp, LaneMask lanes, size_t first_input = 0) {
  const OpDetails& details = *op->details;
  if (first_input == 0 && details.accesses_memory &&
      (details.memory.space == ptx::Space::shared || addresses::is_shared(op->immediate)))
    return true;
  for (size_t i = details.result_count + first_input; i < details.slots.size(); ++i) {
    for (const uint32_t lane : EachLane(details.wide[i] ? lanes : 0)) {
      if (addresses::is_shared(warp.input<Address>(details.slots[i])[lane])) return true;
    }
  }
  return false;
}

bool only_computes(const Op* op) { return op->details->semantics != nullptr && !op->details->semantics->warp_wide; }

// It needs no other lane, and goes on to the next op.
bool acts_alone(const Op* op) {
  return only_computes(op) || op->details->accesses_memory || op->run == run_make_undefined || op->run == run_fresh ||
         op->details->only_checks || op->run == run_tally;
}

class Recorder final : public StepObserver {
 public:
  Recorder(Block& block, Recording& recording)
      : block_(block),
        recording_(recording),
        branch_(branch_handler(block.launch().options)),
        dependences_(block.launch().program, block.warps().size()) {
    recording.counters = Counters(block.launch().program.tallies.size());
  }

  bool follows(const Warp& /*warp*/) override { return recording_.is_repeatable; }

  void before(const Op* op, Warp& warp) override {
    if (!recording_.is_repeatable) return;
    ++recording_.interpreted_ops;
    const LaneMask lanes = lanes_outside_forks(op, warp);
    recording_.is_repeatable =
        unfinished_ == nullptr && recording_.steps.size() < max_steps && (lanes == 0 || record(op, warp, lanes));
  }

  void after(const Op* op, Warp& warp) override {
    if (std::exchange(unfinished_, nullptr) == nullptr || recording_.steps.back().kind != Kind::shared) return;
    for (size_t i = 0; i < op->details->result_count; ++i) {
      if ((warp.undefined_lanes(op->slots[i]) & warp.active) != 0) recording_.is_repeatable = false;
    }
  }

  void on_full_barrier() override { recording_.steps.emplace_back(); }

 private:
  struct OpenFork {
    const Op* join;
    uint32_t warp;
    LaneMask lanes;
  };

  LaneMask lanes_outside_forks(const Op* op, const Warp& warp) {
    LaneMask lanes = warp.active;
    for (OpenFork& fork : open_forks_) {
      if (fork.warp != warp.index()) continue;
      (op < fork.join ? lanes : fork.lanes) &= ~(fork.lanes & warp.active);
    }
    std::erase_if(open_forks_, [](const OpenFork& fork) { return fork.lanes == 0; });
    return lanes;
  }

  void add(const Op* op, Kind kind, const Warp& warp, LaneMask lanes, uint32_t detail = 0) {
    recording_.steps.push_back({op, kind, static_cast<uint8_t>(warp.index()), lanes, warp.live(), detail});
    if (kind != Kind::guard && kind != Kind::fork) unfinished_ = op;
  }

  // This and the following give false where no script can stand for the op.
  bool record(const Op* op, Warp& warp, LaneMask lanes) {
    const OpDetails& details = *op->details;
    const Dependence inputs = dependences_.of_inputs(details, details.input_count, warp.index(), lanes);
    const bool is_fixed = inputs == Dependence::nothing;
    if (op->run == branch_) return record_branch(op, warp, lanes, inputs);
    if (op->run == run_jump || op->run == run_loop_end || op->run == run_exit) return true;
    if (details.serves_barriers) return is_fixed && details.result_count == 0;
    if (details.only_checks && is_fixed) return true;
    if (op->run == run_tally) {
      is_fixed ? recording_.counters.count(op, warp) : add(op, Kind::effect, warp, lanes);
      return lanes == warp.active;
    }
    if (only_computes(op)) {
      dependences_.set_results(details, warp.index(), lanes, inputs);
      add(op, Kind::computation, warp, lanes);
      return is_fixed || !takes_shared_pointer(op, warp, lanes);
    }
    bool is_repeatable = true;
    if (details.is_plain_access && addresses::is_shared(address_in_lane(op, warp, first_lane(lanes)))) {
      is_repeatable = record_shared_access(op, warp, lanes);
    } else {
      add(op, op->run == run_make_undefined ? Kind::computation : Kind::effect, warp, lanes);
      is_repeatable = !takes_shared_pointer(op, warp, lanes) &&
                      (acts_alone(op) || details.semantics != nullptr || is_repeatable_collective(op, warp));
    }
    dependences_.set_results(details, warp.index(), lanes, Dependence::data);
    return is_repeatable;
  }

  bool is_repeatable_collective(const Op* op, const Warp& warp) const {
    return op->details->is_collective &&
           dependences_.of(op->details->slots.back(), warp.index(), warp.active) == Dependence::nothing;
  }

  bool record_branch(const Op* op, const Warp& warp, LaneMask lanes, Dependence condition) {
    if (condition == Dependence::data || (warp.undefined_lanes(op->slots[0]) & lanes) != 0)
      return record_fork(op, warp, lanes);
    LaneMask holds = 0;
    for (const uint32_t lane : EachLane(lanes))
      holds |= warp.input<uint32_t>(op->slots[0])[lane] != 0 ? lane_bit(lane) : 0;
    if (condition == Dependence::block_index) add(op, Kind::guard, warp, lanes, holds);
    return true;
  }

  // Follows all paths from the branch, the earliest first, until only one is left.
  bool record_fork(const Op* branch, const Warp& warp, LaneMask lanes) {
    std::set<const Op*> paths{branch};
    do {
      const Op* op = paths.extract(paths.begin()).value();
      if (op->run == branch_ || op->run == run_jump) {
        const Destinations to = Destinations::of(op);
        if (to.taken <= 0 || to.otherwise <= 0) return false;
        paths.insert({op + to.taken, op + to.otherwise});
        if (op->details->choice_length != 0) paths.insert(op + op->details->choice_length);
        continue;
      }
      if (!acts_alone(op) || takes_shared_pointer(op, warp, lanes)) return false;
      dependences_.set_results(*op->details, warp.index(), lanes, Dependence::data);
      paths.insert(op + 1);
    } while (paths.size() > 1);
    const Op* join = *paths.begin();
    open_forks_.push_back({join, warp.index(), lanes});
    add(branch, Kind::fork, warp, lanes, join - branch);
    return true;
  }

  bool record_shared_access(const Op* op, const Warp& warp, LaneMask lanes) {
    const MemoryForm& form = op->details->memory;
    const uint32_t object = addresses::shared_object(address_in_lane(op, warp, first_lane(lanes)));
    SharedObject* shared = block_.shared_object(object);
    if (shared == nullptr || form.access.is_strong() || form.access.seeds_swap || form.enclosing_word != 0 ||
        dependences_.of_inputs(*op->details, 2, warp.index(), lanes) != Dependence::nothing ||
        takes_shared_pointer(op, warp, lanes, 2))
      return false;
    Offsets offsets{};
    for (const uint32_t lane : EachLane(lanes)) {
      const uint64_t offset = address_in_lane(op, warp, lane) - shared->object.base;
      if (offset >= shared->object.size) return false;
      offsets[lane] = offset;
    }
    const auto [known, is_new] =
        places_.try_emplace({offsets, lanes, object, form.access.value_width}, recording_.places.size());
    if (is_new) {
      const MeasuredAccess access = measured(offsets, lanes, form);
      const auto fits = [&](uint32_t lane) {
        return uint64_t{access.offset_from_base(lane)} + form.access.width <= shared->object.size;
      };
      const bool has_room = std::ranges::all_of(std::array{0U, 15U, 16U, 31U}, fits);
      recording_.places.push_back({shared->data.data(), object, has_room, access});
    }
    add(op, Kind::shared, warp, lanes, known->second);
    return true;
  }

  using Offsets = std::array<uint32_t, warp_size>;

  static MeasuredAccess measured(const Offsets& offsets, LaneMask lanes, const MemoryForm& form) {
    MeasuredAccess access;
    access.lanes = lanes;
    access.offsets = offsets;
    for (const uint32_t stride : {uint32_t{form.access.value_width}, 0U}) {
      const auto base_by = [&](uint32_t lane) { return offsets[lane] - (lane * stride); };
      access.stride = stride;
      access.half_bases = {base_by(first_lane(lanes)), base_by(last_lane(lanes))};
      bool fits = true;
      for (const uint32_t lane : EachLane(lanes)) fits &= access.offset_from_base(lane) == offsets[lane];
      if (fits) return access;
    }
    access.stride = WarpAccess::max_stride;
    return access;
  }

  Block& block_;
  Recording& recording_;
  Handler branch_;
  Dependences dependences_;
  const Op* unfinished_ = nullptr;  // A step that has not gone straight on to the next op.
  std::vector<OpenFork> open_forks_;
  std::map<std::tuple<Offsets, LaneMask, uint32_t, uint8_t>, uint32_t> places_;
};

}  // namespace

bool may_be_recorded(const Block& block) {
  const LaunchState& launch = block.launch();
  const Program& program = launch.program;
  return launch.takes_shortcuts() && program.routines.size() == 1 && !program.polls && !program.facts.orders_memory &&
         !program.facts.has_partial_barriers && launch.launch.cluster.count() == 1;
}

std::unique_ptr<StepObserver> make_recorder(Block& block, Recording& recording) {
  return std::make_unique<Recorder>(block, recording);
}

}  // namespace warpgrind::cpu
