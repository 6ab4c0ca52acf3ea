// A ticket travels beside each accumulator: through a phi of its own where the accumulator passes one, and through the
// warp's notes where unoptimised code keeps the accumulator in a local array.
#include <map>
#include <set>
#include <utility>

#include "cpu/ir/passes.h"

namespace warpgrind::cpu::ir {
namespace {

class AccumulatorWatcher {
 public:
  AccumulatorWatcher(Function& function, const AccumulatorEffects& effects)
      : function_(function), effects_(effects), definitions_(function.definitions()) {}

  void run() {
    find_sources();
    if (tickets_.empty()) return;
    while (spread()) {
    }
    share_phi_tickets();
    std::vector<std::vector<Instruction>> rewritten;
    for (const Block& block : function_.blocks) rewritten.push_back(with_checks(block.code));
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      function_.blocks[id].code = std::move(rewritten[id]);
      add_ticket_phis(function_.blocks[id]);
    }
  }

 private:
  void find_sources() {
    function_.for_each_instruction([&](const Instruction& instruction) {
      if (!instruction.is(&Effect::multiplies)) return;
      for (size_t i = 0; i + 1 < instruction.results.size(); ++i)
        tickets_[instruction.results[i]] = instruction.results.back();
    });
  }

  Value ticket_of(Value value) const {
    const auto known = tickets_.find(value);
    return known != tickets_.end() ? known->second : no_value;
  }
  bool takes_accumulator(const Instruction& instruction) const {
    return std::ranges::any_of(instruction.inputs, [&](Value input) { return tickets_.contains(input); });
  }

  std::optional<uint32_t> local_at(Value address) const {
    constexpr int most_steps = 16;
    for (int step = 0; step < most_steps && definitions_[address] != nullptr; ++step) {
      const Instruction& definition = *definitions_[address];
      if (definition.role != Role::add && definition.opcode != Opcode::phi) break;
      address = definition.inputs[0];
    }
    return function_.is(address, ValueInfo::Kind::local_address) ? std::optional(function_.values[address].index)
                                                                 : std::nullopt;
  }

  bool reloads(const Instruction& instruction) const {
    const auto local = instruction.opcode == Opcode::load ? local_at(instruction.inputs[0]) : std::nullopt;
    return local && locals_.contains(*local);
  }

  bool spread() {
    const size_t before = tickets_.size() + locals_.size();
    function_.for_each_instruction([&](const Instruction& instruction) {
      if (instruction.opcode == Opcode::store && takes_accumulator(instruction)) {
        if (const auto local = local_at(instruction.inputs[0])) locals_.insert(*local);
      }
      const bool carries =
          (instruction.opcode == Opcode::phi && takes_accumulator(instruction)) || reloads(instruction);
      if (!carries || tickets_.contains(instruction.results[0])) return;
      const Value ticket = function_.new_result(false);
      for (const Value result : instruction.results) tickets_[result] = ticket;
    });
    return tickets_.size() + locals_.size() != before;
  }

  // A loop has a phi for each of its many accumulators, and one ticket does for most. Starts from one for each block,
  // and splits those whose inputs differ.
  void share_phi_tickets() {
    std::map<Value, Value> own = tickets_;
    const auto regroup = [&](bool by_inputs) {
      std::map<Value, Value> regrouped = tickets_;
      for (const Block& block : function_.blocks) {
        std::map<std::vector<Value>, Value> groups;
        for (const Instruction& phi : block.phis) {
          if (!own.contains(phi.results[0])) continue;
          std::vector<Value> key;
          for (const Value input : by_inputs ? phi.inputs : std::vector<Value>()) key.push_back(ticket_of(input));
          if (by_inputs) key.push_back(ticket_of(phi.results[0]));
          regrouped[phi.results[0]] = groups.try_emplace(key, own[phi.results[0]]).first->second;
        }
      }
      return std::exchange(tickets_, regrouped) != regrouped;
    };
    regroup(false);
    while (regroup(true)) {
    }
  }

  void add_ticket_phis(Block& block) {
    std::set<Value> added;
    for (size_t i = 0, count = block.phis.size(); i < count; ++i) {
      const Value ticket = ticket_of(block.phis[i].results[0]);
      if (ticket == no_value || !added.insert(ticket).second) continue;
      Instruction phi{.opcode = Opcode::phi, .results = {ticket}};
      for (const Value input : block.phis[i].inputs)
        phi.inputs.push_back(ticket_of(input) != no_value ? ticket_of(input) : function_.constant(0, false));
      block.phis.push_back(std::move(phi));
    }
  }

  std::vector<Instruction> with_checks(const std::vector<Instruction>& old) {
    std::vector<Instruction> code;
    std::set<Value> checked;
    for (const Instruction& instruction : old) {
      const auto add = [&](const Effect& effect, std::vector<Value> inputs) -> Instruction& {
        return code.emplace_back(Instruction{
            .opcode = Opcode::effect, .inputs = std::move(inputs), .site = instruction.site, .effect = &effect});
      };
      const auto address = [&] {
        return Emitter(function_, code, instruction.site)
            .compute("add.s64", {instruction.inputs[0], function_.constant(instruction.immediate, true)});
      };
      if (reloads(instruction)) add(effects_.reload, {address()}).results = {ticket_of(instruction.results[0])};
      // One product may go on from another's accumulators without a wait.
      const size_t first = instruction.is(&Effect::multiplies) ? instruction.results.size() - 1 : 0;
      for (size_t i = first; i < instruction.inputs.size() && !instruction.is(&Effect::only_looks); ++i) {
        const Value ticket = ticket_of(instruction.inputs[i]);
        if (ticket != no_value && instruction.opcode == Opcode::store) {
          add(effects_.store, {ticket, address()}).immediate = local_at(instruction.inputs[0]) ? 1 : 0;
        } else if (ticket != no_value && checked.insert(ticket).second) {
          add(effects_.check, {ticket});
        }
      }
      code.push_back(instruction);
    }
    return code;
  }

  Function& function_;
  const AccumulatorEffects& effects_;
  const std::vector<Instruction*> definitions_;
  std::map<Value, Value> tickets_;  // By accumulator.
  std::set<uint32_t> locals_;       // Those in which some are kept.
};

}  // namespace

void watch_accumulators(Function& function, const AccumulatorEffects& effects) {
  AccumulatorWatcher(function, effects).run();
}

}  // namespace warpgrind::cpu::ir
