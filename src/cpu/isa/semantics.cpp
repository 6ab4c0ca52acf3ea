#include "cpu/isa/semantics.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

#include "cpu/isa/form.h"
#include "cpu/isa/syntax.h"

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
});

struct Spelled {
  const Form* form;
  const Variant* variant;
  std::string spelling;

  size_t result_count() const { return variant->results.size() - (variant->writes_carry ? 1 : 0); }
  size_t input_count() const { return variant->inputs.size() - (variant->reads_carry ? 1 : 0); }
};

std::string key_of(std::string_view spelling, size_t result_count, size_t input_count) {
  return fmt::format("{}{},{}", isa::canonical(spelling), result_count, input_count);
}

// Spells out an opcode's forms when it is first asked for, since a program uses few of them.
class Table {
 public:
  const Semantics* find(std::string_view spelling, size_t result_count, size_t input_count) {
    const std::scoped_lock lock(mutex_);
    auto [answer, is_new] = answers_.try_emplace(fmt::format("{} {},{}", spelling, result_count, input_count));
    if (is_new) {
      const Spellings& spellings = spellings_of(isa::opcode_of(spelling));
      const auto found = spellings.find(key_of(spelling.substr(0, spelling.find(' ')), result_count, input_count));
      if (found != spellings.end()) answer->second = describe(found->second, spelling);
    }
    return answer->second ? &*answer->second : nullptr;
  }

  std::vector<Spelled> everything() {
    const std::scoped_lock lock(mutex_);
    std::set<std::string_view> opcodes;
    for (const Family& family : families) {
      for (const Form& form : family.forms()) opcodes.insert(isa::opcode_of(form.syntax));
    }
    std::vector<Spelled> all;
    for (const std::string_view opcode : opcodes) {
      for (const auto& [key, spelled] : spellings_of(opcode)) all.push_back(spelled);
    }
    return all;
  }

 private:
  using Spellings = std::unordered_map<std::string, Spelled>;

  static void add_spellings(const Form& form, Spellings& spellings) {
    for (const Variant& variant : form.variants) {
      if (variant.types.empty()) continue;
      for (std::string& spelling : isa::expand(form.syntax, variant.types)) {
        Spelled spelled{&form, &variant, std::move(spelling)};
        spellings.try_emplace(key_of(spelled.spelling, spelled.result_count(), spelled.input_count()),
                              std::move(spelled));
      }
    }
  }

  const Spellings& spellings_of(std::string_view opcode) {
    auto [entry, is_new] = opcodes_.try_emplace(std::string(opcode));
    if (!is_new) return entry->second;
    for (const Family& family : families) {
      for (const Form& form : family.forms()) {
        if (form.syntax.starts_with(opcode) && isa::opcode_of(form.syntax) == opcode)
          add_spellings(form, entry->second);
      }
    }
    return entry->second;
  }

  static Semantics describe(const Spelled& spelled, std::string_view spelling) {
    const Variant& variant = *spelled.variant;
    const uint64_t immediate = isa::encode_modifiers(spelling);
    return {
        .spelling = std::string(spelling),
        .run = immediate == 0 ? variant.plain : variant.modified,
        .immediate = immediate,
        .results = {variant.results.begin(), variant.results.end()},
        .inputs = {variant.inputs.begin(), variant.inputs.end()},
        .writes_carry = variant.writes_carry,
        .reads_carry = variant.reads_carry,
        .rule = spelled.form->rule,
        .data_inputs = spelled.form->data_inputs,
    };
  }

  std::mutex mutex_;
  std::unordered_map<std::string, Spellings> opcodes_;
  std::unordered_map<std::string, std::optional<Semantics>> answers_;
};

// Never destroyed: a static destructor of the program may still launch a kernel.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

std::string list_types(const Form& form, size_t position) {
  std::vector<ptx::Type> seen;
  std::string list;
  for (const Variant& variant : form.variants) {
    if (position >= variant.types.size() || std::ranges::count(seen, variant.types[position]) != 0) continue;
    seen.push_back(variant.types[position]);
    list += fmt::format("{}{}", list.empty() ? "" : " ", ptx::name_of(seen.back()));
  }
  return list;
}

}  // namespace

const Semantics* find_semantics(std::string_view spelling, size_t result_count, size_t input_count) {
  return table().find(spelling, result_count, input_count);
}

std::string spelling_of(const ptx::Instruction& instruction) {
  const auto decorated = [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::reg && (operand.negated || !operand.name.empty());
  };
  constexpr std::string_view letters = "dabc";
  std::string spelling = instruction.spelling;
  const bool is_video = spelling.starts_with('v') && !spelling.starts_with("vote");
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
  for (const Spelled& spelled : table().everything()) {
    all.push_back(find_semantics(spelled.spelling, spelled.result_count(), spelled.input_count()));
  }
  return all;
}

std::vector<FormSummary> form_summaries() {
  std::vector<FormSummary> rows;
  for (const Family& family : families) {
    for (const Form& form : family.forms()) {
      FormSummary row{family.name, std::string(form.syntax)};
      if (form.syntax.find("type") != std::string_view::npos) row.types = list_types(form, 0);
      if (form.syntax.find(".atype") != std::string_view::npos) row.types += "; " + list_types(form, 1);
      const auto same = [&](const FormSummary& other) {
        return other.syntax == row.syntax && other.types == row.types;
      };
      if (std::ranges::none_of(rows, same)) rows.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace warpgrind::cpu
