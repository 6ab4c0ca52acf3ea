#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/ir/ir.h"
#include "ptx/frame.h"

namespace warpgrind::cpu {

// Makes each part of a function's frame a local of its own.
class LocalLayout : public ptx::Frame {
 public:
  LocalLayout(const ptx::Function& source, ir::Function& function);

  // `variable` is a depot, or any other variable of the function in local or parameter space.
  ir::Value address(uint32_t variable, int64_t offset);
  // The locals that start out unwritten at each call.
  const std::vector<uint32_t>& declared_locals() const { return declared_; }

 private:
  uint32_t add_local(MemoryObject object);

  const ptx::Function& source_;
  ir::Function& function_;
  std::vector<uint32_t> declared_;  // By part.
  std::unordered_map<uint32_t, uint32_t> local_of_parameter_;
};

}  // namespace warpgrind::cpu
