#include "profile/lines.h"

#include <tuple>

#include "model/library_code.h"

namespace warpgrind::profile {
namespace {

using Sort = Tally::Sort;

struct Line {
  LineProfile profile;
  // For a line that does no work by which to count it: the executions and lanes of its busiest stretch.
  std::pair<uint64_t, uint64_t> busiest;
};

void add_share(Line& line, const Tally::Share& share, const TallyCounts& counted, bool is_own) {
  Counts& counts = line.profile.counts;
  counts.instructions += share.instructions * counted.executions;
  counts.thread_instructions += share.instructions * counted.lanes;
  counts.float_operations += share.float_operations * counted.lanes;
  counts.double_operations += share.double_operations * counted.lanes;
  counts.barriers += share.barriers * counted.executions;
  if (!is_own) return;
  counts.warp_executions += share.executions * counted.executions;
  counts.active_lanes += share.executions * counted.lanes;
  line.busiest = std::max(line.busiest, {counted.executions, counted.lanes});
}

Counts counts_of(const Tally& tally, const TallyCounts& counted) {
  const Traffic& global = counted.global;
  const Traffic& shared = counted.shared;
  switch (tally.sort) {
    case Sort::load:
      return {.global_load_requests = global.requests,
              .global_load_sectors = global.units,
              .global_load_fewest_sectors = global.fewest,
              .shared_load_requests = shared.requests,
              .shared_load_wavefronts = shared.units,
              .shared_load_fewest_wavefronts = shared.fewest,
              .local_load_requests = counted.local_requests,
              .global_bytes_loaded = global.lanes * tally.width};
    case Sort::store:
      return {.global_store_requests = global.requests,
              .global_store_sectors = global.units,
              .global_store_fewest_sectors = global.fewest,
              .shared_store_requests = shared.requests,
              .shared_store_wavefronts = shared.units,
              .shared_store_fewest_wavefronts = shared.fewest,
              .local_store_requests = counted.local_requests,
              .global_bytes_stored = global.lanes * tally.width};
    case Sort::atomic:
      return {.atomic_requests = counted.executions,
              .atomic_lanes = counted.lanes,
              .global_atomic_collisions = global.units,
              .shared_atomic_collisions = shared.units};
    case Sort::branch: return {.branches = counted.executions, .divergent_branches = counted.divergences};
    case Sort::stretch: break;
  }
  return {};
}

void take_sample(LineProfile& line, const TallyCounts& counted) {
  const Traffic& traffic = counted.sample->is_shared ? counted.shared : counted.global;
  SampleRequest& kept = counted.sample->is_shared ? line.shared : line.global;
  SampleRequest offered = counted.sample->request;
  offered.waste = traffic.units - traffic.fewest;
  // Only the first decides for users; the rest keep the choice from depending on addresses.
  const auto rank = [](const SampleRequest& each) { return std::tie(each.waste, each.is_store, each.offsets); };
  if (rank(offered) > rank(kept)) kept = std::move(offered);
}

}  // namespace

std::vector<LineProfile> lines_of(const std::map<PlacedTally, TallyCounts>& tallies) {
  std::map<std::pair<std::string_view, uint32_t>, Line> lines;
  for (const auto& [place, counted] : tallies) {
    const Site* const call = users_frame(place.site);
    const auto line_for = [&](const Site* site) -> Line& {
      const Site* const own = users_frame(site);
      site = own != nullptr ? own : call != nullptr ? call : site;
      return lines.try_emplace({site->file, site->line}, Line{{std::string(site->file), site->line}}).first->second;
    };
    for (const Tally::Share& share : place.tally->shares)
      add_share(line_for(share.site), share, counted, users_frame(share.site) != nullptr || call == nullptr);
    LineProfile& line = line_for(place.tally->site).profile;
    line.counts += counts_of(*place.tally, counted);
    if (counted.sample) take_sample(line, counted);
  }
  std::vector<LineProfile> all;
  for (auto& [key, line] : lines) {
    Counts& counts = line.profile.counts;
    if (counts.warp_executions == 0) std::tie(counts.warp_executions, counts.active_lanes) = line.busiest;
    // The compiler gives some instructions no line.
    if (key.second != 0 || counts.traffic() != 0) all.push_back(std::move(line.profile));
  }
  return all;
}

}  // namespace warpgrind::profile
