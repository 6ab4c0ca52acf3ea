#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "support/pages.h"

namespace warpgrind::race {

// Uninitialised memory that is given back all at once. Large chunks pass from one launch to the next, since the system
// takes longer to clear them than a kernel takes to fill them.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&& other) noexcept : chunks_(std::exchange(other.chunks_, {})), used_(other.used_) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  template <class T>
  T* allocate(size_t count) {
    const size_t size = count * sizeof(T);
    if (chunks_.empty() || used_ + size > chunks_.back().size()) grow(size);
    return reinterpret_cast<T*>(chunks_.back().data() + std::exchange(used_, used_ + size));
  }
  void clear();

 private:
  void grow(size_t size);

  std::vector<Pages> chunks_;
  size_t used_ = 0;
};

}  // namespace warpgrind::race
