#include "gpu/instrument/check_plan.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "gpu/instrument/linear_form.h"
#include "ptx/jumps.h"

namespace warpgrind::gpu {
namespace {

constexpr uint32_t longest_stretch = 1024;
// The addresses of a point's checks all hold registers until their accesses.
constexpr size_t most_checks_at_a_point = 12;
constexpr int64_t widest_check = 1 << 28;

// False where it provably lies within its variable.
bool needs_check(const ptx::Function& function, const Provenances& provenances, const Access& access) {
  const Provenance& provenance = access.provenance;
  const Source& source = provenance.source;
  if (source.kind != Source::Kind::variable) return true;
  // Inline PTX may declare a global variable within a function.
  const auto is_it = [&](const ptx::Variable& own) { return &own == source.variable; };
  if (!source.is_private() && std::ranges::any_of(function.variables, is_it)) return false;
  const ptx::Space space = access.operand.space;
  const bool fits_space =
      source.is_private() ? access.has_private_source() : space == ptx::Space::generic || space == ptx::Space::global;
  const uint32_t width = access.operand.width;
  return !fits_space || access.operand.reach || !provenance.offset ||
         provenance.offset->most + width > provenances.size_of(source) ||
         std::min(provenance.alignment, provenances.alignment_of(source)) < width;
}

// Accesses that may share a check.
class Group {
 public:
  Group(const Access& access, LinearForm form) : members_{{access, std::move(form)}} {}

  bool admit(const Access& access, const LinearForm& form) {
    const Member& one = members_.front();
    const auto distance = static_cast<int64_t>(uint64_t{0} + form.displacement() - one.form.displacement());
    const bool fits = form.differs_by_constant_from(one.form) && access.operand.space == one.access.operand.space &&
                      access.operand.width == one.access.operand.width &&
                      access.operand.may_be_remote == one.access.operand.may_be_remote &&
                      access.provenance.source == one.access.provenance.source && distance < widest_check &&
                      distance > -widest_check && distance % access.operand.width == 0;
    if (fits) members_.push_back({access, form});
    return fits;
  }

  Check check() const {
    const auto [first, last] =
        std::ranges::minmax_element(members_, {}, [](const Member& member) { return member.form.index.constant; });
    const auto distance_to = [origin = first->form.displacement()](const Member& member) {
      return member.form.displacement() - origin;
    };
    Check check{first->access};
    for (const Member& member : members_) {
      check.begin = std::min(check.begin, distance_to(member));
      check.end = std::max(check.end, distance_to(member) + member.access.operand.width);
    }
    check.is_aligned_as_source = first->access.provenance.alignment >= first->access.operand.width;
    if (first->form.index.constant != last->form.index.constant) {
      check.last = last->access;
      check.distance = distance_to(*last);
    }
    return check;
  }

  // Whether, whatever the stride, its one access lies between those of two others that are held to the same bounds.
  bool lies_between(const Group& low, const Group& high) const {
    const Member& own = members_.front();
    const Source& source = own.access.provenance.source;
    const auto is_alike = [&](const Group& other) {
      const Access& access = other.members_.front().access;
      return other.members_.size() == 1 && access.provenance.source == source &&
             access.operand.space == own.access.operand.space && access.operand.width == own.access.operand.width &&
             access.provenance.alignment >= access.operand.width;
    };
    const bool has_own_bounds = source.kind == Source::Kind::parameter || source.kind == Source::Kind::loaded;
    return has_own_bounds && is_alike(*this) && is_alike(low) && is_alike(high) &&
           own.form.lies_between(low.members_.front().form, high.members_.front().form);
  }

 private:
  struct Member {
    Access access;
    LinearForm form;
  };
  std::vector<Member> members_;
};

bool is_implied(const Group& group, std::span<const Group> others) {
  return std::ranges::any_of(others, [&](const Group& low) {
    return std::ranges::any_of(others, [&](const Group& high) { return group.lies_between(low, high); });
  });
}

class StretchPlanner {
 public:
  StretchPlanner(const ptx::Function& function, const Provenances& provenances)
      : function_(function), provenances_(provenances), forms_(function) {}

  Stretch plan(uint32_t begin, uint32_t end, bool may_be_given_rounded) && {
    for (uint32_t position = begin; position < end; ++position) {
      const ptx::Instruction& instruction = function_.instructions[position];
      for (const MemoryOperand& operand : memory_operands(instruction)) {
        Access access{position, operand, provenances_.of(*operand.address)};
        // The word around a buffer's last byte may reach past its end.
        const bool is_rounded = access.provenance.rounded_to == operand.width ||
                                (may_be_given_rounded && operand.width <= 4 && is_atomic(instruction));
        if (is_rounded && operand.action != AccessSite::Action::write) access.operand.width = 1;
        if (needs_check(function_, provenances_, access)) place(access);
      }
      step_over(instruction, position);
    }
    for (const auto& [point, groups] : groups_) {
      for (const Group& group : groups) {
        if (!is_implied(group, groups)) stretch_.points[point].push_back(group.check());
      }
    }
    if (!groups_.empty()) stretch_.begin = groups_.begin()->first;
    return std::move(stretch_);
  }

 private:
  uint32_t ready_at(const ptx::Operand& operand) const {
    const auto known = operand.kind == ptx::Operand::Kind::reg ? ready_.find(operand.index) : ready_.end();
    return known != ready_.end() ? known->second : 0;
  }

