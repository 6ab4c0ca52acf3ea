// A promoted local is cut into pieces at the edges of its accesses, and each piece becomes a variable.
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "cpu/ir/passes.h"
#include "model/library_code.h"

namespace warpgrind::cpu::ir {
namespace {

using Kind = ValueInfo::Kind;

class Promoter {
 public:
  explicit Promoter(Function& function) : function_(function), plans_(function.locals.size()) {}

  bool run() {
    for (Block& block : function_.blocks) forward_addresses(block);
    function_.apply_replacements();
    function_.sweep_removed();
    function_.for_each_instruction([&](const Instruction& instruction) { survey(instruction); });
    while (std::ranges::count_if(stored_addresses_,
                                 [&](const StoredAddress& stored) { return escapes_anew(stored); }) != 0) {
    }
    bool any = false;
    for (uint32_t local = 0; local < plans_.size(); ++local) any |= cut(local);
    if (!any) return false;
    for (Block& block : function_.blocks) {
      for (Instruction& instruction : std::exchange(block.code, {})) rewrite(std::move(instruction), block.code);
    }
    build_ssa(function_, variables_);
    return true;
  }

 private:
  struct Piece {
    uint32_t size;
    uint32_t variable;
  };
  struct Plan {
    bool mentioned = false;
    bool must_stay = false;
    std::set<std::pair<uint64_t, uint32_t>> spans;  // Offset and size of each value accessed.
    std::set<uint64_t> loaded_words;                // Of 8 bytes, by their number.
    std::map<uint64_t, Piece> pieces;
  };
  // A local, and an offset in it.
  using Place = std::pair<uint32_t, uint64_t>;
  struct StoredAddress {
    uint32_t of = 0;
    Place in;
  };

  // For an access to exactly one pointer in a local.
  std::optional<Place> slot_of(const Instruction& access) const {
    const ValueInfo& address = function_.values[function_.resolve(access.inputs[0])];
    const uint64_t offset = address.bits + access.immediate;
    const bool fits = address.kind == Kind::local_address && access.memory.access.width == sizeof(Address) &&
                      access.memory.value_count() == 1 && offset % sizeof(Address) == 0 &&
                      offset / sizeof(Address) < function_.locals[address.index]->size / sizeof(Address);
    return fits ? std::optional(Place{address.index, offset}) : std::nullopt;
  }

  // A reference to a temporary often lies in the same nameless local as that temporary, which would then never be free
  // of its own address.
  void forward_addresses(Block& block) {
    std::map<Place, Value> held;
    for (Instruction& instruction : block.code) {
      if (instruction.opcode == Opcode::compute || instruction.is(&Effect::only_looks)) continue;
      const bool moves = instruction.opcode == Opcode::load || instruction.opcode == Opcode::store;
      const std::optional<Place> slot = moves ? slot_of(instruction) : std::nullopt;
      if (instruction.opcode == Opcode::load) {
        if (!slot || !held.contains(*slot)) continue;
        function_.replace(instruction.results[0], held[*slot]);
        instruction.opcode = Opcode::removed;
      } else if (slot) {
        const Value stored = function_.resolve(instruction.inputs[2]);
        function_.is(stored, Kind::local_address) ? void(held[*slot] = stored) : void(held.erase(*slot));
      } else if (moves || instruction.opcode == Opcode::fresh) {
        const ValueInfo& target = function_.values[function_.resolve(instruction.inputs[0])];
        std::erase_if(held, [&](const auto& entry) {
          return target.kind != Kind::local_address || entry.first.first == target.index;
        });
      } else {
        held.clear();
      }
    }
  }

  // An address that nothing can load again goes nowhere.
  bool escapes_anew(const StoredAddress& stored) {
    const Plan& holder = plans_[stored.in.first];
    const bool escapes = holder.must_stay || holder.loaded_words.contains(stored.in.second / sizeof(Address));
    return escapes && !std::exchange(plans_[stored.of].must_stay, true);
  }

  void survey(const Instruction& instruction) {
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const ValueInfo& address = function_.values[instruction.inputs[i]];
      if (address.kind != Kind::local_address) continue;
      Plan& plan = plans_[address.index];
      plan.mentioned = true;
      if (instruction.opcode == Opcode::fresh) continue;
      if (const auto slot = instruction.opcode == Opcode::store && i == 2 ? slot_of(instruction) : std::nullopt) {
        stored_addresses_.push_back({address.index, *slot});
        continue;
      }
      const AccessSite& access = instruction.memory.access;
      const uint64_t offset = address.bits + instruction.immediate;
      const uint64_t size = function_.locals[address.index]->size;
      const bool plain = i == 0 && (instruction.opcode == Opcode::load || instruction.opcode == Opcode::store);
      if (!plain || offset >= size || offset + access.width > size || offset % access.width != 0) {
        plan.must_stay = true;
        continue;
      }
      for (uint32_t at = 0; at < access.width; at += access.value_width) {
        plan.spans.emplace(offset + at, access.value_width);
        if (instruction.opcode == Opcode::load) plan.loaded_words.insert((offset + at) / sizeof(Address));
      }
    }
  }

