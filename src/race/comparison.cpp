#include "race/comparison.h"

#include <algorithm>
#include <utility>

namespace warpgrind::race {
namespace {

uint32_t first_byte(LineBytes bytes) {
  const auto low = static_cast<uint64_t>(bytes);
  return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(bytes >> 64));
}

// Byte `at` of what a lane stores.
std::byte stored_byte(const WarpAccess& access, uint32_t lane, uint32_t at) {
  const uint32_t size = access.site->value_width;
  return access.values[at / size][lane * std::max(size, 4U) + at % size];
}

class Comparison {
 public:
  Comparison(const BlockContext& context, NewAccess& incoming, const Record& record)
      : context_(context),
        order_(context.order),
        incoming_(incoming),
        new_(record),
        class_(context.classes[record.access()]),
        extent_(record, class_.width, incoming.line_stride),
        bytes_(extent_.bytes()) {}

  bool run(Record* records, uint32_t& count) {
    for (uint32_t i = 0; i < count;) {
      if (supersedes(records[i])) {
        records[i] = records[--count];
      } else {
        ++i;
      }
    }
    const bool only_full_barriers = !context_.facts.orders_memory && !context_.facts.has_partial_barriers;
    incoming_.spills = !merged_ && peers_ >= max_unordered && !only_full_barriers;
    if (merged_ || peers_ >= max_unordered) return false;
    if (only_full_barriers && several_blocks_ && !met_conflict_ && !class_.writes && !class_.is_strong() &&
        extent_.is_solid()) {
      incoming_.saturated |= byte_pairs((extent_.begin + 1) / 2, extent_.end() / 2);
    }
    return !(only_full_barriers && (several_blocks_ || (several_warps_ && peer_.block == new_.block)));
  }

 private:
  struct Overlap {
    const Record& old;
    AccessClass old_class;
    Extent extent;
    LineBytes bytes;  // That both touch.
  };

  // Reports a race with `old`, if there is one. True where the new record makes `old` needless.
  bool supersedes(Record& old) {
    const AccessClass old_class = context_.classes[old.access()];
    const bool conflicts =
        class_.conflicts_with(old_class, old.block == new_.block) || lacks_cluster_scope(old, old_class);
    const bool stands_in = class_.stands_in_for(old_class);
    if (!conflicts && !stands_in) return false;
    const Extent old_extent(old, old_class.width, incoming_.line_stride);
    const LineBytes old_bytes = old_extent.bytes();
    const Overlap overlap{old, old_class, old_extent, old_bytes & bytes_};
    if (overlap.bytes == 0) return false;
    met_conflict_ |= conflicts;
    const bool covered = overlap.bytes == old_bytes;
    const bool ordered = is_plainly_ordered(overlap) ||
                         ((conflicts || (covered && may_have_passed(old))) && check_pairs(overlap, conflicts));
    if (ordered && class_.may_be_stale && old_class.writes) report_if_stale(overlap);
    if (ordered && conflicts && class_.is_in_async_proxy && old_class.writes) report_if_unfenced(overlap);
    if (ordered) return stands_in && covered;
    return old_class == class_ && overlap.bytes == bytes_ && note_peer(old, covered);
  }

  bool lacks_cluster_scope(const Record& old, AccessClass old_class) const {
    return (class_.cluster_scope || old_class.cluster_scope) && (class_.writes || old_class.writes) &&
           !order_.is_in_cluster(old.block);
  }

  // Whether to ask the clocks if a record that is no race can be dropped. A word that a whole grid polls has many such
  // records, so after a few vain tries each access asks about its own share of the rest.
  bool may_have_passed(const Record& old) const {
    constexpr uint32_t patience = 4;
    constexpr uint32_t shares = 16;
    if (!order_.has_fine_order()) return false;
    return !class_.is_strong() || peers_ < patience || (old.block + old.warp() + new_.block + new_.stamp) % shares == 0;
  }

