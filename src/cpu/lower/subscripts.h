// Recovers the subscripts of `a[i][j]` from unoptimised PTX, which adds each index to the address in a step of its own.
//
// PTX shows `(&a[0][0])[j]` in just the same way, so the report looks at the source before it believes a finding. The
// search ends at a pointer that the source has put into a variable.
#pragma once

#include <memory>
#include <vector>

#include "cpu/lower/local_layout.h"
#include "model/declarations.h"

namespace warpgrind::cpu {

class Subscripts {
 public:
  struct InnerIndex {
    const ptx::Operand* index = nullptr;
    uint64_t extent = 0;
    uint32_t dimension = 0;
    std::shared_ptr<const MemoryObject> array;  // Null where it is reached through a pointer.
    bool follows_varying_index = false;
  };

  Subscripts(const ptx::Function& function, const Declarations& module, const LocalLayout& locals);

  // For a load, a store, or the passing of an address to an atomic function; else none.
  std::vector<InnerIndex> inner_indices_of(const ptx::Instruction& instruction) const;
  // Null unless the operand is a register that just one instruction writes.
  const ptx::Instruction* definition_of(const ptx::Operand& operand) const;

 private:
  struct Term {
    const ptx::Operand* index = nullptr;
    uint64_t scale = 1;
  };

  const ptx::Operand* address_in(const ptx::Instruction& instruction) const;
  bool is_variable(const ptx::Operand& reg) const { return function_.registers[reg.index].source.has_value(); }
  bool counts_compilers_loop(const ptx::Instruction& access, const ptx::Operand& index) const;
  Term term_of(const ptx::Operand& operand) const;
  std::shared_ptr<const MemoryObject> array_at(const ptx::Operand& root) const;

  const ptx::Function& function_;
  const Declarations& module_;
  const LocalLayout& locals_;
  std::vector<const ptx::Instruction*> definitions_;  // By register.
};

}  // namespace warpgrind::cpu
