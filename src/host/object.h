// What ordinary host memory an address belongs to.
#pragma once

#include <cstdint>
#include <string>

#include "memory/allocation.h"

namespace warpgrind::host {

struct Object {
  enum class Kind : uint8_t { unknown, heap, stack, global };

  Kind kind = Kind::unknown;
  Address base = 0;
  uint64_t size = 0;
  std::string name;  // Of a variable.
  HostStack allocated_at;
  HostStack freed_at;
};

// The object that holds `address`, or that it lies just outside of.
Object object_near(Address address);
// Whether the system has mapped all of these bytes, with whatever protection.
bool is_mapped(Address begin, uint64_t size);

}  // namespace warpgrind::host
