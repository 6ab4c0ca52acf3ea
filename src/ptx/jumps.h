#pragma once

#include <set>

#include "ptx/module.h"

namespace warpgrind::ptx {

// The positions of the instructions that a branch can lead to.
inline std::set<uint32_t> jump_targets(const Function& function) {
  std::set<uint32_t> targets;
  for (const Label& label : function.labels) {
    if (label.targets.empty()) targets.insert(label.instruction);
  }
  return targets;
}

}  // namespace warpgrind::ptx