  bool cut(uint32_t local) {
    Plan& plan = plans_[local];
    if (!plan.mentioned || plan.must_stay) return false;
    const auto& object = function_.locals[local];
    const auto unset = static_cast<uint32_t>(function_.unset.size());
    function_.unset.push_back(object->source.name.empty() ? nullptr : object);
    std::set<uint64_t> edges;
    for (const auto& [offset, size] : plan.spans) edges.insert({offset, offset + size});
    for (const auto& [offset, size] : plan.spans) {
      for (auto edge = edges.find(offset); *edge < offset + size; ++edge) {
        const Piece piece{static_cast<uint32_t>(*std::next(edge) - *edge), static_cast<uint32_t>(variables_.size())};
        if (plan.pieces.try_emplace(*edge, piece).second) variables_.push_back({piece.size > 4, unset});
      }
    }
    return true;
  }

  void rewrite(Instruction instruction, std::vector<Instruction>& code) {
    const ValueInfo address = function_.values[instruction.inputs.empty() ? no_value : instruction.inputs[0]];
    if (address.kind != Kind::local_address || plans_[address.index].must_stay) {
      code.push_back(std::move(instruction));
      return;
    }
    const Plan& plan = plans_[address.index];
    if (instruction.opcode == Opcode::fresh) {
      for (const auto& [offset, piece] : plan.pieces) {
        const Variable& variable = variables_[piece.variable];
        set(piece, function_.leaf({Kind::undefined, variable.wide, variable.unset}), code);
      }
      return;
    }
    const uint32_t width = instruction.memory.access.value_width;
    for (uint32_t i = 0; i < instruction.memory.value_count(); ++i) {
      const uint64_t offset = address.bits + instruction.immediate + uint64_t{i} * width;
      if (instruction.opcode == Opcode::load) {
        function_.replace(instruction.results[i], read(plan, offset, instruction, code));
      } else {
        mark_for_trace(instruction, i, function_.locals[address.index], offset, code);
        Emitter emit(function_, code, instruction.site);
        for (auto piece = plan.pieces.find(offset); piece != plan.pieces.lower_bound(offset + width); ++piece) {
          set(piece->second, emit.extract(instruction.inputs[2 + i], piece->first - offset, piece->second.size), code);
        }
      }
    }
  }

  void mark_for_trace(const Instruction& store, uint32_t index, const std::shared_ptr<const MemoryObject>& local,
                      uint64_t offset, std::vector<Instruction>& code) const {
    const Value value = store.inputs[2 + index];
    if (function_.mark == nullptr || local->source.name.empty() || function_.is(value, Kind::local_address) ||
        !is_users(store.site))
      return;
    using enum ElementType::Class;
    const ElementType type{store.floating ? floating : signed_integer, store.memory.access.value_width};
    code.push_back({.opcode = Opcode::effect,
                    .inputs = {value},
                    .site = store.site,
                    .effect = function_.mark,
                    .immediate = offset,
                    .notes = std::make_shared<OpNotes>(OpNotes{.mark = Mark::set, .object = local, .type = type})});
  }

  Value read(const Plan& plan, uint64_t offset, const Instruction& load, std::vector<Instruction>& code) {
    const uint32_t width = load.memory.access.value_width;
    std::vector<Value> parts;
    std::vector<uint32_t> sizes;
    for (auto piece = plan.pieces.find(offset); piece != plan.pieces.lower_bound(offset + width); ++piece) {
      parts.push_back(function_.new_result(piece->second.size > 4));
      sizes.push_back(piece->second.size);
      code.push_back({.opcode = Opcode::get_variable, .results = {parts.back()}, .immediate = piece->second.variable});
    }
    Emitter emit(function_, code, load.site);
    return emit.extend_low(emit.join(parts, sizes), width, load.memory.signed_value);
  }

  static void set(const Piece& piece, Value value, std::vector<Instruction>& code) {
    code.push_back({.opcode = Opcode::set_variable, .inputs = {value}, .immediate = piece.variable});
  }

  Function& function_;
  std::vector<Plan> plans_;
  std::vector<StoredAddress> stored_addresses_;
  std::vector<Variable> variables_;
};

}  // namespace

bool promote_locals(Function& function) { return Promoter(function).run(); }

}  // namespace warpgrind::cpu::ir
