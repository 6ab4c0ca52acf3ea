#include "cpu/isa/semantics.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

#include "cpu/isa/form.h"
#include "cpu/isa/syntax.h"
#include "ptx/spelling.h"

namespace warpgrind::cpu {
namespace {

using isa::Form;
using isa::Variant;

struct Family {
  std::string_view name;
  std::span<const Form> (*forms)();
};

constexpr auto families = std::to_array<Family>({
    {"integer arithmetic", isa::integer_forms},
    {"logic, shifts and bit fields", isa::bit_forms},
    {"comparison and selection", isa::comparison_forms},
    {"floating point", isa::floating_forms},
    {"half precision", isa::half_forms},
    {"conversion", isa::conversion_forms},
    {"video", isa::video_forms},
    {"matrix", isa::matrix_forms},
});

struct Candidate {
  const Form* form;
  const Variant* variant;  // Null where the form describes itself.
  std::string spelling;
};

Semantics describe(const Candidate& candidate, std::string_view spelling) {
  if (candidate.variant == nullptr) return candidate.form->describe(spelling);
  const Variant& variant = *candidate.variant;
  const uint64_t immediate = isa::encode_modifiers(spelling);
  return {
      .spelling = std::string(spelling),
      .run = immediate == 0 ? variant.plain : variant.modified,
      .immediate = immediate,
      .results = {variant.results.begin(), variant.results.end()},
      .inputs = {variant.inputs.begin(), variant.inputs.end()},
      .writes_carry = variant.writes_carry,
      .reads_carry = variant.reads_carry,
      .rule = candidate.form->rule,
      .data_inputs = candidate.form->data_inputs,
  };
}

// Without the carry flag.
std::pair<size_t, size_t> operand_counts(const Semantics& semantics) {
  return {semantics.results.size() - (semantics.writes_carry ? 1 : 0),
          semantics.inputs.size() - (semantics.reads_carry ? 1 : 0)};
}

template <class Wanted>
std::vector<Candidate> spell_out(Wanted wanted) {
  std::vector<Candidate> candidates;
  const auto add = [&](const Form& form, const Variant* variant, std::span<const ptx::Type> types) {
    for (std::string& spelling : isa::expand(form.syntax, types))
      candidates.push_back({&form, variant, std::move(spelling)});
  };
  for (const Family& family : families) {
    for (const Form& form : family.forms()) {
      if (!wanted(form)) continue;
      if (form.describe != nullptr) add(form, nullptr, {});
      for (const Variant& variant : form.variants) {
        if (!variant.types.empty()) add(form, &variant, variant.types);
      }
    }
  }
  return candidates;
}

// Spells out an opcode's forms when it is first asked for, since a program uses few of them.
class Table {
 public:
  // One for each count of operands that the spelling can have.
  const std::vector<Semantics>& meanings_of(std::string_view spelling) {
    const std::scoped_lock lock(mutex_);
    auto [entry, is_new] = meanings_.try_emplace(std::string(spelling));
    if (!is_new) return entry->second;
    const std::string_view without_selectors = spelling.substr(0, spelling.find(' '));
    load(ptx::Spelling(without_selectors).opcode());
    const auto found = candidates_.find(isa::canonical(without_selectors));
    if (found == candidates_.end()) return entry->second;
    for (const Candidate& candidate : found->second) {
      Semantics semantics = describe(candidate, spelling);
      if (std::ranges::count(entry->second, operand_counts(semantics), operand_counts) == 0)
        entry->second.push_back(std::move(semantics));
    }
    return entry->second;
  }

 private:
  void load(std::string_view opcode) {
    if (!loaded_.emplace(opcode).second) return;
    for (Candidate& candidate : spell_out([&](const Form& form) { return isa::opcode_of(form.syntax) == opcode; })) {
      candidates_[isa::canonical(candidate.spelling)].push_back(std::move(candidate));
    }
  }

  std::mutex mutex_;
  std::set<std::string> loaded_;
  std::unordered_map<std::string, std::vector<Candidate>> candidates_;
  std::unordered_map<std::string, std::vector<Semantics>> meanings_;
};

// Never destroyed: a static destructor of the program may still launch a kernel.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

const Semantics* find_semantics(std::string_view spelling, size_t result_count, size_t input_count) {
  const std::vector<Semantics>& meanings = table().meanings_of(spelling);
  const auto found = std::ranges::find(meanings, std::pair(result_count, input_count), operand_counts);
  return found == meanings.end() ? nullptr : &*found;
}

std::string spelling_of(const ptx::Instruction& instruction) {
  const auto decorated = [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::reg && (operand.negated || !operand.name.empty());
  };
  constexpr std::string_view letters = "dabc";
  std::string spelling = instruction.spelling;
  const bool is_video = instruction.opcode().starts_with('v') && instruction.opcode() != "vote";
  if (!is_video || instruction.operands.size() > letters.size() ||
      std::ranges::none_of(instruction.operands, decorated)) {
    return spelling;
  }
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    const ptx::Operand& operand = instruction.operands[i];
    spelling += fmt::format("{}{}{}", i == 0 ? ' ' : ',', operand.negated ? "-" : "", letters[i]);
    if (!operand.name.empty()) spelling += "." + operand.name;
  }
  return spelling;
}

std::vector<const Semantics*> all_semantics() {
  std::vector<const Semantics*> all;
  std::set<std::string> seen;
  for (const Candidate& candidate : spell_out([](const Form&) { return true; })) {
    if (!seen.insert(isa::canonical(candidate.spelling)).second) continue;
    for (const Semantics& semantics : table().meanings_of(candidate.spelling)) all.push_back(&semantics);
  }
  return all;
}

std::vector<FormSummary> form_summaries() {
  std::vector<FormSummary> rows;
  for (const Family& family : families) {
    for (const Form& form : family.forms()) rows.push_back({family.name, form.syntax});
  }
  return rows;
}

}  // namespace warpgrind::cpu
