// The facts behind a finding that are worth drawing. Texts may hold code in backticks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "finding/text.h"

namespace warpgrind {

// Bytes `begin` up to `end`, counted from the buffer's start. They may lie before or past the buffer.
struct PictureSpan {
  int64_t begin = 0;
  int64_t end = 0;
  std::string label;  // "threads 300 to 383 write"

  bool operator==(const PictureSpan&) const = default;
};

struct BufferPicture {
  Text name;
  uint64_t size = 0;
  uint64_t element_size = 1;
  std::vector<PictureSpan> touched;  // A handful at most.
  std::vector<PictureSpan> unwritten;

  bool operator==(const BufferPicture&) const = default;
};

struct PictureSide {
  std::string who;  // "thread (63,0,0)", "stream 2", "the host"
  Text what;        // "writes `tile[63]`"

  bool operator==(const PictureSide&) const = default;
};

// Two parties that nothing orders: the threads of a race between their barriers, or the timelines of two streams.
struct OrderPicture {
  PictureSide first;    // Acts at the finding's first related place.
  PictureSide second;   // Acts at the finding's own place.
  std::string since;    // What last ordered both, if anything did: "`__syncthreads()`", "the launch".
  std::string missing;  // What would order them: "`__syncthreads()`", "`cudaStreamWaitEvent`".

  bool operator==(const OrderPicture&) const = default;
};

struct Picture {
  std::optional<BufferPicture> buffer;
  std::optional<OrderPicture> order;

  bool operator==(const Picture&) const = default;
};

}  // namespace warpgrind