  bool is_plainly_ordered(const Overlap& overlap) const {
    const Record& old = overlap.old;
    if (old.block != new_.block) return false;
    if (old.stamp < order_.barrier()) return true;
    if (old.warp() != new_.warp()) return false;
    if (old.stamp < incoming_.time.warp_barrier) return true;
    if (is_one_lane(extent_.lanes) && overlap.extent.lanes == extent_.lanes) return true;
    const uint32_t at = first_byte(overlap.bytes);
    return extent_.stride != 0 && overlap.extent.stride == extent_.stride && overlap.extent.width == extent_.width &&
           overlap.extent.lanes_at(at) == extent_.lanes_at(at);
  }

  // To have seen a release with no fence orders a strong access, but nothing that comes after it. So that excuses a
  // conflict, and is no reason to drop a record.
  Order order_of(const Overlap& overlap, uint32_t old_lane, uint32_t new_lane, bool conflicts) const {
    const Record& old = overlap.old;
    if (old.is_by_warp_of(new_) && old_lane == new_lane) return Order::ordered;
    if (!order_.has_fine_order() || are_claims(overlap.old_class)) return Order::none;
    return order_.fine_order({old.block, old.warp(), old_lane}, old.stamp, new_.warp(), new_lane,
                             conflicts && class_.is_strong());
  }

  bool are_claims(AccessClass old_class) const {
    return class_.sort == AccessClass::Sort::claim && old_class.sort == AccessClass::Sort::claim;
  }

  // Whether the new access is a plain or volatile one to a word whose strong accesses its thread has seen.
  bool follows_observation(AccessClass old_class, uint32_t at, uint32_t lane) {
    const bool is_volatile = class_.sort == AccessClass::Sort::volatile_data;
    if (!old_class.is_strong() || !(is_volatile || (!class_.is_strong() && context_.allows_exemptions))) return false;
    const Address word =
        incoming_.object.base + incoming_.line_offset + (uint64_t{at / old_class.width} * old_class.width);
    if (!order_.has_observed(word, new_.warp(), lane)) return false;
    if (!is_volatile && !std::exchange(is_exempt_, true))
      context_.gaps.add(GapReason::last_ticket, incoming_.access.site->site);
    return true;
  }

  // True where every pair of threads that share a byte is ordered. Reports the first that is not, if they conflict.
  bool check_pairs(const Overlap& overlap, bool conflicts) {
    const AccessClass old_class = overlap.old_class;
    const uint32_t step = std::min(old_class.width, class_.width);
    bool ordered = true;
    for (LineBytes left = overlap.bytes; left != 0;) {
      const uint32_t at = first_byte(left);
      left &= ~(LineBytes{lowest_lanes(step)} << at);
      for (const uint32_t old_lane : EachLane(overlap.extent.lanes_at(at))) {
        // What is after all the new lanes is after `old` as soon as one of them is.
        const LaneMask new_lanes = extent_.lanes_at(at);
        const LaneMask witness = has_lane(new_lanes, old_lane) ? lane_bit(old_lane) : new_lanes & -new_lanes;
        for (const uint32_t new_lane : EachLane(conflicts ? new_lanes : witness)) {
          const Order order = order_of(overlap, old_lane, new_lane, conflicts);
          if (order == Order::ordered) continue;
          ordered = false;
          if (conflicts && follows_observation(old_class, at, new_lane)) continue;
          if (!conflicts || report(overlap, old_lane, new_lane, {at, at + step}, order)) return false;
        }
      }
    }
    return ordered;
  }

  Race race_with(const Record& old, uint32_t old_lane, uint32_t new_lane, uint64_t at) const {
    const LaunchOrder& launch = order_.launch();
    return {.first = {context_.facts.accesses[old.access()], launch.block_of(old.block),
                      (old.warp() * warp_size) + old_lane},
            .second = {incoming_.access.site, launch.block_of(new_.block), (new_.warp() * warp_size) + new_lane},
            .object = &incoming_.object,
            .offset = incoming_.line_offset + at};
  }

