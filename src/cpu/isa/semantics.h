// The instructions that compute registers from registers, looked up by their spelling.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/base/op.h"
#include "cpu/base/simd_level.h"
#include "ptx/module.h"

namespace warpgrind::cpu {

// How undefined input bits reach the result, within a lane.
enum class ShadowRule : uint8_t {
  whole,     // Any undefined input bit spoils the whole result.
  upward,    // A bit depends only on input bits at or below it: add, sub, neg.
  product,   // As `upward` for `a * b (+ c)` on integers, but a defined zero factor hides the other.
  bitwise,   // A bit depends on the same bit of each input: xor, not.
  bit_and,   // As `bitwise`, but a defined 0 decides.
  bit_or,    // As `bitwise`, but a defined 1 decides.
  equality,  // Integers that differ in a defined bit are known to be unequal.
  select,    // `selp`: the input that is not chosen does not matter.
  // Bits of the `data_inputs` are only moved, copied or dropped, so the instruction can be run on their undefined
  // bits too; the other inputs steer. Shifts, integer conversions, bfe, bfi, prmt, brev.
  moves,
  divide,  // As `whole`, and a zero in the second input makes the result undefined. Integer div and rem.
};

struct Semantics {
  std::string spelling;
  std::array<Handler, simd_level_count> run{};  // By SimdLevel. Never traps, whatever the lanes hold.
  uint64_t immediate = 0;                       // Given to the handler in `Op::immediate`.
  // The first operand gives the results and the others the inputs, lists and pairs flattened in order.
  std::vector<ptx::Type> results;
  std::vector<ptx::Type> inputs;
  // The carry flag is a predicate that the instruction's text does not show; it comes last in the lists above.
  bool writes_carry = false;
  bool reads_carry = false;
  // All 32 lanes execute it together and each result may depend on every lane, as in `mma`.
  bool warp_wide = false;
  ShadowRule rule = ShadowRule::whole;
  uint8_t data_inputs = 0;  // For `ShadowRule::moves`: bit n stands for input n.
};

// Null where the form is not modelled. The counts are those of the flattened operands, without the carry flag.
// Equal arguments give the same object, which lives as long as the process. Safe to call from any thread.
const Semantics* find_semantics(std::string_view spelling, size_t result_count, size_t input_count);

// What to give `find_semantics` for an instruction: its spelling, followed for a video instruction by the selectors
// and minus signs of its operands, which are then part of its meaning: `vmad.s32.s32.s32 d,-a.b0,b.h1,c`.
std::string spelling_of(const ptx::Instruction& instruction);

// Every spelling with every count of operands, video selectors aside.
std::vector<const Semantics*> all_semantics();

// For the manual: one row per entry of the tables, in the notation of cpu/isa/syntax.h.
struct FormSummary {
  std::string_view family;
  std::string_view syntax;
};
std::vector<FormSummary> form_summaries();

}  // namespace warpgrind::cpu
