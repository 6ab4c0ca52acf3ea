// Turns a launch on the CPU machine into a rehearsal: some of its blocks, on stand-ins for another device's memory.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "model/faults.h"
#include "model/tensor_map.h"

namespace warpgrind {

// A launch that has one runs on a single worker.
class Sample {
 public:
  virtual ~Sample() = default;
  // For a live allocation that is not among `own`.
  virtual Allocation& stand_in_for(Allocation& allocation) = 0;
  virtual TensorMap decode(std::span<const std::byte, TensorMap::bytes> bytes) const = 0;
  // False where the fault shows only that the machine lacks something of the other device, such as its heap. The
  // launch is then abandoned with no finding.
  virtual bool is_real(const Fault& fault) = 0;

  std::vector<uint64_t> clusters;  // In the order in which they start; empty for all.
  // The launch is abandoned once one of these is negative. The unit is one warp's turn of a loop.
  int64_t turns_left = INT64_MAX;
  int64_t polls_left = INT64_MAX;
  // So it is once this is, if `enough_blocks` have finished. The unit is one instruction of a warp, roughly counted.
  int64_t ops_left = INT64_MAX;
  uint64_t enough_blocks = 0;
  uint64_t finished_blocks = 0;
  std::map<Address, std::shared_ptr<Allocation>> own;  // What the machine itself has allocated, by base.
};

}  // namespace warpgrind
