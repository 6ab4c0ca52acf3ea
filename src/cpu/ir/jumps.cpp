#include <algorithm>
#include <iterator>

#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

class JumpSimplifier {
 public:
  explicit JumpSimplifier(Function& function)
      : function_(function), blocks_(function.blocks), uses_(function.use_counts(true)) {}

  bool run() {
    for (BlockId block = 0; block < blocks_.size(); ++block) decide_constant_branch(block);
    for (BlockId block = 1; block < blocks_.size(); ++block) thread_known_conditions(block);
    for (BlockId block = blocks_.size(); block-- > 1;) bypass_if_empty(block);
    order_blocks(function_);
    for (BlockId block = 0; block < blocks_.size(); ++block) absorb_successors(block);
    function_.apply_replacements();
    order_blocks(function_);
    return changed_;
  }

 private:
  void keep_only(BlockId id, BlockId kept) {
    Block& block = blocks_[id];
    function_.drop_predecessor(block.successors[block.successors[0] == kept ? 1 : 0], id);
    block.successors = {kept};
    block.end = Block::End::jump;
    changed_ = true;
  }

  BlockId taken(const Block& block, Value constant) const {
    return block.successors[function_.values[constant].bits != 0 ? 0 : 1];
  }

  void decide_constant_branch(BlockId id) {
    const Block& block = blocks_[id];
    if (block.end == Block::End::branch && function_.is_constant(block.condition)) {
      keep_only(id, taken(block, block.condition));
    }
  }

  // Lets `from` go straight to `to` where it went through `via`, which defines nothing that is used later.
  void shortcut(BlockId from, BlockId via, BlockId to) {
    if (std::ranges::count(blocks_[from].successors, to) != 0) {
      if (blocks_[to].phis.empty()) keep_only(from, to);
      return;
    }
    const size_t edge = function_.predecessor_index(to, via);
    for (Instruction& phi : blocks_[to].phis) phi.inputs.push_back(Value{phi.inputs[edge]});
    blocks_[to].predecessors.push_back(from);
    function_.drop_predecessor(via, from);
    std::ranges::replace(blocks_[from].successors, via, to);
    changed_ = true;
  }

  // Unoptimised code evaluates `a && b` into a predicate and then branches on that.
  void thread_known_conditions(BlockId id) {
    const Block& block = blocks_[id];
    if (block.end != Block::End::branch || !block.code.empty() || block.phis.size() != 1) return;
    if (block.phis[0].results[0] != block.condition || uses_[block.condition] != 1) return;
    // Entering a loop past its header would give it a second entry.
    if (std::ranges::any_of(block.predecessors, [&](BlockId source) { return source >= id; })) return;
    for (size_t edge = block.predecessors.size(); edge-- > 0;) {
      const Value known = block.phis[0].inputs[edge];
      if (function_.is_constant(known)) shortcut(block.predecessors[edge], id, taken(block, known));
    }
  }

  void bypass_if_empty(BlockId id) {
    const Block& block = blocks_[id];
    if (block.end != Block::End::jump || !block.code.empty() || !block.phis.empty()) return;
    if (block.successors[0] == id) return;
    for (size_t edge = block.predecessors.size(); edge-- > 0;)
      shortcut(block.predecessors[edge], id, block.successors[0]);
  }

  void absorb_successors(BlockId id) {
    Block& block = blocks_[id];
    while (block.end == Block::End::jump && block.successors[0] != id &&
           blocks_[block.successors[0]].predecessors.size() == 1) {
      const BlockId next_id = block.successors[0];
      Block next = std::exchange(blocks_[next_id], {});
      for (const Instruction& phi : next.phis) function_.replace(phi.results[0], phi.inputs[0]);
      // Straight jumps alone give the other steps nothing new.
      changed_ |= !next.phis.empty();
      std::ranges::move(next.code, std::back_inserter(block.code));
      block.end = next.end;
      block.condition = next.condition;
      block.site = next.site;
      block.successors = std::move(next.successors);
      for (const BlockId successor : block.successors)
        std::ranges::replace(blocks_[successor].predecessors, next_id, id);
    }
  }

  Function& function_;
  std::vector<Block>& blocks_;
  std::vector<uint32_t> uses_;
  bool changed_ = false;
};

}  // namespace

bool simplify_jumps(Function& function) { return JumpSimplifier(function).run(); }

}  // namespace warpgrind::cpu::ir
