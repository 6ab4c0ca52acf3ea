// What `cp.reduce.async.bulk` and `red.async` do to each element.
#pragma once

#include <optional>

#include "cpu/lower/modifiers.h"
#include "cpu/machine/target.h"

namespace warpgrind::cpu {

enum class Reduction : uint8_t { none, add, min, max, increment, decrement, bit_and, bit_or, bit_xor };

Reduction take_reduction(Modifiers& modifiers);
// In one atomic step. `site` is the reader of what was there.
void reduce_into(const Warp& warp, const Site* site, const Target& target, uint64_t offset, Reduction reduction,
                 ptx::Type type, Datum operand);

}  // namespace warpgrind::cpu
