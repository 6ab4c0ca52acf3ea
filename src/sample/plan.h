// Which launches are sampled, and which of their blocks.
//
// Work is counted, never timed, so the same run samples the same blocks on any machine. The first launch of a kernel,
// and of its first few shapes, is always sampled. Later ones are paid for from a credit: the process starts with enough
// to follow a small program whole, and each launch earns a little.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "model/launch.h"

namespace warpgrind::sample {

// What has been done with one kernel.
struct History {
  uint64_t launches = 0;
  uint64_t sampled_launches = 0;
  uint64_t blocks = 0;
  uint64_t examined_blocks = 0;
  std::set<std::tuple<uint64_t, uint64_t, uint32_t>> shapes;
};

struct Choice {
  std::vector<uint64_t> clusters;  // Empty for all, in order.
  // The bounds of a `Sample`.
  int64_t turns = INT64_MAX;
  int64_t ops = INT64_MAX;
  uint64_t enough_blocks = 0;
};

class Plan {
 public:
  // `blocks` is what `--sample` asks for in each launch.
  explicit Plan(std::optional<uint64_t> blocks) : blocks_(blocks) {}

  // Counts the launch. Gives nothing where it is not to be sampled.
  std::optional<Choice> choose(const Launch& launch, History& history);
  void pay(int64_t turns, int64_t ops);

 private:
  std::optional<uint64_t> blocks_;
  int64_t credit_ = 1 << 20;
};

// The first and the last, their neighbours along each axis, and then pairs that move on with each `round`.
std::vector<uint64_t> spread_over(Dim3 clusters, uint64_t count, uint64_t round);

}  // namespace warpgrind::sample
