// Decides which accesses of a function need a check, which share one, and how early each can be made.
//
// A stretch is straight code that meets no other thread. Its checks move up to as few points as the addresses allow, so
// that the loads behind a point can all be in flight together. Accesses whose addresses differ by a constant share a
// check, a run with a constant stride is checked at its ends, and what provably lies within its variable is not at all.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "gpu/instrument/instructions.h"
#include "gpu/instrument/provenance.h"

namespace warpgrind::gpu {

struct Access {
  uint32_t position = 0;  // Index in `Function::instructions`.
  MemoryOperand operand;
  Provenance provenance;
  bool stands_for_others = false;
  // The least and the greatest distance of their addresses from its own.
  int64_t lowest = 0;
  int64_t highest = 0;

  // It must keep to the shared or local variable that is its source.
  bool has_private_source() const {
    return provenance.source.is_private() &&
           (operand.space == ptx::Space::generic || operand.space == provenance.source.variable->space);
  }
  // Its bounds are never those of an allocation.
  bool is_private() const { return operand.space == ptx::Space::shared || has_private_source(); }
  // A local address that may lie in any variable is looked up as a generic one.
  bool is_generic() const {
    return operand.space == ptx::Space::generic || (operand.space == ptx::Space::local && !is_private());
  }
  // An address in shared memory is compared in 32 bits, as the hardware takes it.
  bool is_narrow() const { return operand.space == ptx::Space::shared; }
  ptx::Type address_type() const { return is_narrow() ? ptx::Type::b32 : ptx::Type::b64; }
  int address_bits() const { return is_narrow() ? 32 : 64; }
};

// All its accesses are good if `first` is aligned and the bytes from `begin` to `end`, counted from there, are in
// bounds.
struct Check {
  Access first;
  int64_t begin = 0;
  int64_t end = 0;
  bool is_aligned_as_source = true;  // Each offset from the source is a multiple of the width.
  // Where the accesses differ in a 32-bit index, that must not wrap: `last` must lie `distance` bytes from `first`.
  std::optional<Access> last;
  int64_t distance = 0;
};

struct Stretch {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::map<uint32_t, std::vector<Check>> points;  // By the instruction that they come before; the first is `begin`.
  std::multimap<uint32_t, Access> accesses;       // Those that the checks cover, by position.
};

// Those that need a check, by position. Unrolled code has thousands of matrix instructions, so of those that one line
// makes in straight code at constant distances, the first stands for all.
std::multimap<uint32_t, Access> plan_irregular_checks(const ptx::Function& function, const Provenances& provenances);

// In the order of the code.
// With `may_be_given_rounded`, any atomic may be on an address that another function has rounded down.
std::vector<Stretch> plan_checks(const ptx::Function& function, const Provenances& provenances,
                                 bool may_be_given_rounded = false);

}  // namespace warpgrind::gpu
