#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cpu/ir/ir.h"
#include "ptx/module.h"

namespace warpgrind::cpu {

// The compiler packs all locals of a function into one gapless depot. This takes it apart again, so that each local
// has bounds of its own: the debug sections give the extents of named ones, and any other begins at an offset whose
// address the code takes.
class LocalLayout {
 public:
  LocalLayout(const ptx::Function& source, ir::Function& function);

  // The depot whose address a register such as `%SP` holds.
  std::optional<uint32_t> depot_in(const ptx::Operand& operand) const;
  // `variable` is a depot, or any other variable of the function in local or parameter space.
  ir::Value address(uint32_t variable, int64_t offset);
  // The locals that start out unwritten at each call.
  const std::vector<uint32_t>& declared_locals() const { return declared_; }

 private:
  struct Part {
    uint32_t local = 0;
    int64_t start = 0;  // The offset in the variable of the local's first byte.
  };

  void find_depot_registers();
  void split(uint32_t variable);
  uint32_t add_local(MemoryObject object);

  const ptx::Function& source_;
  ir::Function& function_;
  std::unordered_map<uint32_t, uint32_t> depot_by_register_;
  std::unordered_map<uint32_t, std::vector<int64_t>> taken_offsets_;
  std::unordered_map<uint32_t, std::map<int64_t, Part>> locals_by_offset_;
  std::vector<uint32_t> declared_;
};

}  // namespace warpgrind::cpu
