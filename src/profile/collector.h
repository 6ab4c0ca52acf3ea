// Gathers what one process counts, and folds it into lines at the end.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "model/work.h"
#include "profile/tally.h"

namespace warpgrind::profile {

// A tally in compiled code. Its site also names the calls by which it was reached.
struct PlacedTally {
  std::shared_ptr<const Tally> tally;
  const Site* site = nullptr;

  auto operator<=>(const PlacedTally&) const = default;
};

// Safe to use from any thread.
class Collector {
 public:
  Collector(bool counts_costs, bool counts_coverage) : counts_costs_(counts_costs), counts_coverage_(counts_coverage) {}

  bool counts_costs() const { return counts_costs_; }

  // Its lines count as not covered until they run.
  void on_module(const ptx::Module& module);
  void on_launch(const Launch& launch, std::span<const PlacedTally> tallies, std::span<const TallyCounts> counts);
  // `upload` is the memory that a copy from the host has filled, or null.
  void on_copy(const Stack& stack, std::string_view direction, uint64_t bytes, const Allocation* upload,
               ByteRange range);
  void on_uses(std::span<const MemoryUse> uses);

  // Nothing where the calling thread was interrupted in here.
  std::optional<Measurements> measurements();

 private:
  struct KernelCounts {
    KernelProfile profile;
    std::map<PlacedTally, TallyCounts> tallies;
  };
  struct Upload {
    CopyProfile* copy = nullptr;
    uint64_t end = 0;
    uint64_t bytes = 0;
  };
  using Coverage = std::map<std::pair<std::string_view, uint32_t>, CoveredLine>;

  static void cover(Coverage& coverage, const PlacedTally& place, const TallyCounts& counts);

  const bool counts_costs_;
  const bool counts_coverage_;
  std::timed_mutex mutex_;
  Profile head_;
  std::vector<std::unique_ptr<KernelCounts>> kernels_;  // In the order of their first launches.
  std::unordered_map<std::string, KernelCounts*> kernel_named_;
  std::map<std::pair<Stack, std::string_view>, CopyProfile> copies_;
  std::map<Address, Upload> unread_;  // By their first address.
  Coverage never_run_;
};

// That of this process; null unless the user has asked for counts.
Collector*& process_collector();

}  // namespace warpgrind::profile
