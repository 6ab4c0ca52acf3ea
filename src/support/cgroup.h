// What the control groups of a container or a batch job allow this process.
#pragma once

#include <cstdint>
#include <string>

namespace warpgrind {

// The tightest limits of the process's own group and those above it. UINT64_MAX stands for none.
struct CgroupLimits {
  uint64_t memory_bytes = UINT64_MAX;
  uint64_t cores = UINT64_MAX;  // The quota of processor time, rounded up.
};

// Reads /proc and /sys below `root`, in the layout of either version.
CgroupLimits cgroup_limits(const std::string& root = "");

}  // namespace warpgrind
