// One pointer argument of a copy, a memset or a library call, and where it leads.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "finding/finding.h"
#include "host/object.h"
#include "memory/box.h"
#include "model/work.h"

namespace warpgrind::checks {

struct Operand {
  std::string_view role;  // `source`, `destination`, `matrix A`
  Box box;
  bool is_write = false;
  // What CUDA knows at this address, live or freed. The box may still lie outside its bytes.
  std::shared_ptr<Allocation> allocation;
  bool is_pageable = false;  // Ordinary host memory. With no allocation either, the pointer is wild.

  static Operand locate(std::string_view role, const Box& box, bool is_write);

  uint64_t offset() const { return box.begin - allocation->base; }
  bool is_device_only() const { return allocation && !is_host_visible(allocation->kind); }
  bool is_on_host() const {
    return is_pageable || (allocation && !is_device_only() && allocation->kind != MemoryKind::managed);
  }
  // For an operand within its allocation.
  MemoryUse use() const;
};

// A finding that stands at `call`.
Finding finding_at(Kind kind, const ApiCall& call);
// As `introduce`, but gives a whole phrase: "device buffer `d_cost`", "host variable `result`".
std::string phrase_for(const MemoryObject& object, Finding& finding);
std::string phrase_for(const host::Object& object, Finding& finding);
// `byte 4`, `bytes 4 to 7`
std::string byte_span(int64_t begin, int64_t end);
inline std::string_view reads_or_writes(bool is_write) { return is_write ? "writes" : "reads"; }

}  // namespace warpgrind::checks
