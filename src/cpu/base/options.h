#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cpu/base/simd_level.h"
#include "finding/inquiry.h"
#include "support/check.h"

namespace warpgrind::profile {
class Collector;
}  // namespace warpgrind::profile

namespace warpgrind::cpu {

class Block;
class StepObserver;

struct Options {
  uint32_t jobs = 0;           // Worker threads; 0 takes every core that the process may use.
  bool show_progress = false;  // Of long launches, on stderr.
  Questions questions;
  profile::Collector* collector = nullptr;  // Where the user has asked for counts.
  // Gives a block of a launch with an `Inquiry` its observers. The device sets it.
  std::vector<std::unique_ptr<StepObserver>> (*observe_steps)(Block&) = nullptr;
  // For tests, which compare the fast paths with their plain twins.
  SimdLevel simd = best_simd_level();
  bool optimize = true;
  bool fast_access = true;
  bool hurries_shortcuts = false;  // Also takes those that repay only in a large launch.
  // For work on the compiler. The last two print to stderr.
  bool verifies_ir = is_debug_build;
  bool prints_ir = false;
  bool prints_ops = false;
};

}  // namespace warpgrind::cpu
