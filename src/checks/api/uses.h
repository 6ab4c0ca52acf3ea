// Two uses of one allocation: whether they meet, and the words for a race between them.
#pragma once

#include <optional>
#include <vector>

#include "finding/finding.h"
#include "host/events.h"
#include "model/work.h"

namespace warpgrind::checks {

// The uses that a launch made, from its footprints.
std::vector<MemoryUse> uses_of(std::vector<Footprint> footprints);

// The first stretch of bytes that lies in both.
std::optional<ByteRange> overlap(const MemoryUse& use, ByteRange range);
std::optional<ByteRange> overlap(const MemoryUse& a, const MemoryUse& b);

// Where they overlap, and nothing orders them.
inline bool conflict(const MemoryUse& a, const MemoryUse& b) {
  return (a.is_write || b.is_write) && !(a.is_strong && b.is_strong);
}

struct FinishedUse {
  MemoryUse use;
  std::shared_ptr<const Occurrence> by;
};

// Makes the host's accesses that conflict with it reach the checks.
void watch(const MemoryUse& use);

struct UseBy {
  const MemoryUse& use;
  const Occurrence& by;
};

bool allocates(const Occurrence& occurrence);

Finding race_between_streams(UseBy earlier, UseBy later, ByteRange bytes);
Finding race_between_threads(UseBy earlier, UseBy later, ByteRange bytes);
Finding race_with_host(UseBy earlier, const host::Access& access, ByteRange bytes);
// Another thread has waited for the work.
Finding race_with_other_threads_wait(UseBy earlier, const host::Access& access, ByteRange bytes);
// `call` frees or destroys the object, and does not wait.
Finding race_with_destruction(UseBy earlier, const ApiCall& call);

}  // namespace warpgrind::checks
