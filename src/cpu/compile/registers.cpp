// In static single assignment, a walk that meets each definition before its uses can colour greedily.
#include "cpu/compile/registers.h"

#include <algorithm>
#include <utility>

#include "cpu/ir/flow.h"

namespace warpgrind::cpu::ir {
namespace {

class Assigner {
 public:
  explicit Assigner(const Function& function)
      : function_(function),
        home_(function.values.size(), no_block),
        partner_(function.values.size()),
        last_use_(function.values.size()),
        live_out_(function.blocks.size()) {
    result_.number.assign(function.values.size(), RegisterAssignment::none);
    result_.live_in.resize(function.blocks.size());
  }

  RegisterAssignment run() && {
    find_liveness();
    choose_banks();
    for (const BlockId block : Dominators(function_).preorder()) colour(block);
    return std::move(result_);
  }

 private:
  static constexpr uint32_t beyond_block = ~0U;

  struct Use {
    Value value;
    BlockId block;
    bool at_exit;
  };

  std::vector<Use> collect_uses() {
    std::vector<Use> uses;
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      const Block& block = function_.blocks[id];
      for (const Instruction& phi : block.phis) {
        home_[phi.results[0]] = id;
        for (size_t edge = 0; edge < phi.inputs.size(); ++edge) {
          uses.push_back({phi.inputs[edge], block.predecessors[edge], true});
          partner_[phi.inputs[edge]] = phi.results[0];
        }
      }
      for (const Instruction& instruction : block.code) {
        for (const Value input : instruction.inputs) {
          if (home_[input] != id) uses.push_back({input, id, false});
        }
        for (const Value result : instruction.results) home_[result] = id;
      }
      if (block.end == Block::End::branch) uses.push_back({block.condition, id, true});
    }
    std::erase_if(uses, [&](const Use& use) { return home_[use.value] == no_block; });
    std::ranges::sort(uses, {}, &Use::value);
    return uses;
  }

  // Walks back from the uses of one value after another, so a value is in a list exactly if it is the last there.
  void find_liveness() {
    const auto add = [](std::vector<Value>& list, Value value) {
      if (!list.empty() && list.back() == value) return false;
      list.push_back(value);
      return true;
    };
    std::vector<BlockId> pending;
    for (const Use& use : collect_uses()) {
      if (use.at_exit) add(live_out_[use.block], use.value);
      for (pending.push_back(use.block); !pending.empty();) {
        const BlockId block = pending.back();
        pending.pop_back();
        if (block == home_[use.value] || !add(result_.live_in[block], use.value)) continue;
        for (const BlockId source : function_.blocks[block].predecessors) {
          add(live_out_[source], use.value);
          pending.push_back(source);
        }
      }
    }
  }

  void choose_banks() {
    constexpr uint32_t lasting = 0;
    std::vector<uint32_t> stretch_of(function_.values.size(), lasting);
    uint32_t stretch = lasting;
    const auto use = [&](Value value) { stretch_of[value] = stretch_of[value] == stretch ? stretch : lasting; };
    for (const Block& block : function_.blocks) {
      ++stretch;
      for (const Instruction& instruction : block.code) {
        const bool computes = instruction.opcode == Opcode::compute && !instruction.semantics->warp_wide;
        if (!computes && instruction.opcode != Opcode::load && instruction.opcode != Opcode::store) ++stretch;
        std::ranges::for_each(instruction.inputs, use);
        if (computes && instruction.results.size() == 1) stretch_of[instruction.results[0]] = stretch;
      }
      if (block.end == Block::End::branch) use(block.condition);
    }
    for (Value value = 0; value < function_.values.size(); ++value) {
      const bool fleeting = stretch_of[value] != lasting && partner_[value] == no_value;
      result_.bank.push_back((function_.is_wide(value) ? RegisterAssignment::wide : 0) |
                             (fleeting ? RegisterAssignment::fleeting : 0));
    }
  }

  std::vector<Value>& holders_for(Value value) { return holders_[result_.bank[value]]; }

  bool try_take(Value value, Value like) {
    const uint32_t number = result_.number[like];
    if (number == RegisterAssignment::none || result_.bank[like] != result_.bank[value] ||
        holders_for(value)[number] != no_value)
      return false;
    holders_for(value)[result_.number[value] = number] = value;
    return true;
  }

  // Sharing a register with the phi that a value feeds saves the copy.
  void take(Value value) {
    if (try_take(value, partner_[value]) || try_take(value, partner_[partner_[value]])) return;
    std::vector<Value>& holders = holders_for(value);
    const auto number = static_cast<uint32_t>(std::ranges::find(holders, no_value) - holders.begin());
    if (number == holders.size()) holders.emplace_back();
    holders[result_.number[value] = number] = value;
    result_.count[result_.bank[value]] = holders.size();
  }

  void release_dead(const std::vector<Value>& values, uint32_t position) {
    for (const Value value : values) {
      if (home_[value] == no_block || last_use_[value] > position) continue;
      Value& holder = holders_for(value)[result_.number[value]];
      if (holder == value) holder = no_value;
    }
  }

  void find_last_uses(BlockId id) {
    const Block& block = function_.blocks[id];
    for (uint32_t at = 0; at < block.code.size(); ++at) {
      for (const Value input : block.code[at].inputs) last_use_[input] = at;
    }
    for (const Value value : live_out_[id]) last_use_[value] = beyond_block;
  }

  void colour(BlockId id) {
    const Block& block = function_.blocks[id];
    find_last_uses(id);
    for (std::vector<Value>& holders : holders_) std::ranges::fill(holders, no_value);
    for (const Value value : result_.live_in[id]) holders_for(value)[result_.number[value]] = value;
    for (const Instruction& phi : block.phis) {
      const Value value = phi.results[0];
      if (try_take(value, partner_[value])) continue;
      if (std::ranges::none_of(phi.inputs, [&](Value input) { return try_take(value, input); })) take(value);
    }
    for (uint32_t at = 0; at < block.code.size(); ++at) {
      const Instruction& instruction = block.code[at];
      // Only plain computations promise to read all their inputs before they write.
      if (instruction.opcode == Opcode::compute && !instruction.semantics->warp_wide)
        release_dead(instruction.inputs, at);
      for (const Value result : instruction.results) take(result);
      release_dead(instruction.inputs, at);
      release_dead(instruction.results, at);
      if (instruction.is_call()) note_live(result_.live_across_call[&instruction]);
    }
  }

  void note_live(std::vector<Value>& live) const {
    for (const std::vector<Value>& holders : holders_) {
      std::ranges::copy_if(holders, std::back_inserter(live), [](Value holder) { return holder != no_value; });
    }
  }

  const Function& function_;
  std::vector<BlockId> home_;
  std::vector<Value> partner_;
  std::vector<uint32_t> last_use_;            // Within the block at hand.
  std::vector<std::vector<Value>> live_out_;  // With the inputs given to phis.
  std::array<std::vector<Value>, RegisterAssignment::bank_count> holders_;
  RegisterAssignment result_;
};

}  // namespace

RegisterAssignment assign_registers(const Function& function) { return Assigner(function).run(); }

}  // namespace warpgrind::cpu::ir
