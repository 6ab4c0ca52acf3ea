// A barrier counts threads that have exited as arrived, so by itself it cannot tell that some went round it.
#include <algorithm>
#include <map>
#include <tuple>

#include "cpu/ir/passes.h"
#include "cpu/program/barrier_form.h"

namespace warpgrind::cpu::ir {
namespace {

// Keeps the cost linear where loops have been written out.
constexpr size_t max_watched_barriers = 512;

// Judged in the innermost function that holds both.
bool is_later_in_source(const Site* a, const Site* b) {
  const auto path_to = [](const Site* site) {
    std::vector<std::pair<uint32_t, uint32_t>> path;
    for (; site != nullptr; site = site->caller) path.emplace(path.begin(), site->line, site->column);
    return path;
  };
  return path_to(a) > path_to(b);
}

class BarrierWatch {
 public:
  BarrierWatch(Function& function, const std::vector<Loop>& loops, const Effect& note_passing)
      : note_passing_(note_passing),
        function_(function),
        loops_(loops),
        dominators_(function),
        behind_(function.blocks.size()) {}

  void run() {
    uint32_t count = 0;
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      for (size_t at = 0; at < function_.blocks[id].code.size() && count < max_watched_barriers; ++at) {
        Instruction& barrier = function_.blocks[id].code[at];
        if (!barrier.is(&Effect::is_barrier) || barrier.effect->partial_barrier) continue;
        BarrierForm form = BarrierForm::of(barrier.immediate);
        if (!form.aligned) continue;
        form.id = ++count;
        note_blocks_past(id, form.id, barrier.site);
        const Value turn = count_turns_around(id);
        form.counts_turns = turn != no_value;
        if (form.counts_turns) barrier.inputs[BarrierForm::turn_input] = turn;
        barrier.immediate = form.packed();
      }
    }
    add_code();
  }

 private:
  bool touches_common_memory(const Instruction& instruction) const {
    const ptx::Space space = instruction.memory.space;
    return instruction.accesses_memory() &&
           (space == ptx::Space::generic || space == ptx::Space::global || space == ptx::Space::shared) &&
           !is_local(instruction.inputs[0]);
  }

  bool is_local(Value address) const {
    while (definitions_[address] != nullptr && definitions_[address]->role == Role::add)
      address = definitions_[address]->inputs[0];
    return function_.is(address, ValueInfo::Kind::local_address);
  }

  // Where threads go that have left the barrier behind. Of a loop, only the test that comes before the barrier counts,
  // since any other way out may be a `return`.
  std::vector<BlockId> ways_on(BlockId barrier) const {
    const auto outermost =
        std::find_if(loops_.rbegin(), loops_.rend(), [&](const Loop& loop) { return loop.holds(barrier); });
    if (outermost == loops_.rend()) return function_.blocks[barrier].successors;
    for (BlockId id = outermost->header; id < barrier; ++id) {
      for (const BlockId next : function_.blocks[id].successors) {
        if (next > outermost->latch) return {next};
      }
    }
    return {};
  }

  void note_blocks_past(BlockId barrier, uint32_t id, const Site* site) {
    std::vector<bool> is_past(function_.blocks.size());
    for (const BlockId next : ways_on(barrier)) is_past[next] = true;
    for (BlockId block = barrier + 1; block < function_.blocks.size(); ++block) {
      if (!is_past[block]) continue;
      for (const BlockId next : function_.blocks[block].successors) is_past[next] = true;
      if (dominators_.dominates(barrier, block)) continue;
      const std::vector<Instruction>& code = function_.blocks[block].code;
      const auto access =
          std::ranges::find_if(code, [&](const Instruction& other) { return touches_common_memory(other); });
      if (access == code.end() || !is_later_in_source(access->site, site)) continue;
      behind_[block].site = access->site;
      behind_[block].barriers.push_back(id);
    }
  }

  // Whether the loop goes on to do something after the barrier, also in a turn that skips it. A wait at the very top
  // of another loop looks like a skipped turn of that one, but does nothing more.
  bool may_skip(const Loop& loop, BlockId barrier) const {
    if (!loop.holds(barrier) || !dominators_.dominates(loop.header, loop.latch) ||
        dominators_.dominates(barrier, loop.latch))
      return false;
    for (BlockId id = loop.latch; id > barrier; id = dominators_.parent(id)) {
      if (function_.blocks[id].weight() != 0) return true;
    }
    return false;
  }

  // A value that differs between the turns of those loops around the barrier in which it may be skipped.
  Value count_turns_around(BlockId barrier) {
    Value turn = no_value;
    for (size_t index = loops_.size(); index-- > 0;) {
      if (!may_skip(loops_[index], barrier) || !dominators_.dominates(loops_[index].header, barrier)) continue;
      Value& counter = counters_[{index, turn}];
      if (counter == no_value) counter = function_.new_result(false);
      turn = counter;
    }
    return turn;
  }

  // An inner counter starts at a multiple of the outer one's count, large and odd so that no two turns meet.
  void add_counter(const Loop& loop, Value outer, Value turn) {
    constexpr uint32_t spread = 0x9E37'79B1;
    Instruction phi{.opcode = Opcode::phi, .results = {turn}};
    for (const BlockId source : function_.blocks[loop.header].predecessors) {
      Emitter emit(function_, function_.blocks[source].code, nullptr);
      if (source == loop.latch) {
        phi.inputs.push_back(emit.compute("add.s32", {turn, function_.constant(1, false)}));
      } else {
        phi.inputs.push_back(outer == no_value
                                 ? function_.constant(0, false)
                                 : emit.compute("mul.lo.s32", {outer, function_.constant(spread, false)}));
      }
    }
    function_.blocks[loop.header].phis.push_back(std::move(phi));
  }

  bool is_noted_earlier(BlockId block) const {
    for (BlockId above = block; above != 0;) {
      above = dominators_.parent(above);
      if (std::ranges::includes(behind_[above].barriers, behind_[block].barriers)) return true;
    }
    return false;
  }

  void add_code() {
    for (const auto& [key, counter] : counters_) add_counter(loops_[key.first], key.second, counter);
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      if (behind_[id].barriers.empty() || is_noted_earlier(id)) continue;
      std::vector<Instruction>& code = function_.blocks[id].code;
      code.insert(code.begin(), {.opcode = Opcode::effect,
                                 .site = behind_[id].site,
                                 .effect = &note_passing_,
                                 .notes = std::make_shared<OpNotes>(OpNotes{.barriers_behind = behind_[id].barriers})});
    }
  }

  struct Behind {
    const Site* site = nullptr;
    std::vector<uint32_t> barriers;
  };

  const Effect& note_passing_;
  Function& function_;
  const std::vector<Loop>& loops_;
  Dominators dominators_;
  const std::vector<Instruction*> definitions_ = function_.definitions();
  std::vector<Behind> behind_;                          // By block.
  std::map<std::pair<size_t, Value>, Value> counters_;  // By the loop, and the counter of the next one out.
};

}  // namespace

void watch_barriers(Function& function, const std::vector<Loop>& loops, const Effect& note_passing) {
  BarrierWatch(function, loops, note_passing).run();
}

}  // namespace warpgrind::cpu::ir
