// Makes a script of a recording, by dropping every step that nothing depends on.
#include <algorithm>
#include <ranges>
#include <span>

#include "cpu/machine/block.h"
#include "cpu/machine/recorder.h"

namespace warpgrind::cpu {
namespace {

using Kind = RecordedStep::Kind;

enum class Part : bool { rehearsal, performance };

// Goes through the steps backwards, and knows which lanes of each register are still needed.
class Writer {
 public:
  Writer(Block& block, const Script& script, Part part)
      : options_(block.launch().options),
        script_(script),
        part_(part),
        registers_(block.launch().program.routines.front().frame_bytes / register_bytes),
        needed_(block.warps().size() * registers_) {}

  OpSequence write(std::span<const RecordedStep> steps) && {
    for (const RecordedStep& step : steps | std::views::reverse) {
      if (is_needed(step)) keep(step);
    }
    std::ranges::reverse(sequence_.ops);
    std::ranges::reverse(sequence_.stretches);
    for (OpSequence::Stretch& stretch : sequence_.stretches) stretch.end = sequence_.ops.size() - stretch.end;
    return std::move(sequence_);
  }

 private:
  LaneMask& needed(Slot slot, const RecordedStep& step) {
    return needed_[(step.warp * registers_) + (slot / register_bytes)];
  }

  bool is_needed(const RecordedStep& step) {
    if (step.kind == Kind::guard) return part_ == Part::rehearsal;
    if (step.kind != Kind::computation && (step.kind != Kind::shared || step.op->writes_memory))
      return part_ == Part::performance;
    return std::ranges::any_of(std::span(step.op->all_slots, step.op->details->result_count),
                               [&](Slot result) { return (needed(result, step) & step.lanes) != 0; });
  }

  void need_inputs(const Op& op, const RecordedStep& step, size_t first = 0) {
    for (size_t i = first; i < op.details->input_count; ++i) {
      if (const Slot slot = op.details->input(i); slot >= 0) needed(slot, step) |= step.lanes;
    }
  }

  void keep(const RecordedStep& step) {
    std::vector<OpSequence::Stretch>& stretches = sequence_.stretches;
    // Until all is turned round, `end` counts the ops that come later.
    if (stretches.empty() || step.lanes == 0 || stretches.back().warp != step.warp ||
        stretches.back().lanes != step.lanes || stretches.back().live != step.live)
      stretches.push_back({static_cast<uint32_t>(sequence_.ops.size()), step.warp, step.lanes, step.live});
    if (step.kind == Kind::barrier) return;
    if (step.kind == Kind::fork) {
      for (const Op& op : std::span(step.op, step.detail) | std::views::reverse) {
        need_inputs(op, step);
        sequence_.ops.push_back(op);
      }
      return;
    }
    Op& op = sequence_.ops.emplace_back(*step.op);
    for (size_t i = 0; i < op.details->result_count; ++i) needed(op.all_slots[i], step) &= ~step.lanes;
    if (step.kind != Kind::effect && op.details->result_count == 1) op.spare_lanes |= needed(op.slots[0], step) == 0;
    need_inputs(op, step, step.kind == Kind::shared ? 2 : 0);
    if (step.kind == Kind::guard) {
      op.run = guard_handler(options_);
      op.immediate = step.detail;
    } else if (step.kind == Kind::shared) {
      const SharedPlaces& places = script_.places[step.detail];
      op.run = recorded_access_handler(op, places, options_);
      op.immediate = reinterpret_cast<uintptr_t>(&places);
    }
  }

  const Options& options_;
  const Script& script_;
  Part part_;
  size_t registers_;
  std::vector<LaneMask> needed_;
  OpSequence sequence_;
};

}  // namespace

std::unique_ptr<Script> make_script(Recording recording, Block& block) {
  auto script = std::make_unique<Script>();
  script->places = std::move(recording.places);
  script->counters = std::move(recording.counters);
  script->rehearsal = Writer(block, *script, Part::rehearsal).write(recording.steps);
  script->performance = Writer(block, *script, Part::performance).write(recording.steps);
  // A long script is read from a slower cache than the loops that it was written out of.
  const uint64_t ops = script->rehearsal.ops.size() + script->performance.ops.size();
  const bool saves = !script->places.empty() || 8 * ops <= 7 * recording.interpreted_ops;
  return saves || block.launch().options.hurries_shortcuts ? std::move(script) : nullptr;
}

}  // namespace warpgrind::cpu
