#include "memory/place.h"

#include <functional>
#include <mutex>
#include <string>
#include <tuple>
#include <unordered_set>

namespace warpgrind {
namespace {

// The texts of a site in the table are kept once each, so their addresses tell them apart.
auto key_of(const Site& site) {
  return std::tuple(site.function.data(), site.file.data(), site.line, site.column, site.caller);
}

struct SiteKey {
  size_t operator()(const Site& site) const {
    const std::hash<const void*> hash;
    return (((hash(site.caller) * 31) + hash(site.function.data())) * 31) + (size_t{site.line} << 8) + site.column;
  }
  bool operator()(const Site& a, const Site& b) const { return key_of(a) == key_of(b); }
};

struct Table {
  std::mutex mutex;
  std::unordered_set<std::string> texts;
  std::unordered_set<Site, SiteKey, SiteKey> sites;

  const Site* continued(const Site* site, const Site* caller) {
    if (site == nullptr) return caller;
    Site joined = *site;
    joined.caller = continued(site->caller, caller);
    return &*sites.insert(joined).first;
  }
};

// Never destroyed: programs call CUDA from static destructors.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

const Site* intern_site(Site site) {
  const std::lock_guard lock(table().mutex);
  site.function = *table().texts.emplace(site.function).first;
  site.file = *table().texts.emplace(site.file).first;
  return &*table().sites.insert(site).first;
}

const Site* site_called_from(const Site* site, const Site* caller) {
  if (caller == nullptr) return site;
  const std::lock_guard lock(table().mutex);
  return table().continued(site, caller);
}

}  // namespace warpgrind
