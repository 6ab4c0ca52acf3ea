#pragma once

#include "cpu/base/op.h"

namespace warpgrind::cpu {

class Warp;

// Looks at the registers around each op of one resident block. That is slower than a `BlockObserver`, which sees only
// accesses, but it can follow values. It must change nothing in the warp.
class StepObserver {
 public:
  virtual ~StepObserver() = default;
  virtual void begin_block() {}
  // Asked each time that a group of the warp starts to run.
  virtual bool follows(const Warp& /*warp*/) { return true; }
  // If so, it hears of no other op.
  virtual bool needs_only_writes() const { return false; }
  virtual void before(const Op* /*op*/, Warp& /*warp*/) {}
  // Only where the op has gone straight on to the next, and so has written its results.
  virtual void after(const Op* /*op*/, Warp& /*warp*/) {}
  virtual void on_full_barrier() {}
};

}  // namespace warpgrind::cpu
