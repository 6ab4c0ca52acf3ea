// The places in a function's PTX at which the machine counts, and what it counts there.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "finding/profile.h"
#include "memory/place.h"
#include "profile/costs.h"
#include "ptx/module.h"

namespace warpgrind::profile {

struct Tally {
  enum class Sort : uint8_t { stretch, branch, load, store, atomic };
  // The instructions of a stretch that have one site.
  struct Share {
    const Site* site = nullptr;
    uint32_t instructions = 0;
    // How often the stretch does what its line is mainly there for. Unrolling makes that more than once.
    uint32_t executions = 0;
    uint32_t float_operations = 0;
    uint32_t double_operations = 0;
    uint32_t barriers = 0;
  };

  Sort sort = Sort::stretch;
  const Site* site = nullptr;
  std::vector<Share> shares;   // Of a stretch: code that has no way in or out but at its ends.
  uint32_t branch_number = 0;  // Among those of its line.
  // Of an access:
  uint32_t operand = 0;
  ptx::Space space = ptx::Space::generic;
  uint32_t width = 0;
  LaneMask lanes = all_lanes;  // Those that give an address.
  bool may_pair_lanes = false;
};

// By the instruction before which they count, with a stretch first.
using Tallies = std::multimap<uint32_t, std::shared_ptr<const Tally>>;
Tallies tallies_of(const ptx::Function& function, bool with_accesses);

struct Traffic {
  uint64_t requests = 0;
  uint64_t units = 0;  // Sectors or wavefronts; for atomics, the lanes that collide.
  uint64_t fewest = 0;
  uint64_t lanes = 0;
};

struct TallyCounts {
  struct Sample {
    SampleRequest request;
    bool is_shared = false;
    uint64_t block = 0;
  };

  uint64_t executions = 0;
  uint64_t lanes = 0;
  uint64_t jumping_lanes = 0;
  uint64_t divergences = 0;
  uint64_t local_requests = 0;
  Traffic global;
  Traffic shared;
  std::shared_ptr<const Sample> sample;  // The most wasteful request, and among those the first.

  void add(const TallyCounts& other);
};

}  // namespace warpgrind::profile
