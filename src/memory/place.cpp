#include "memory/place.h"

#include <map>
#include <mutex>
#include <utility>

namespace warpgrind {

const Site* site_called_from(const Site* site, const Site* caller) {
  if (site == nullptr || caller == nullptr) return site != nullptr ? site : caller;
  Site joined = *site;
  joined.caller = site_called_from(site->caller, caller);
  static auto* const sites = new std::map<std::pair<const Site*, const Site*>, Site>;
  static auto* const mutex = new std::mutex;
  const std::lock_guard lock(*mutex);
  return &sites->try_emplace({site, caller}, joined).first->second;
}

}  // namespace warpgrind
