#pragma once

#include <cstdint>
#include <memory>

#include "cpu/base/simd_level.h"
#include "model/device.h"
#include "model/events.h"

namespace warpgrind::cpu {

struct Options {
  uint32_t jobs = 0;           // Worker threads; 0 takes every core that the process may use.
  bool show_progress = false;  // Of long launches, on stderr.
  // For tests, which compare the fast paths with their plain twins.
  SimdLevel simd = best_simd_level();
  bool optimize = true;
  bool fast_access = true;
};

// The machine that executes PTX on the CPU. `watcher` must outlive it.
std::unique_ptr<Device> make_device(const Options& options, KernelWatcher& watcher);

}  // namespace warpgrind::cpu
