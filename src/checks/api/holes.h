// Tells which elements of a result were never written, and what in the launch left them out.
#pragma once

#include <span>

#include "checks/wording.h"
#include "support/bit_range.h"

namespace warpgrind::checks {

struct Holes {
  const MemoryObject& buffer;
  std::span<const ByteRange> ranges;  // In order, and not empty.
  ByteRange wanted;                   // The part of the buffer that the host looks at.
  uint64_t value_size = 1;            // Of the host's read, where the buffer's type is unknown.
  const Launch* launch = nullptr;     // The last that wrote to the buffer.
  uint64_t written_prefix = 0;        // Of the whole buffer, in bytes.
};

struct HolesInWords {
  Text note;
  Text help;  // Empty unless the grid is to blame.
};

HolesInWords describe(const Holes& holes);

}  // namespace warpgrind::checks
