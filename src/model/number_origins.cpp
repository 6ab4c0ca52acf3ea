#include "model/number_origins.h"

#include <utility>

namespace warpgrind {

NumberId NumberOrigins::intern(NumberOrigin origin) {
  const std::lock_guard lock(mutex_);
  const std::tuple key(origin.first.site, origin.became_nan.site, origin.root, origin.type, origin.is_nan);
  if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
  const auto id = static_cast<NumberId>(ids_.size() + 1);
  if (id == table_.size()) return origin.root;
  if (origin.root == 0) origin.root = id;
  table_[id] = std::make_unique<const NumberOrigin>(std::move(origin));
  return ids_[key] = id;
}

std::shared_ptr<NumberOrigins::Page> NumberOrigins::page_at(Address address, bool makes) {
  const std::lock_guard lock(mutex_);
  if (const auto known = pages_.find(address / page_bytes); known != pages_.end()) return known->second;
  return makes ? pages_[address / page_bytes] = std::make_shared<Page>() : nullptr;
}

void NumberOrigins::for_each(Address begin, uint64_t size, const std::function<void(Address, NumberId)>& visit) {
  std::vector<std::pair<Address, std::shared_ptr<Page>>> pages;
  {
    const std::lock_guard lock(mutex_);
    pages.assign(pages_.lower_bound(begin / page_bytes),
                 pages_.lower_bound((begin + size + page_bytes - 1) / page_bytes));
  }
  for (const auto& [number, page] : pages) {
    const Address end = std::min(begin + size, (number + 1) * page_bytes);
    for (Address at = std::max(begin + (begin % 2), number * page_bytes); at < end; at += 2) {
      if (const NumberId id = entry_in(*page, at).load(std::memory_order_relaxed)) visit(at, id);
    }
  }
}

void NumberOrigins::forget(Address begin, uint64_t size) {
  if (!has_stored_any()) return;
  if (size >= 2 * page_bytes) {
    const std::lock_guard lock(mutex_);
    pages_.erase(pages_.lower_bound((begin + page_bytes - 1) / page_bytes),
                 pages_.lower_bound((begin + size) / page_bytes));
  }
  for_each(begin, size, [&](Address at, NumberId) { entry_in(*page_at(at, true), at) = 0; });
}

void NumberOrigins::note_printed(NumberId id, const Site* site) {
  const std::lock_guard lock(mutex_);
  printed_.try_emplace(id, site);
}

std::map<NumberId, const Site*> NumberOrigins::take_printed() {
  const std::lock_guard lock(mutex_);
  return std::exchange(printed_, {});
}

}  // namespace warpgrind
