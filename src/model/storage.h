// Where the bytes of allocations are kept and how they move. Everything that it is asked has been checked.
#pragma once

#include <memory>
#include <span>

#include "checks/api/operand.h"
#include "memory/allocation.h"

namespace warpgrind::gpu {
class Memory;
}

namespace warpgrind::runtime {

class Storage {
 public:
  virtual ~Storage() = default;
  // Null when memory runs out. Registered memory comes with its base.
  virtual std::shared_ptr<Allocation> allocate(const MemoryObject& description) = 0;
  virtual void release(Allocation& allocation) = 0;
  // A graph's allocation has been freed or revived in place.
  virtual void note_liveness(const Allocation& /*allocation*/) {}
  // The boxes have the same width, height and depth. Definedness travels along.
  virtual void copy(const checks::Operand& destination, const checks::Operand& source) = 0;
  // The pattern's size divides the width.
  virtual void fill(const checks::Operand& destination, std::span<const std::byte> pattern) = 0;
};

// For the CPU machine, which keeps device memory in the host's.
std::unique_ptr<Storage> make_cpu_storage();
std::unique_ptr<Storage> make_gpu_storage(gpu::Memory& memory);

}  // namespace warpgrind::runtime
