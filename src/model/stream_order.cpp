#include "model/stream_order.h"

#include <algorithm>

namespace warpgrind {

bool StreamClock::includes(Stamp stamp) const {
  const auto place = std::ranges::lower_bound(stamps_, stamp.timeline, {}, &Stamp::timeline);
  return place != stamps_.end() && place->timeline == stamp.timeline && place->serial >= stamp.serial;
}

void StreamClock::add(Stamp stamp) {
  const auto place = std::ranges::lower_bound(stamps_, stamp.timeline, {}, &Stamp::timeline);
  if (place != stamps_.end() && place->timeline == stamp.timeline) {
    place->serial = std::max(place->serial, stamp.serial);
  } else {
    stamps_.insert(place, stamp);
  }
}

void StreamClock::add(const StreamClock& other) {
  for (const Stamp stamp : other.stamps_) add(stamp);
}

Stamp StreamOrder::issue(uint64_t timeline, StreamClock& clock) {
  prune(clock);
  const Stamp stamp{timeline, ++serials_};
  with_pending_work_.try_emplace(timeline, Progress{.waited_for = stamp.serial - 1}).first->second.issued =
      stamp.serial;
  clock.add(stamp);
  return stamp;
}

bool StreamOrder::host_waited_for(const StreamClock& clock) {
  bool news = false;
  for (const Stamp stamp : clock.stamps_) {
    if (!is_pending(stamp)) continue;
    news = true;
    Progress& progress = with_pending_work_.at(stamp.timeline);
    progress.waited_for = stamp.serial;
    if (progress.waited_for == progress.issued) with_pending_work_.erase(stamp.timeline);
  }
  return news;
}

bool StreamOrder::is_pending(Stamp stamp) const {
  const auto progress = with_pending_work_.find(stamp.timeline);
  return progress != with_pending_work_.end() && stamp.serial > progress->second.waited_for;
}

void StreamOrder::prune(StreamClock& clock) const {
  std::erase_if(clock.stamps_, [&](Stamp stamp) { return !is_pending(stamp); });
}

}  // namespace warpgrind
