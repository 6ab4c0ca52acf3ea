// What one `Block` counts for a profile, at the ops that stand for its tallies.
#pragma once

#include <array>
#include <bitset>
#include <vector>

#include "cpu/base/op.h"
#include "profile/tally.h"

namespace warpgrind::cpu {

class Warp;

class Counters {
 public:
  explicit Counters(size_t tallies = 0) : counts_(tallies), last_requests_(tallies) {}

  void count(const Op* op, Warp& warp);
  void add(const Counters& other);
  const std::vector<profile::TallyCounts>& counts() const { return counts_; }

 private:
  // An access mostly repeats its last pattern at another address. What that costs depends only on where in a row of
  // banks the first lane lies.
  struct LastRequest {
    LaneMask lanes = 0;
    bool is_shared = false;
    std::bitset<bank_row_bytes> is_known;
    std::array<std::array<uint8_t, 2>, bank_row_bytes> costs{};
    std::array<Address, warp_size> distances{};  // From the first lane.
  };

  void count_request(const Op* op, Warp& warp, LaneMask lanes, bool is_shared);

  std::vector<profile::TallyCounts> counts_;
  std::vector<LastRequest> last_requests_;
};

// Its input is a branch's condition, or the base of an access whose offset is in `Op::immediate`.
const Op* run_tally(const Op* op, Registers& registers);

}  // namespace warpgrind::cpu
