// Allocations on a GPU, with addresses as far apart as on the CPU machine.
//
// Device memory is mapped into a large reservation with the driver's virtual memory calls; small allocations share
// their pages. Pinned memory is the `AddressSpace`'s own, registered with the driver. Managed memory is the driver's,
// with margins that are never touched.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "gpu/object_table.h"
#include "memory/address_space.h"
#include "model/storage.h"

namespace warpgrind::gpu {

// Copies and fills have finished when they return, and pass kernels that are running.
class Memory final : public Storage {
 public:
  // `before_free` is called before an allocation stops being live.
  Memory(CUdevice device, std::function<void()> before_free);

  std::shared_ptr<Allocation> allocate(const MemoryObject& description) override;
  void release(Allocation& allocation) override;
  void note_liveness(const Allocation& allocation) override;
  void copy(const LocatedBox& to, const LocatedBox& from) override { copy_box(to.box, from.box); }
  void fill(const LocatedBox& to, std::span<const std::byte> pattern) override { fill_box(to.box, pattern); }
  void prefetch(Address begin, uint64_t size, bool to_host) override;

  void copy_box(const Box& to, const Box& from);
  void copy(const CUDA_MEMCPY3D& request);
  void fill_box(const Box& to, std::span<const std::byte> pattern);

  // Counts the copies and fills into it.
  uint64_t& version_of(const Allocation& allocation) { return backings_.at(&allocation).version; }

  Address table() const { return table_->base; }
  uint64_t free_bytes() const;

  // While any kernel runs, what is released stays mapped.
  void kernel_started() { ++running_kernels_; }
  void kernel_ended();
  bool is_idle() const { return running_kernels_ == 0; }
  // After a fault that ended the context, nothing reaches the GPU any more.
  void give_up() { is_lost_ = true; }
  bool is_lost() const { return is_lost_; }

 private:
  class Physical;
  struct Backing {
    enum class Kind : uint8_t { mapped, registered, managed };

    Kind kind = Kind::mapped;
    Address begin = 0;
    uint64_t size = 0;
    std::shared_ptr<Physical> pages;
    uint64_t version = 0;
  };

  std::shared_ptr<Physical> create_pages(uint64_t size) const;
  std::shared_ptr<Allocation> allocate_on_device(const MemoryObject& description);
  std::shared_ptr<Allocation> allocate_managed(const MemoryObject& description);
  std::shared_ptr<Allocation> pin(std::shared_ptr<Allocation> allocation);
  void give_back(const Backing& backing);
  void repeat(Address begin, uint64_t size, std::span<const std::byte> pattern);
  void note_write(Address address);
  void upload(const std::vector<uint32_t>& indices);

  std::function<void()> before_free_;
  AddressSpace& space_ = AddressSpace::instance();
  CUmemAllocationProp properties_{};
  size_t page_bytes_ = 0;
  CUstream stream_ = nullptr;

  std::shared_ptr<Physical> shared_page_;
  uint64_t shared_page_used_ = 0;
  uint64_t small_managed_count_ = 0;
  std::unordered_map<const Allocation*, Backing> backings_;
  std::vector<Backing> released_;

  ObjectTable objects_;
  std::shared_ptr<Allocation> table_;
  uint32_t running_kernels_ = 0;
  bool is_lost_ = false;
};

}  // namespace warpgrind::gpu
