#include "cpu/ir/flow.h"

#include <algorithm>
#include <utility>

namespace warpgrind::cpu::ir {
namespace {

void renumber(Function& function, const std::vector<BlockId>& order) {
  std::vector<BlockId> number(function.blocks.size(), no_block);
  for (BlockId i = 0; i < order.size(); ++i) number[order[i]] = i;
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId id : order) {
    Block& block = function.blocks[id];
    for (size_t i = block.predecessors.size(); i-- > 0;) {
      if (number[block.predecessors[i]] == no_block) function.drop_predecessor(id, block.predecessors[i]);
    }
    for (BlockId& other : block.predecessors) other = number[other];
    for (BlockId& other : block.successors) other = number[other];
    blocks.push_back(std::move(block));
  }
  function.blocks = std::move(blocks);
}

// Leads the given edges into `header` through one new block.
void merge_edges(Function& function, BlockId header, const std::vector<BlockId>& sources) {
  const BlockId latch = function.new_block();
  Block& merged = function.blocks[latch];
  merged = {.end = Block::End::jump, .site = function.blocks[sources.back()].site, .predecessors = sources};
  for (Instruction& phi : function.blocks[header].phis) {
    Instruction inner{.opcode = Opcode::phi, .results = {function.new_result(function.is_wide(phi.results[0]))}};
    for (const BlockId source : sources) inner.inputs.push_back(phi.inputs[function.predecessor_index(header, source)]);
    phi.inputs.push_back(inner.results[0]);
    merged.phis.push_back(std::move(inner));
  }
  function.link(latch, header);
  for (const BlockId source : sources) {
    function.drop_predecessor(header, source);
    std::ranges::replace(function.blocks[source].successors, header, latch);
  }
}

void give_each_loop_one_latch(Function& function) {
  for (BlockId header = 0, count = function.blocks.size(); header < count; ++header) {
    std::vector<BlockId> sources = function.blocks[header].predecessors;
    std::erase_if(sources, [&](BlockId source) { return source < header; });
    if (sources.size() > 1) {
      merge_edges(function, header, sources);
    } else if (sources.size() == 1 && function.blocks[sources[0]].end == Block::End::branch) {
      function.split_edge(sources[0], header);
    }
  }
}

void split_edges_into_phis(Function& function) {
  for (BlockId from = 0, count = function.blocks.size(); from < count; ++from) {
    if (function.blocks[from].end != Block::End::branch) continue;
    for (size_t side = 0; side < 2; ++side) {
      const BlockId to = function.blocks[from].successors[side];
      if (!function.blocks[to].phis.empty()) function.split_edge(from, to);
    }
  }
}

// For each block, the header of the innermost natural loop around it; for a header, that of the next loop out.
std::vector<BlockId> enclosing_headers(const Function& function) {
  const Dominators dominators(function);
  std::vector<BlockId> enclosing(function.blocks.size(), no_block);
  for (BlockId header = function.blocks.size(); header-- > 0;) {
    std::vector<BlockId> pending = function.blocks[header].predecessors;
    std::erase_if(pending, [&](BlockId source) { return !dominators.dominates(header, source); });
    while (!pending.empty()) {
      BlockId block = pending.back();
      pending.pop_back();
      while (enclosing[block] != no_block) block = enclosing[block];
      if (block == header) continue;
      enclosing[block] = header;
      const std::vector<BlockId>& sources = function.blocks[block].predecessors;
      pending.insert(pending.end(), sources.begin(), sources.end());
    }
  }
  return enclosing;
}

void make_loops_contiguous(Function& function) {
  const std::vector<BlockId> enclosing = enclosing_headers(function);
  std::vector<std::vector<BlockId>> members(function.blocks.size());
  std::vector<BlockId> pending;
  for (BlockId block = function.blocks.size(); block-- > 0;) {
    (enclosing[block] == no_block ? pending : members[enclosing[block]]).push_back(block);
  }
  std::vector<BlockId> order;
  while (!pending.empty()) {
    order.push_back(pending.back());
    pending.pop_back();
    pending.insert(pending.end(), members[order.back()].begin(), members[order.back()].end());
  }
  renumber(function, order);
}

}  // namespace

void order_blocks(Function& function) {
  std::vector<BlockId> order;
  std::vector<bool> seen(function.blocks.size());
  std::vector<std::pair<BlockId, size_t>> path{{0, 0}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [block, tried] = path.back();
    const std::vector<BlockId>& next = function.blocks[block].successors;
    if (tried == next.size()) {
      order.push_back(block);
      path.pop_back();
      continue;
    }
    // Visiting the later successor first keeps the blocks in the order of the source.
    const BlockId successor = tried++ == 0 ? std::ranges::max(next) : std::ranges::min(next);
    if (!seen[successor]) path.emplace_back(successor, 0);
    seen[successor] = true;
  }
  std::ranges::reverse(order);
  renumber(function, order);
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
Dominators::Dominators(const Function& function)
    : parent_(function.blocks.size(), no_block), position_(parent_.size()), size_(parent_.size(), 1) {
  const auto common = [&](BlockId a, BlockId b) {
    while (a != b) a > b ? a = parent_[a] : b = parent_[b];
    return a;
  };
  parent_[0] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (BlockId block = 1; block < parent_.size(); ++block) {
      BlockId best = no_block;
      for (const BlockId source : function.blocks[block].predecessors) {
        if (parent_[source] != no_block) best = best == no_block ? source : common(best, source);
      }
      changed |= std::exchange(parent_[block], best) != best;
    }
  }
  for (BlockId block = parent_.size(); block-- > 1;) size_[parent_[block]] += size_[block];
  std::vector<uint32_t> next_free(parent_.size(), 1);
  for (BlockId block = 1; block < parent_.size(); ++block) {
    position_[block] = position_[parent_[block]] + next_free[parent_[block]];
    next_free[parent_[block]] += size_[block];
  }
}

std::vector<BlockId> Dominators::preorder() const {
  std::vector<BlockId> order(parent_.size());
  for (BlockId block = 0; block < parent_.size(); ++block) order[position_[block]] = block;
  return order;
}

std::vector<Loop> lay_out(Function& function) {
  order_blocks(function);
  give_each_loop_one_latch(function);
  split_edges_into_phis(function);
  order_blocks(function);
  make_loops_contiguous(function);
  // A cycle with several entries may be left with a backward branch; its jump goes to the end of the function.
  std::vector<Loop> loops;
  for (BlockId from = 0; from < function.blocks.size(); ++from) {
    for (size_t side = 0; side < function.blocks[from].successors.size(); ++side) {
      const BlockId to = function.blocks[from].successors[side];
      if (to > from) continue;
      if (function.blocks[from].end == Block::End::branch) {
        function.split_edge(from, to);
      } else {
        loops.push_back({to, from});
      }
    }
  }
  return loops;
}

}  // namespace warpgrind::cpu::ir
