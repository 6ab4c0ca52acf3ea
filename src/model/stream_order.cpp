#include "model/stream_order.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace warpgrind {

// A leaf holds one stamp. A fork holds the timelines that agree with its own above `bit`, parted by that bit.
struct StreamClock::Node {
  Stamp stamp;
  uint64_t bit = 0;
  std::shared_ptr<const Node> low;
  std::shared_ptr<const Node> high;
  mutable bool is_waited_for = false;  // All of it. Every clock that shares the node may then drop it.
  // Many clocks that differ a little from one ancestor are often joined into one. Each of them then meets nodes that
  // are known to hold that ancestor's, and need not descend.
  uint64_t id = next_id.fetch_add(1, std::memory_order_relaxed);
  mutable uint64_t holds = 0;  // The `id` of another node.

  static inline std::atomic<uint64_t> next_id = 1;

  bool spans(uint64_t timeline) const { return (timeline ^ stamp.timeline) < std::max<uint64_t>(2 * bit, 1); }
};

namespace {

using Node = StreamClock::Node;
using Tree = std::shared_ptr<const Node>;

bool is_void(const Tree& tree) { return tree == nullptr || tree->is_waited_for; }

// Gives one of the `models` where that would do, so that clocks come to share ever more.
Tree fork(uint64_t bit, Tree low, Tree high, std::initializer_list<const Tree*> models) {
  if (low == nullptr || high == nullptr) return low == nullptr ? high : low;
  for (const Tree* model : models) {
    if ((*model)->low == low && (*model)->high == high) return *model;
  }
  const Stamp inside{low->stamp.timeline};
  return std::make_shared<const Node>(inside, bit, std::move(low), std::move(high));
}

Tree join(const Tree& ours, const Tree& theirs);

Tree join_nodes(const Tree& ours, const Tree& theirs) {
  const bool ours_is_wider = ours->bit > theirs->bit;
  const Tree& wide = ours_is_wider ? ours : theirs;
  const Tree& narrow = ours_is_wider ? theirs : ours;
  const uint64_t timeline = narrow->stamp.timeline;
  if (!wide->spans(timeline)) {
    const uint64_t bit = std::bit_floor(timeline ^ wide->stamp.timeline);
    return (timeline & bit) == 0 ? fork(bit, narrow, wide, {}) : fork(bit, wide, narrow, {});
  }
  if (wide->bit == 0) return ours->stamp.serial > theirs->stamp.serial ? ours : theirs;
  if (wide->bit == narrow->bit)
    return fork(wide->bit, join(ours->low, theirs->low), join(ours->high, theirs->high), {&theirs, &ours});
  const bool is_high = (timeline & wide->bit) != 0;
  const auto side = [&](const Tree& part, bool takes_it) {
    if (!takes_it) return is_void(part) ? nullptr : part;
    return ours_is_wider ? join(part, narrow) : join(narrow, part);
  };
  return fork(wide->bit, side(wide->low, !is_high), side(wide->high, is_high), {&wide});
}

Tree join(const Tree& ours, const Tree& theirs) {
  if (is_void(ours)) return is_void(theirs) ? nullptr : theirs;
  if (is_void(theirs) || ours == theirs || ours->holds == theirs->id) return ours;
  if (theirs->holds == ours->id) return theirs;
  Tree both = join_nodes(ours, theirs);
  if (both != nullptr) both->holds = (both == theirs ? ours : theirs)->id;
  return both;
}

bool any_in(const Tree& tree, const std::function<bool(Stamp)>& test) {
  if (is_void(tree)) return false;
  return tree->bit == 0 ? test(tree->stamp) : any_in(tree->high, test) || any_in(tree->low, test);
}

void mark_waited_for(const Tree& tree) {
  if (is_void(tree)) return;
  tree->is_waited_for = true;
  mark_waited_for(tree->low);
  mark_waited_for(tree->high);
}

}  // namespace

uint64_t StreamClock::serial_on(uint64_t timeline) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = ((timeline & node->bit) != 0 ? node->high : node->low).get();
  return node != nullptr && node->stamp.timeline == timeline ? node->stamp.serial : 0;
}

void StreamClock::add(Stamp stamp) {
  if (serial_on(stamp.timeline) < stamp.serial) root_ = join(root_, std::make_shared<const Node>(stamp));
}

void StreamClock::add(const StreamClock& other) { root_ = join(root_, other.root_); }

bool StreamClock::any_of(const std::function<bool(Stamp)>& test) const { return any_in(root_, test); }

Stamp StreamOrder::issue(uint64_t timeline, StreamClock& clock) {
  const Stamp stamp{timeline, ++serials_};
  with_pending_work_.try_emplace(timeline, Progress{.waited_for = stamp.serial - 1}).first->second.issued =
      stamp.serial;
  clock.add(stamp);
  return stamp;
}

std::vector<Stamp> StreamOrder::host_waited_for(const StreamClock& clock) {
  std::vector<Stamp> news;
  clock.any_of([&](Stamp stamp) {
    if (!is_pending(stamp)) return false;
    news.push_back(stamp);
    Progress& progress = with_pending_work_.at(stamp.timeline);
    progress.waited_for = stamp.serial;
    if (progress.waited_for == progress.issued) with_pending_work_.erase(stamp.timeline);
    return false;
  });
  mark_waited_for(clock.root_);
  return news;
}

bool StreamOrder::is_pending(Stamp stamp) const {
  const auto progress = with_pending_work_.find(stamp.timeline);
  return progress != with_pending_work_.end() && stamp.serial > progress->second.waited_for;
}

bool StreamOrder::has_pending(const StreamClock& clock) const {
  return clock.any_of([&](Stamp stamp) { return is_pending(stamp); });
}

}  // namespace warpgrind
