#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "support/small_float.h"

namespace warpgrind::cpu::isa {

// A comparison is the set of outcomes for which it holds.
enum Outcome : uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

// How a result is combined with one more operand: `.and` in `setp`, `.min` in a video instruction.
enum class Combine : uint8_t { none, conjunction, disjunction, difference, add, min, max };

// The width of the parts that a video operand's selector picks.
enum class Part : uint8_t { unselected, byte, half };

// What a spelling asks for beyond its opcode and types. It travels in `Op::immediate`; all zero asks for nothing.
// Pass it by reference: GCC does not vectorise a loop that copies it.
struct Modifiers {
  uint64_t ftz : 1;
  uint64_t sat : 1;
  uint64_t satfinite : 1;
  uint64_t relu : 1;
  uint64_t nan : 1;
  uint64_t clamp : 1;
  uint64_t plus_one : 1;
  uint64_t shift_7 : 1;
  uint64_t shift_15 : 1;
  uint64_t to_integral : 1;  // `rounding` is to a whole number: `.rni`.
  Rounding rounding : 2;
  uint64_t outcomes : 4;
  Combine combine : 3;
  uint64_t unused : 5;
  // The rest is for the dot product and video instructions.
  uint64_t signed_types : 3;  // Bit n: the spelling's nth type is `.s32`.
  uint64_t negated : 3;       // Bit n: input n has a minus sign.
  Part d_part : 2;
  Part a_part : 2;
  Part b_part : 2;
  uint64_t d_mask : 4;     // Bit n: the result's selector names part n.
  uint64_t a_digits : 12;  // The selector's digits, read as an octal number.
  uint64_t b_digits : 12;

  static Modifiers from_immediate(uint64_t immediate) { return std::bit_cast<Modifiers>(immediate); }
  bool is_signed(unsigned position) const { return ((signed_types >> position) & 1U) != 0; }
  bool is_negated(unsigned input) const { return ((negated >> input) & 1U) != 0; }
};
static_assert(sizeof(Modifiers) == sizeof(uint64_t));

// The immediate for a spelling as `spelling_of` gives it. Words that only tell forms apart, such as `.wide`, add
// nothing.
uint64_t encode_modifiers(std::string_view spelling);

}  // namespace warpgrind::cpu::isa
