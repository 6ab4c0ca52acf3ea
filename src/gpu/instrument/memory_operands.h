// Which memory an instruction touches, by the PTX ISA.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/warp_access.h"
#include "ptx/module.h"

namespace warpgrind::gpu {

// How far an access reaches where that is not its width: `count * bits_each / 8 + bytes`. A `count` that is a predicate
// makes it reach nothing where it holds.
struct Reach {
  const ptx::Operand* count = nullptr;
  uint32_t bits_each = 8;
  uint32_t bytes = 0;
};

// One address that an instruction reads or writes, in memory that is checked.
struct MemoryOperand {
  const ptx::Operand* address = nullptr;
  ptx::Space space = ptx::Space::generic;  // Constant memory counts as global.
  uint32_t width = 0;                      // The address must be a multiple of it.
  AccessSite::Action action = AccessSite::Action::read;
  bool may_be_remote = false;  // In the shared memory of another block of the cluster.
  std::optional<Reach> reach;
  uint32_t lanes = warp_size;  // The addresses of the others are not used.
  bool is_bulk = false;

  const ptx::Operand& base() const { return address->parts[0]; }
};
std::vector<MemoryOperand> memory_operands(const ptx::Instruction& instruction);

// It has an access that is more than one word of one thread, and so cannot share a check with others.
bool has_irregular_access(const ptx::Instruction& instruction);
// `memory_operands` does not cover all that it touches. That holds for any instruction with an address that is unknown
// here, so none passes unnoticed.
bool is_unchecked_access(const ptx::Instruction& instruction);

}  // namespace warpgrind::gpu
