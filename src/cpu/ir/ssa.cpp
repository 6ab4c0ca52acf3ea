// Cytron et al., "Efficiently Computing Static Single Assignment Form", with phis only for the variables that some
// block reads before it sets them.
#include <algorithm>
#include <utility>

#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

std::vector<std::vector<BlockId>> dominance_frontiers(const Function& function, const Dominators& dominators) {
  std::vector<std::vector<BlockId>> frontiers(function.blocks.size());
  for (BlockId join = 0; join < function.blocks.size(); ++join) {
    for (BlockId block : function.blocks[join].predecessors) {
      for (; block != dominators.parent(join); block = dominators.parent(block)) {
        if (!frontiers[block].empty() && frontiers[block].back() == join) break;
        frontiers[block].push_back(join);
      }
    }
  }
  return frontiers;
}

// A new phi holds its variable's number plus one in `immediate` until it has its inputs.
void place_phis(Function& function, const std::vector<Variable>& variables, const Dominators& dominators) {
  std::vector<std::vector<BlockId>> setters(variables.size());
  std::vector<std::vector<BlockId>> readers(variables.size());
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for (const Instruction& instruction : function.blocks[block].code) {
      if (instruction.opcode != Opcode::set_variable && instruction.opcode != Opcode::get_variable) continue;
      const std::vector<BlockId>& set_in = setters[instruction.immediate];
      if (!set_in.empty() && set_in.back() == block) continue;
      (instruction.opcode == Opcode::set_variable ? setters : readers)[instruction.immediate].push_back(block);
    }
  }
  const auto frontiers = dominance_frontiers(function, dominators);
  std::vector<uint32_t> has_phi_for(function.blocks.size());
  for (uint32_t variable = 0; variable < variables.size(); ++variable) {
    std::vector<BlockId>& pending = setters[variable];
    const auto sees_one_setter = [&](BlockId reader) {
      return pending.size() == 1 && reader != pending[0] && dominators.dominates(pending[0], reader);
    };
    if (std::ranges::all_of(readers[variable], sees_one_setter)) continue;
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      for (const BlockId join : frontiers[block]) {
        if (std::exchange(has_phi_for[join], variable + 1) == variable + 1) continue;
        function.blocks[join].phis.push_back({.opcode = Opcode::phi,
                                              .results = {function.new_result(variables[variable].wide)},
                                              .inputs = std::vector<Value>(function.blocks[join].predecessors.size()),
                                              .immediate = variable + 1});
        pending.push_back(join);
      }
    }
  }
}

class Renamer {
 public:
  Renamer(Function& function, const std::vector<Variable>& variables, const Dominators& dominators)
      : function_(function), variables_(variables), dominators_(dominators), current_(variables.size()) {}

  void run() {
    for (const BlockId block : dominators_.preorder()) {
      for (; !undo_.empty() && !dominators_.dominates(undo_.back().block, block); undo_.pop_back()) {
        current_[undo_.back().variable] = undo_.back().value;
      }
      rename_in(block);
    }
  }

 private:
  struct Undo {
    BlockId block;
    uint64_t variable;
    Value value;
  };

  Value get(uint64_t variable) {
    if (current_[variable] != no_value) return current_[variable];
    return function_.leaf({ValueInfo::Kind::undefined, variables_[variable].wide, variables_[variable].unset});
  }

  void set(BlockId block, uint64_t variable, Value value) {
    undo_.push_back({block, variable, std::exchange(current_[variable], value)});
  }

  void rename_in(BlockId id) {
    Block& block = function_.blocks[id];
    for (const Instruction& phi : block.phis) {
      if (phi.immediate != 0) set(id, phi.immediate - 1, phi.results[0]);
    }
    for (Instruction& instruction : block.code) {
      if (instruction.opcode == Opcode::get_variable) {
        function_.replace(instruction.results[0], get(instruction.immediate));
        instruction.opcode = Opcode::removed;
      } else if (instruction.opcode == Opcode::set_variable) {
        set(id, instruction.immediate, function_.resolve(instruction.inputs[0]));
        instruction.opcode = Opcode::removed;
      }
    }
    for (const BlockId successor : block.successors) {
      const size_t edge = function_.predecessor_index(successor, id);
      for (Instruction& phi : function_.blocks[successor].phis) {
        if (phi.immediate != 0) phi.inputs[edge] = get(phi.immediate - 1);
      }
    }
  }

  Function& function_;
  const std::vector<Variable>& variables_;
  const Dominators& dominators_;
  std::vector<Value> current_;
  std::vector<Undo> undo_;
};

}  // namespace

void build_ssa(Function& function, const std::vector<Variable>& variables) {
  order_blocks(function);
  const Dominators dominators(function);
  place_phis(function, variables, dominators);
  Renamer(function, variables, dominators).run();
  for (Block& block : function.blocks) {
    for (Instruction& phi : block.phis) phi.immediate = 0;
  }
  function.sweep_removed();
  function.apply_replacements();
}

}  // namespace warpgrind::cpu::ir
