// Work in a stream, as the checks see it.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/launch.h"
#include "model/stream_order.h"
#include "support/byte_set.h"

namespace warpgrind {

// A call to a CUDA function.
struct ApiCall {
  std::string_view name;  // Lives as long as the process.
  HostStack stack;
};

struct StreamFacts {
  enum class Kind : uint8_t { legacy, per_thread, blocking, non_blocking };

  Kind kind = Kind::legacy;
};

// What was asked for. A graph does the same work many times.
struct Work {
  ApiCall call;
  std::optional<Launch> launch;
  // The kernel has a volatile store or something at system scope, with which it may tell the host that it is done.
  bool may_signal_host = false;
};

// Some bytes of one allocation that a piece of work touched, all in the same way.
struct MemoryUse {
  std::shared_ptr<Allocation> allocation;
  ByteRange extent;
  std::shared_ptr<const ByteSet> bytes;  // Null where it is the whole extent.
  bool is_write = false;
  bool is_strong = false;  // Atomic or volatile.
  const Site* site = nullptr;
  // As in `Footprint::Use`.
  bool decides = false;
  bool reaches_host = false;
};

struct EarlierKernel {
  std::shared_ptr<const Work> work;
  std::vector<MemoryUse> uses;
};

// The host thread that asked for some work. Here a timeline is a thread, and a serial counts what it has asked for.
struct Issuer {
  Stamp stamp;          // Its timeline is 0 while the program has one thread.
  StreamClock knows;    // What has been seen to come before, on the host.
  bool is_seen = true;  // False for a thread whose order with others cannot be followed.
};

// One run of some work.
struct Occurrence {
  std::shared_ptr<const Work> work;
  std::shared_ptr<const StreamFacts> stream;
  uint64_t graph_launch = 0;  // Equal for the nodes of one launch of a graph; 0 outside graphs.
  Stamp stamp;
  StreamClock clock;           // This work and all that comes before it.
  size_t earlier_origins = 0;  // `origin_count()` before it ran.
  // The kernel waited for the host to write its memory, so the two keep an order that we do not follow.
  bool talked_to_host = false;
  bool has_fences = false;
  bool is_checked = true;  // False for a launch that the user has left out.
  Issuer issuer;
};

}  // namespace warpgrind
