#include <algorithm>
#include <unordered_map>
#include <utility>

#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

// Copies one callee into its caller.
class Inliner {
 public:
  Inliner(Function& caller, const Function& callee, const Instruction& call)
      : caller_(caller), callee_(callee), call_(call) {}

  // `from` runs into the callee; gives the block in which the caller goes on.
  BlockId splice(BlockId from) {
    const auto first = static_cast<BlockId>(caller_.blocks.size());
    const auto after = static_cast<BlockId>(first + callee_.blocks.size());
    caller_.blocks.insert(caller_.blocks.end(), callee_.blocks.begin(), callee_.blocks.end());
    caller_.new_block();
    for (BlockId id = first; id < after; ++id) {
      Block& block = caller_.blocks[id];
      for (Instruction& phi : block.phis) adopt(phi);
      for (Instruction& instruction : block.code) adopt(instruction);
      if (block.end == Block::End::branch) block.condition = adopt(block.condition);
      block.site = adopt(block.site);
      for (BlockId& other : block.successors) other += first;
      for (BlockId& other : block.predecessors) other += first;
      if (block.end == Block::End::leave) {
        block.end = Block::End::jump;
        caller_.link(id, after);
      }
    }
    caller_.blocks[from].end = Block::End::jump;
    caller_.link(from, first);
    return after;
  }

 private:
  void adopt(Instruction& instruction) {
    for (Value& value : instruction.results) value = adopt(value);
    for (Value& value : instruction.inputs) value = adopt(value);
    instruction.site = adopt(instruction.site);
  }

  Value adopt(Value value) {
    const auto [entry, added] = values_.try_emplace(value);
    if (!added) return entry->second;
    ValueInfo info = callee_.values[value];
    switch (info.kind) {
      case ValueInfo::Kind::result: return entry->second = caller_.new_result(info.wide);
      case ValueInfo::Kind::argument: return entry->second = call_.inputs[info.index];
      case ValueInfo::Kind::undefined:
        info.index = adopt_entry(info.index, callee_.unset, caller_.unset, unset_);
        break;
      case ValueInfo::Kind::local_address:
        info.index = adopt_entry(info.index, callee_.locals, caller_.locals, locals_);
        break;
      default: break;
    }
    return entry->second = caller_.leaf(info);
  }

  template <class Entry>
  static uint32_t adopt_entry(uint32_t index, const std::vector<Entry>& from, std::vector<Entry>& to,
                              std::unordered_map<uint32_t, uint32_t>& adopted) {
    const auto [entry, added] = adopted.try_emplace(index, to.size());
    if (added) to.push_back(from[index]);
    return entry->second;
  }

  const Site* adopt(const Site* site) {
    const auto [entry, is_new] = chains_.try_emplace(site);
    if (is_new) entry->second = site_called_from(site, call_.site);
    return entry->second;
  }

  Function& caller_;
  const Function& callee_;
  const Instruction& call_;

  std::unordered_map<Value, Value> values_;
  std::unordered_map<uint32_t, uint32_t> unset_;
  std::unordered_map<uint32_t, uint32_t> locals_;
  std::unordered_map<const Site*, const Site*> chains_;
};

}  // namespace

void inline_calls(Function& function, const std::function<const Function*(uint32_t)>& body_of) {
  for (BlockId id = 0, count = function.blocks.size(); id < count; ++id) {
    if (std::ranges::none_of(function.blocks[id].code, &Instruction::is_call)) continue;
    std::vector<Instruction> code = std::exchange(function.blocks[id].code, {});
    std::vector<BlockId> successors = std::exchange(function.blocks[id].successors, {});
    const Block::End end = function.blocks[id].end;
    BlockId current = id;
    for (Instruction& instruction : code) {
      if (const Function* callee = instruction.opcode == Opcode::call ? body_of(instruction.immediate) : nullptr) {
        current = Inliner(function, *callee, instruction).splice(current);
      } else {
        function.blocks[current].code.push_back(std::move(instruction));
      }
    }
    for (const BlockId successor : successors)
      std::ranges::replace(function.blocks[successor].predecessors, id, current);
    Block& last = function.blocks[current];
    last.end = end;
    last.condition = function.blocks[id].condition;
    last.site = function.blocks[id].site;
    last.successors = std::move(successors);
  }
}

}  // namespace warpgrind::cpu::ir
