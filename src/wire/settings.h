// What the command line tells every checked process, by way of its environment.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "finding/inquiry.h"
#include "finding/kind.h"

namespace warpgrind {

enum class DeviceKind : uint8_t { cpu, gpu };

struct Settings {
  std::string log_folder;  // Where findings go. Empty where nobody collects them.
  unsigned jobs = 0;       // Worker threads; 0 for one per core.
  std::set<Kind> skipped_kinds;
  std::set<Kind> suppressed_kinds;  // Those that some suppression may match.
  bool exemptions = true;
  bool sticky_errors = false;
  DeviceKind device = DeviceKind::cpu;
  uint32_t architecture = 0;    // Such as 90; 0 for that which the program was built for.
  int64_t sampled_blocks = -1;  // Of each launch on a GPU; -1 for as many as cost little.
  unsigned device_count = 1;
  uint64_t device_memory = 0;  // Bytes; 0 to fit the machine or its cgroup.
  bool show_progress = false;  // Long launches may draw a progress line on stderr.
  bool quiet = false;
  Questions questions;
  bool counts_costs = false;
  bool counts_coverage = false;

  // Which launches are checked; see `LaunchFilter`.
  std::vector<std::string> kernel_names;
  std::vector<std::string> excluded_kernel_names;
  uint64_t launch_skip = 0;
  uint64_t launch_count = 0;  // 0 for no limit.

  // For code that is compiled while the program runs.
  bool wants_optimized_code() const { return counts_costs || device == DeviceKind::gpu; }
  bool operator==(const Settings&) const = default;
};

inline constexpr const char* settings_variable = "WARPGRIND_SETTINGS";

// When the time limit passes, each checked process gets this signal and then a moment to report `Kind::timeout`,
// with the stack at which it was, before it is killed.
int timeout_signal();

}  // namespace warpgrind
