#include "sample/plan.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace warpgrind::sample {
namespace {

// A turn of a short loop takes about a tenth of a microsecond. Unrolled code has few turns, so its ops count too.
constexpr int64_t turns_of_one_sample = 1 << 18;
constexpr int64_t ops_of_one_sample = 1 << 22;
constexpr int64_t ops_worth_a_turn = 16;
constexpr int64_t turns_for_setting_up = 1 << 11;
constexpr uint64_t most_threads_of_whole_launch = 1 << 16;
constexpr uint64_t threads_of_sample = 1 << 13;
constexpr uint64_t fewest_clusters = 8;
constexpr size_t most_shapes = 4;

}  // namespace

std::vector<uint64_t> spread_over(Dim3 clusters, uint64_t count, uint64_t round) {
  const uint64_t all = clusters.count();
  std::vector<uint64_t> chosen;
  std::unordered_set<uint64_t> taken;
  const auto take = [&](uint64_t index) {
    if (index < all && chosen.size() < count && taken.insert(index).second) chosen.push_back(index);
  };
  for (const uint64_t step : {uint64_t{0}, uint64_t{1}, uint64_t{clusters.x}, uint64_t{clusters.x} * clusters.y}) {
    take(step);
    take(all - 1 - step);
  }
  take(clusters.x - 1);
  take(all - clusters.x);
  // Multiples of the golden ratio fall evenly, however many are taken.
  constexpr uint64_t golden = 0x9E37'79B9'7F4A'7C15;
  for (uint64_t i = 1; count < all && i <= count; ++i) {
    const uint64_t place = static_cast<__uint128_t>(((round * count) + i) * golden) * all >> 64;
    take(place);
    take(place + 1);
  }
  for (uint64_t index = 0; chosen.size() < std::min(count, all); ++index) take(index);
  return chosen;
}

std::optional<Choice> Plan::choose(const Launch& launch, History& history) {
  const uint64_t threads_of_cluster = launch.cluster.count() * launch.block.count();
  const uint64_t clusters = launch.clusters().count();
  ++history.launches;
  history.blocks += launch.grid.count();
  if (blocks_ == 0) return std::nullopt;
  if (blocks_ >= launch.grid.count()) return Choice();
  if (blocks_) {
    const uint64_t count = (*blocks_ + launch.cluster.count() - 1) / launch.cluster.count();
    return Choice{spread_over(launch.clusters(), count, history.sampled_launches)};
  }

  const uint64_t clusters_of_whole_launch = most_threads_of_whole_launch / threads_of_cluster;
  credit_ += 1 + static_cast<int64_t>(std::min<uint64_t>(clusters / clusters_of_whole_launch, turns_for_setting_up));
  const bool is_new =
      history.shapes.size() < most_shapes &&
      history.shapes.emplace(launch.grid.count(), launch.block.count(), launch.dynamic_shared_bytes).second;
  const bool is_followed_whole = history.examined_blocks + launch.grid.count() == history.blocks;
  if (!is_new && (credit_ <= 0 || !(is_followed_whole || std::has_single_bit(history.launches)))) return std::nullopt;
  const uint64_t count = clusters <= clusters_of_whole_launch
                             ? clusters
                             : std::max(fewest_clusters, threads_of_sample / threads_of_cluster);
  return Choice{spread_over(launch.clusters(), count, history.sampled_launches), turns_of_one_sample, ops_of_one_sample,
                fewest_clusters * launch.cluster.count()};
}

void Plan::pay(int64_t turns, int64_t ops) {
  credit_ -= turns_for_setting_up + std::max(turns, ops / ops_worth_a_turn);
}

}  // namespace warpgrind::sample