  void step_over(const ptx::Instruction& instruction, uint32_t position) {
    uint32_t ready = position + 1;
    if (is_pure(function_, instruction)) {
      ready = 0;
      for (const auto& input : std::span(instruction.operands).subspan(1)) ready = std::max(ready, ready_at(input));
    }
    for (const uint32_t target : written_registers(instruction)) ready_[target] = ready;
    forms_.step_over(instruction);
  }

  void place(const Access& access) {
    stretch_.accesses.emplace(access.position, access);
    stretch_.end = access.position + 1;
    const LinearForm form = forms_.of(*access.operand.address);
    for (auto point = groups_.lower_bound(ready_at(access.operand.base())); point != groups_.end(); ++point) {
      std::vector<Group>& groups = point->second;
      if (std::ranges::any_of(groups, [&](Group& group) { return group.admit(access, form); })) return;
      if (groups.size() < most_checks_at_a_point) return groups.push_back({access, form});
    }
    groups_[access.position].emplace_back(access, form);
  }

  const ptx::Function& function_;
  const Provenances& provenances_;
  LinearForms forms_;
  std::unordered_map<uint32_t, uint32_t> ready_;  // By register: the first position at which it can be computed.
  std::map<uint32_t, std::vector<Group>> groups_;
  Stretch stretch_;
};

// The matrix instructions of some straight code that stand for later ones.
class TileRuns {
 public:
  explicit TileRuns(const ptx::Function& function) : function_(function), forms_(function) {}

  void step_over(const ptx::Instruction& instruction) { forms_.step_over(instruction); }

  void begin_with(Access& access) {
    if (may_be_joined(access)) runs_.push_back({&access, forms_.of(*access.operand.address), stride_of(access)});
  }

  bool absorbs(const Access& access) {
    if (!may_be_joined(access)) return false;
    const LinearForm form = forms_.of(*access.operand.address);
    for (const Run& run : runs_) {
      const auto distance = static_cast<int64_t>(form.constant - run.form.constant);
      if (form.terms != run.form.terms || form.index != run.form.index || stride_of(access) != run.stride ||
          !are_alike(access, *run.first) || distance >= widest_check || distance <= -widest_check ||
          distance % access.operand.width != 0)
        continue;
      run.first->stands_for_others = true;
      run.first->lowest = std::min(run.first->lowest, distance);
      run.first->highest = std::max(run.first->highest, distance);
      return true;
    }
    return false;
  }

 private:
  struct Run {
    Access* first;
    LinearForm form;
    LinearForm stride;
  };

  const ptx::Instruction& instruction_of(const Access& access) const { return function_.instructions[access.position]; }
  bool may_be_joined(const Access& access) const {
    return !instruction_of(access).guard && ptx::Spelling(instruction_of(access).spelling).has("sync");
  }
  LinearForm stride_of(const Access& access) {
    const std::optional<Reach>& reach = access.operand.reach;
    return reach && reach->count != nullptr ? forms_.of(*reach->count) : LinearForm();
  }
  bool are_alike(const Access& one, const Access& other) const {
    return instruction_of(one).spelling == instruction_of(other).spelling &&
           one.provenance.source == other.provenance.source && lines_of(one) == lines_of(other);
  }
  // With those of the calls that lead to it.
  std::vector<uint32_t> lines_of(const Access& access) const {
    std::vector<uint32_t> lines;
    for (uint32_t at = instruction_of(access).location; at != 0; at = function_.locations[at].inlined_at)
      lines.push_back(function_.locations[at].line);
    return lines;
  }

  const ptx::Function& function_;
  LinearForms forms_;
  std::vector<Run> runs_;
};

}  // namespace

std::multimap<uint32_t, Access> plan_irregular_checks(const ptx::Function& function, const Provenances& provenances) {
  if (std::ranges::none_of(function.instructions, has_irregular_access)) return {};
  const std::set<uint32_t> labelled = ptx::jump_targets(function);
  std::multimap<uint32_t, Access> planned;
  std::optional<TileRuns> runs;
  for (uint32_t position = 0; position < function.instructions.size(); ++position) {
    const ptx::Instruction& instruction = function.instructions[position];
    if (!runs || labelled.contains(position)) runs.emplace(function);
    for (const MemoryOperand& operand :
         has_irregular_access(instruction) ? memory_operands(instruction) : std::vector<MemoryOperand>()) {
      const Access access{position, operand, provenances.of(*operand.address)};
      if (needs_check(function, provenances, access) && !runs->absorbs(access))
        runs->begin_with(planned.emplace(position, access)->second);
    }
    runs->step_over(instruction);
    if (ptx::Spelling(instruction.spelling).is_any_of({"bra", "brx", "call", "ret", "exit", "trap"})) runs.reset();
  }
  return planned;
}

std::vector<Stretch> plan_checks(const ptx::Function& function, const Provenances& provenances,
                                 bool may_be_given_rounded) {
  const std::set<uint32_t> labelled = ptx::jump_targets(function);
  const auto is_plain = [&](uint32_t position) {
    return position < function.instructions.size() && may_be_duplicated(function, function.instructions[position]);
  };
  std::vector<Stretch> stretches;
  for (uint32_t begin = 0, end = 0; begin < function.instructions.size(); begin = end) {
    end = begin + 1;
    if (!is_plain(begin)) continue;
    while (is_plain(end) && !labelled.contains(end) && end - begin < longest_stretch) ++end;
    Stretch stretch = StretchPlanner(function, provenances).plan(begin, end, may_be_given_rounded);
    if (!stretch.points.empty()) stretches.push_back(std::move(stretch));
  }
  return stretches;
}

}  // namespace warpgrind::gpu
