#include "gpu/instrument/linear_form.h"

#include <algorithm>
#include <utility>

#include "gpu/instrument/instructions.h"

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;

LinearForm scaled(LinearForm form, uint64_t factor) {
  for (auto& [unknown, own] : form.terms) own *= factor;
  form.index.factor *= factor;
  form.constant *= factor;
  return form;
}

}  // namespace

bool LinearForm::lies_between(const LinearForm& low, const LinearForm& high) const {
  const auto without = [](LinearForm form, uint32_t unknown) {
    const uint64_t factor = std::exchange(form.terms[unknown], 0);
    return std::pair(std::move(form), factor);
  };
  return std::ranges::any_of(terms, [&](const auto& term) {
    const auto [rest, factor] = without(*this, term.first);
    const auto [rest_of_low, least] = without(low, term.first);
    const auto [rest_of_high, most] = without(high, term.first);
    return least < factor && factor < most && most <= UINT32_MAX && rest == rest_of_low && rest == rest_of_high;
  });
}

LinearForm LinearForms::of(const ptx::Operand& operand) {
  if (operand.kind == Kind::integer) return {.constant = static_cast<uint64_t>(operand.value)};
  if (operand.kind == Kind::reg) {
    const auto known = registers_.find(operand.index);
    return known != registers_.end() ? known->second : registers_[operand.index] = fresh();
  }
  LinearForm form = fresh();
  if (operand.kind == Kind::address) form = of(operand.parts[0]);
  if (operand.kind == Kind::symbol || operand.kind == Kind::variable) {
    form = symbols_.try_emplace({operand.name, operand.index}, form).first->second;
  }
  form.constant += operand.value;
  return form;
}

uint32_t LinearForms::unknown_for(const LinearForm::Terms& terms, int64_t constant, bool is_signed) {
  return widenings_.try_emplace({terms, constant, is_signed}, unknowns_++).first->second;
}

LinearForm LinearForms::sum(LinearForm a, LinearForm b) {
  // Only one index is kept apart; the other becomes an unknown, constant and all.
  if (a.index.factor == 0 || (b.index.factor != 0 && a.index.constant == 0)) std::swap(a, b);
  if (b.index.factor != 0) a.terms[unknown_for({{b.index.unknown, 1}}, b.index.constant, false)] += b.index.factor;
  for (const auto& [unknown, factor] : b.terms) a.terms[unknown] += factor;
  a.constant += b.constant;
  return a;
}

LinearForm LinearForms::widened(const LinearForm& narrow, bool is_signed) {
  return {.index = {unknown_for(narrow.terms, 0, is_signed), 1, static_cast<int32_t>(narrow.constant)}};
}

LinearForm LinearForms::result_of(const ptx::Instruction& instruction) {
  constexpr size_t most_terms = 16;
  const ptx::Spelling spelling(instruction.spelling);
  if (!is_pure(function_, instruction) || spelling.has("sat") || spelling.types().empty()) return fresh();
  const ptx::Type type = spelling.types().back();
  const uint32_t size = ptx::size_of(type);
  LinearForm a = of(instruction.operands[1]);
  if (size < 4 || a.terms.size() > most_terms) return fresh();
  const std::string_view opcode = spelling.opcode();
  if (opcode == "mov" || (opcode == "cvta" && spelling.is_in(ptx::Space::global))) return a;
  if (opcode == "cvt" && size == 4 && ptx::size_of(spelling.types().front()) == 8) {
    return widened(a, ptx::is_signed(type));
  }
  if (instruction.operands.size() != 3) return fresh();
  const ptx::Operand& second = instruction.operands[2];
  if (opcode == "add") return sum(a, of(second));
  if (opcode == "sub") return sum(a, scaled(of(second), -1));
  if (second.kind != Kind::integer || second.value < 0 || second.value > INT32_MAX) return fresh();
  if (opcode == "shl" && second.value < 32) return scaled(a, uint64_t{1} << second.value);
  if (opcode == "mul" && spelling.has("lo")) return scaled(a, second.value);
  return opcode == "mul" && spelling.has("wide") ? scaled(widened(a, ptx::is_signed(type)), second.value) : fresh();
}

void LinearForms::step_over(const ptx::Instruction& instruction) {
  for (const uint32_t target : written_registers(instruction)) {
    LinearForm result = result_of(instruction);
    registers_[target] = std::move(result);
  }
}

}  // namespace warpgrind::gpu
