#include "cpu/isa/modifiers.h"

#include <algorithm>
#include <array>

#include "ptx/spelling.h"
#include "support/text.h"

namespace warpgrind::cpu::isa {
namespace {

struct Word {
  std::string_view text;
  Modifiers meaning;
};

constexpr auto words = std::to_array<Word>({
    {"ftz", Modifiers{.ftz = 1}},
    {"sat", Modifiers{.sat = 1}},
    {"satfinite", Modifiers{.satfinite = 1}},
    {"relu", Modifiers{.relu = 1}},
    {"NaN", Modifiers{.nan = 1}},
    {"clamp", Modifiers{.clamp = 1}},
    {"po", Modifiers{.plus_one = 1}},
    {"shr7", Modifiers{.shift_7 = 1}},
    {"shr15", Modifiers{.shift_15 = 1}},
    {"rz", Modifiers{.rounding = Rounding::zero}},
    {"rm", Modifiers{.rounding = Rounding::down}},
    {"rp", Modifiers{.rounding = Rounding::up}},
    {"rni", Modifiers{.to_integral = 1}},
    {"rzi", Modifiers{.to_integral = 1, .rounding = Rounding::zero}},
    {"rmi", Modifiers{.to_integral = 1, .rounding = Rounding::down}},
    {"rpi", Modifiers{.to_integral = 1, .rounding = Rounding::up}},
    {"eq", Modifiers{.outcomes = equal}},
    {"ne", Modifiers{.outcomes = less | greater}},
    {"lt", Modifiers{.outcomes = less}},
    {"le", Modifiers{.outcomes = less | equal}},
    {"gt", Modifiers{.outcomes = greater}},
    {"ge", Modifiers{.outcomes = greater | equal}},
    {"lo", Modifiers{.outcomes = less}},
    {"ls", Modifiers{.outcomes = less | equal}},
    {"hi", Modifiers{.outcomes = greater}},
    {"hs", Modifiers{.outcomes = greater | equal}},
    {"equ", Modifiers{.outcomes = unordered | equal}},
    {"neu", Modifiers{.outcomes = unordered | less | greater}},
    {"ltu", Modifiers{.outcomes = unordered | less}},
    {"leu", Modifiers{.outcomes = unordered | less | equal}},
    {"gtu", Modifiers{.outcomes = unordered | greater}},
    {"geu", Modifiers{.outcomes = unordered | greater | equal}},
    {"num", Modifiers{.outcomes = less | equal | greater}},
    {"nan", Modifiers{.outcomes = unordered}},
    {"and", Modifiers{.combine = Combine::conjunction}},
    {"or", Modifiers{.combine = Combine::disjunction}},
    {"xor", Modifiers{.combine = Combine::difference}},
    {"add", Modifiers{.combine = Combine::add}},
    {"min", Modifiers{.combine = Combine::min}},
    {"max", Modifiers{.combine = Combine::max}},
});

// `operands` is such as `d.b0,-a.h1,b,c`.
Modifiers read_selectors(std::string_view operands) {
  Modifiers modifiers{};
  for (std::string_view operand : split(operands, ',')) {
    const bool negated = operand.starts_with('-');
    if (negated) operand.remove_prefix(1);
    if (operand.empty()) continue;
    if (negated && operand[0] >= 'a' && operand[0] <= 'c') modifiers.negated |= 1U << (operand[0] - 'a');
    if (operand.size() < 4) continue;
    const Part part = operand[2] == 'h' ? Part::half : Part::byte;
    unsigned digits = 0;
    unsigned mask = 0;
    for (const char digit : operand.substr(3)) {
      digits = (digits << 3) | (digit & 7);
      mask |= 1U << (digit & 3);
    }
    if (operand[0] == 'd') {
      modifiers.d_part = part;
      modifiers.d_mask = mask;
    } else if (operand[0] == 'a') {
      modifiers.a_part = part;
      modifiers.a_digits = digits;
    } else if (operand[0] == 'b') {
      modifiers.b_part = part;
      modifiers.b_digits = digits;
    }
  }
  return modifiers;
}

}  // namespace

uint64_t encode_modifiers(std::string_view spelling) {
  const size_t space = std::min(spelling.find(' '), spelling.size());
  Modifiers operands = read_selectors(spelling.substr(std::min(space + 1, spelling.size())));
  const ptx::Spelling parts(spelling.substr(0, space));
  uint64_t immediate = 0;
  unsigned position = 0;
  for (const std::string_view part : parts.modifiers()) {
    if (part == "s32" && position < 3) operands.signed_types |= 1U << position;
    if (part == "s32" || part == "u32") ++position;
    const auto* word = std::ranges::find(words, part, &Word::text);
    if (word != words.end()) immediate |= std::bit_cast<uint64_t>(word->meaning);
  }
  // With a single type the handler knows the sign already, and an immediate of zero lets it take its plain path.
  if (position < 2) operands.signed_types = 0;
  return immediate | std::bit_cast<uint64_t>(operands);
}

}  // namespace warpgrind::cpu::isa
