// Where the bytes of allocations are kept and how they move. Everything that it is asked has been checked.
#pragma once

#include <memory>
#include <span>

#include "memory/allocation.h"
#include "memory/box.h"

namespace warpgrind {

// Some bytes, and what they belong to.
struct LocatedBox {
  Box box;
  // What CUDA knows at this address, live or freed. The box may still lie outside its bytes.
  std::shared_ptr<Allocation> allocation;
  bool is_pageable = false;  // Ordinary host memory. With no allocation either, the pointer is wild.

  uint64_t offset() const { return box.begin - allocation->base; }
  bool is_device_only() const { return allocation && !is_host_visible(allocation->kind); }
  bool is_on_host() const {
    return is_pageable || (allocation && !is_device_only() && allocation->kind != MemoryKind::managed);
  }
};

class Storage {
 public:
  virtual ~Storage() = default;
  // Null when memory runs out. Registered memory comes with its base.
  virtual std::shared_ptr<Allocation> allocate(const MemoryObject& description) = 0;
  virtual void release(Allocation& allocation) = 0;
  // A graph's allocation has been freed or revived in place.
  virtual void note_liveness(const Allocation& /*allocation*/) {}
  // The boxes have the same width, height and depth. Definedness travels along.
  virtual void copy(const LocatedBox& destination, const LocatedBox& source) = 0;
  // The pattern's size divides the width.
  virtual void fill(const LocatedBox& destination, std::span<const std::byte> pattern) = 0;
  // Asked before others than its kernels undefine bytes.
  virtual bool accepts_wrong_results_in(Allocation& allocation) { return allocation.definedness.is_tracked(); }
  // For managed memory. Only a hint, which may come to nothing.
  virtual void prefetch(Address /*begin*/, uint64_t /*size*/, bool /*to_host*/) {}
};

}  // namespace warpgrind
