#include "cpu/machine/counters.h"

#include <bit>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"

namespace warpgrind::cpu {
namespace {

using Sort = profile::Tally::Sort;
using Sample = profile::TallyCounts::Sample;

Address differences_from(const Address* distances, const Address* addresses) {
  Address differences = 0;
  for (uint32_t lane = 0; lane < warp_size; ++lane) differences |= (addresses[lane] - addresses[0]) ^ distances[lane];
  return differences;
}

std::shared_ptr<const Sample> sample_of(const profile::Tally& tally, const profile::Request& request,
                                        profile::Cost cost, Warp& warp, Address first) {
  Sample sample{
      {.is_store = tally.sort == Sort::store, .width = tally.width, .cost = cost.units, .fewest = cost.fewest},
      addresses::is_shared(first),
      warp.block().index()};
  int64_t lowest = INT64_MAX;
  for (const uint32_t lane : EachLane(request.lanes))
    lowest = std::min(lowest, static_cast<int64_t>(request.addresses[lane] / bank_row_bytes * bank_row_bytes));
  sample.request.offsets.assign(warp_size, -1);
  for (const uint32_t lane : EachLane(request.lanes))
    sample.request.offsets[lane] = static_cast<int64_t>((request.addresses[lane] - lowest) & INT64_MAX);
  if (const MemoryObject* object = find_target(warp, first).object) sample.request.array = object->source.name;
  return std::make_shared<const Sample>(std::move(sample));
}

}  // namespace

void Counters::count_request(const Op* op, Warp& warp, LaneMask lanes, bool is_shared) {
  const profile::Tally& tally = *op->details->notes->tally;
  profile::TallyCounts& counts = counts_[op->details->tally];
  LastRequest& last = last_requests_[op->details->tally];
  const Address* const bases = warp.input<Address>(op->slots[0]);
  const Address base = bases[first_lane(lanes)];
  const Address first = base + op->immediate;
  Address differences = 0;
  if (lanes == all_lanes) {
    differences = differences_from(last.distances.data(), bases);
  } else {
    for (const uint32_t lane : EachLane(lanes)) differences |= (bases[lane] - base) ^ last.distances[lane];
  }
  if (differences != 0 || lanes != last.lanes || is_shared != last.is_shared) {
    for (uint32_t lane = 0; lane < warp_size; ++lane) last.distances[lane] = bases[lane] - base;
    last.lanes = lanes;
    last.is_shared = is_shared;
    last.is_known.reset();
  }
  const size_t place = first % bank_row_bytes;
  if (!last.is_known[place]) {
    std::array<Address, warp_size> offsets;
    for (uint32_t lane = 0; lane < warp_size; ++lane) offsets[lane] = last.distances[lane] + place;
    const profile::Request request{offsets.data(), lanes, tally.width};
    profile::Cost cost;
    if (tally.sort == Sort::atomic) {
      cost = {std::popcount(lanes) - profile::distinct_addresses(request)};
    } else {
      cost = is_shared ? profile::wavefronts_of(request, tally.may_pair_lanes) : profile::sectors_of(request);
      const Sample* const kept = counts.sample.get();
      if (kept == nullptr || cost.units - cost.fewest > kept->request.cost - kept->request.fewest)
        counts.sample = sample_of(tally, request, cost, warp, first);
    }
    last.costs[place] = {static_cast<uint8_t>(cost.units), static_cast<uint8_t>(cost.fewest)};
    last.is_known.set(place);
  }
  profile::Traffic& traffic = is_shared ? counts.shared : counts.global;
  ++traffic.requests;
  traffic.units += last.costs[place][0];
  traffic.fewest += last.costs[place][1];
  traffic.lanes += lanes == all_lanes ? warp_size : std::popcount(lanes);
}

void Counters::count(const Op* op, Warp& warp) {
  const profile::Tally& tally = *op->details->notes->tally;
  profile::TallyCounts& counts = counts_[op->details->tally];
  const LaneMask lanes = warp.active & tally.lanes;
  if (lanes == 0) return;
  const uint32_t lane_count = lanes == all_lanes ? warp_size : std::popcount(lanes);
  ++counts.executions;
  counts.lanes += lane_count;
  if (tally.sort == Sort::stretch) return;
  if (tally.sort == Sort::branch) {
    const auto* const conditions = warp.input<uint32_t>(op->slots[0]);
    uint32_t jumping = 0;
    if (lanes == all_lanes) {
      for (uint32_t lane = 0; lane < warp_size; ++lane) jumping += conditions[lane] != 0 ? 1 : 0;
    } else {
      for (const uint32_t lane : EachLane(lanes)) jumping += conditions[lane] != 0 ? 1 : 0;
    }
    counts.jumping_lanes += jumping;
    counts.divergences += jumping != 0 && jumping != lane_count ? 1 : 0;
    return;
  }
  LaneMask shared = tally.space == ptx::Space::shared ? lanes : 0;
  LaneMask local = tally.space == ptx::Space::local ? lanes : 0;
  LaneMask global = tally.space == ptx::Space::global ? lanes : 0;
  for (const uint32_t lane : EachLane(tally.space == ptx::Space::generic ? lanes : 0)) {
    const Address address = warp.input<Address>(op->slots[0])[lane];
    if (!addresses::is_parameter(address))
      (addresses::is_shared(address) ? shared : addresses::is_local(address) ? local : global) |= lane_bit(lane);
  }
  counts.local_requests += local != 0 ? 1 : 0;
  if (shared != 0) count_request(op, warp, shared, true);
  if (global != 0) count_request(op, warp, global, false);
}

void Counters::add(const Counters& other) {
  for (size_t i = 0; i < other.counts_.size(); ++i) {
    if (other.counts_[i].executions != 0) counts_[i].add(other.counts_[i]);
  }
}

const Op* run_tally(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  warp.block().counters().count(op, warp);
  return op + 1;
}

}  // namespace warpgrind::cpu
