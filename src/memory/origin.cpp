#include "memory/origin.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <limits>
#include <map>
#include <mutex>
#include <tuple>

#include "memory/allocation.h"

namespace warpgrind {
namespace {

class OriginTable {
 public:
  OriginTable() {
    append({.cause = Origin::Cause::unwritten_memory});
    append({.cause = Origin::Cause::reported_mistake});
  }

  OriginId intern(Origin origin) {
    const std::lock_guard lock(mutex_);
    if (const auto known = ids_.find(key_of(origin)); known != ids_.end()) return known->second;
    if (count_ >= capacity - reserved_for_bare_causes) {
      static const Site somewhere;
      ++without_places;
      origin = {.cause = origin.cause, .computed_at = origin.computed_at != nullptr ? &somewhere : nullptr};
    }
    const auto [entry, added] = ids_.try_emplace(key_of(origin), count_);
    if (added) append(origin);
    return entry->second;
  }

  size_t count() {
    const std::lock_guard lock(mutex_);
    return count_;
  }

  bool excuse(size_t since, const std::function<bool(const Origin&)>& follows) {
    const std::lock_guard lock(mutex_);
    bool any = false;
    for (size_t id = std::max<size_t>(since, poison + 1); id < count_; ++id) {
      if (!follows(at(id))) continue;
      origins_[id].store(&at(poison), std::memory_order_release);
      any = true;
    }
    return any;
  }

  std::atomic<uint64_t> without_places = 0;

  const Origin& at(OriginId id) const { return *origins_[id].load(std::memory_order_acquire); }

 private:
  static constexpr size_t capacity = size_t{std::numeric_limits<OriginId>::max()} + 1;
  static constexpr size_t reserved_for_bare_causes = 32;

  // Objects compare by what a report says of them, so that a loop which allocates does not use up the ids.
  using Key = std::tuple<Origin::Cause, const Site*, const Site*, const Site*, std::string, uint64_t, HostStack>;
  static Key key_of(const Origin& origin) {
    static const MemoryObject none;
    const MemoryObject& object = origin.object ? *origin.object : none;
    return {origin.cause,       origin.site, origin.computed_at, origin.chosen_at,
            object.source.name, object.size, object.allocated_at};
  }

  void append(const Origin& origin) {
    origins_[count_++].store(&stored_.emplace_back(origin), std::memory_order_release);
  }

  std::mutex mutex_;
  std::map<Key, OriginId> ids_;
  std::deque<Origin> stored_;
  std::array<std::atomic<const Origin*>, capacity> origins_{};
  size_t count_ = 0;
};

// Never destroyed: programs call CUDA from static destructors.
OriginTable& table() {
  static auto* const origins = new OriginTable;
  return *origins;
}

// As far as an origin tells objects apart.
bool looks_alike(const MemoryObject& a, const MemoryObject& b) {
  return a.source.name == b.source.name && a.size == b.size && a.allocated_at == b.allocated_at;
}

// The origin `id` with `site` as its step `Step`, unless it has one.
template <const Site* Origin::* Step>
OriginId continued(OriginId id, const Site* site) {
  if (is_poison(id) || origin_of(id).*Step != nullptr) return id;
  struct Last {
    OriginId from = poison;
    const Site* site = nullptr;
    OriginId result = poison;
  };
  thread_local Last last;
  if (last.from != id || last.site != site) {
    Origin longer = origin_of(id);
    longer.*Step = site;
    last = {id, site, intern_origin(longer)};
  }
  return last.result;
}

}  // namespace

OriginId intern_origin(const Origin& origin) { return table().intern(origin); }

const Origin& origin_of(OriginId id) { return table().at(id); }

size_t origin_count() { return table().count(); }

uint64_t origins_without_places() { return table().without_places; }

bool excuse_unwritten_reads(const MemoryObject& object, size_t since, const std::function<bool(const Site&)>& follows) {
  return table().excuse(since, [&](const Origin& origin) {
    return origin.cause == Origin::Cause::unwritten_memory && origin.object && origin.site != nullptr &&
           looks_alike(*origin.object, object) && follows(*origin.site);
  });
}

OriginId computed_from(OriginId id, const Site* site) { return continued<&Origin::computed_at>(id, site); }

OriginId chosen_by(OriginId id, const Site* site) {
  id = computed_from(id, site);
  return is_built_in(site) ? id : continued<&Origin::chosen_at>(id, site);
}

bool is_wrong_result(OriginId id) {
  const Origin& origin = origin_of(id);
  return origin.computed_at != nullptr || origin.cause == Origin::Cause::absent_lane ||
         origin.cause == Origin::Cause::division_by_zero;
}

}  // namespace warpgrind
