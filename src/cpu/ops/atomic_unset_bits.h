// Which bits of a word are undefined after an atomic operation, where some were before it or in its operands.
#pragma once

#include "cpu/machine/local_memory.h"
#include "cpu/program/program.h"

namespace warpgrind::cpu {

enum class AtomicRule : uint8_t { whole, add, add_halves, bit_and, bit_or, bit_xor, exchange, compare_and_swap };

struct AtomicInputs {
  Datum old;
  Datum b;
  Datum c;
  uint32_t size = 0;
};

struct AtomicOutcome {
  UnsetBits unset;
  uint64_t touched = 0;  // Whole bytes. The others keep their origin, as the neighbours of a narrow counter do.
};

AtomicOutcome unset_bits_after(AtomicRule rule, const AtomicInputs& inputs, const OpDetails& details,
                               const Program& program);

}  // namespace warpgrind::cpu
