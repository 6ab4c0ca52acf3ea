#pragma once

#include <cstdint>
#include <vector>

#include "memory/place.h"
#include "ptx/module.h"

namespace warpgrind {

// The sites of one function's locations, each made when it is first needed.
class Sites {
 public:
  // `caller` continues every chain, and may be null.
  explicit Sites(const ptx::Function& function, const Site* caller = nullptr)
      : function_(function), caller_(caller), sites_(function.locations.size()) {}

  const Site* at(uint32_t location) {
    if (sites_[location] != nullptr) return sites_[location];
    const ptx::Location& place = function_.locations[location];
    const Site* caller = place.inlined_at != 0 ? at(place.inlined_at) : caller_;
    return sites_[location] = intern_site({place.function, place.file, place.line, place.column, caller});
  }

 private:
  const ptx::Function& function_;
  const Site* caller_;
  std::vector<const Site*> sites_;
};

}  // namespace warpgrind