  // False where both store the same value, so that a worse race may follow.
  bool report(const Overlap& overlap, uint32_t old_lane, uint32_t new_lane, ByteRange bytes, Order order) const {
    Race race = race_with(overlap.old, old_lane, new_lane, bytes.begin);
    const auto stores = [](const Race::Side& side) { return side.access->stores_registers(); };
    bool same_value = stores(race.first) && stores(race.second) && !are_claims(overlap.old_class);
    for (uint64_t at = bytes.begin; same_value && at < bytes.end; ++at) {
      same_value =
          incoming_.values[incoming_.line_offset + at] == stored_byte(incoming_.access, new_lane, at % class_.width);
    }
    if (are_claims(overlap.old_class)) race.sort = Race::Sort::volatile_lock;
    if (order == Order::half_fenced_lock) race.sort = Race::Sort::half_fenced_lock;
    if (order == Order::unfenced) race.sort = Race::Sort::unfenced;
    if (same_value) race.sort = Race::Sort::same_value;
    // A volatile word into which all store the same value is a flag.
    const bool is_flag = class_.is_strong() && overlap.old_class.is_strong() &&
                         class_.width == overlap.old_class.width &&
                         (race.first.access->is_volatile || race.second.access->is_volatile);
    if (!same_value || !is_flag) context_.races.add(race);
    return !same_value;
  }

  // NVIDIA's own kernels hand what `cp.async` has brought to `wgmma` with no such fence.
  void report_if_unfenced(const Overlap& overlap) const {
    const Record& old = overlap.old;
    if (context_.facts.accesses[old.access()]->doer != AccessSite::Doer::thread) return;
    const uint32_t at = first_byte(overlap.bytes);
    const uint32_t lane = first_lane(overlap.extent.lanes_at(at));
    if (order_.is_fenced_for_agent({old.block, old.warp(), lane}, old.stamp)) return;
    Race race = race_with(old, lane, 0, at);
    race.sort = Race::Sort::no_proxy_fence;
    context_.races.add(race);
  }

  void report_if_stale(const Overlap& overlap) const {
    const LaunchOrder& launch = order_.launch();
    if (launch.has_family() && launch.member_of(overlap.old.block) != launch.member_of(new_.block)) return;
    const bool is_cached = incoming_.access.site->non_coherent;
    const uint16_t written_through = overlap.old_class.parameter;
    if (!is_cached && (written_through == AccessSite::no_parameter || written_through == class_.parameter)) return;
    const uint32_t at = first_byte(overlap.bytes);
    Race race = race_with(overlap.old, first_lane(overlap.extent.lanes_at(at)), first_lane(extent_.lanes_at(at)), at);
    race.sort = is_cached ? Race::Sort::stale_cache : Race::Sort::stale_if_restricted;
    context_.races.add(race);
  }

  // `old` is of the same class, holds all the new bytes, and is not known to be before them.
  bool note_peer(Record& old, bool same_bytes) {
    if (same_bytes && old.is_by_warp_of(new_) && old.spread() == Record::Spread::same &&
        new_.spread() == Record::Spread::same) {
      if (old.stamp == new_.stamp && old.access() == new_.access()) {
        old.lanes |= new_.lanes;
        merged_ = true;
      } else if ((old.lanes &= ~new_.lanes) == 0) {
        return true;
      }
    }
    if (peers_++ == 0) peer_ = {old.block, old.warp()};
    several_blocks_ |= old.block != peer_.block;
    several_warps_ |= old.warp() != peer_.warp;
    return false;
  }

  const BlockContext& context_;
  const BlockOrder& order_;
  NewAccess& incoming_;
  Record new_;
  AccessClass class_;
  Extent extent_;
  LineBytes bytes_;

  uint32_t peers_ = 0;
  Actor peer_;
  bool several_blocks_ = false;
  bool several_warps_ = false;
  bool merged_ = false;
  bool met_conflict_ = false;
  bool is_exempt_ = false;
};

}  // namespace

bool compare(const BlockContext& context, NewAccess& incoming, const Record& record, Record* records, uint32_t& count) {
  return Comparison(context, incoming, record).run(records, count);
}

}  // namespace warpgrind::race
