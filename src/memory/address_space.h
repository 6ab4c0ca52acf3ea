// An address names its object. Allocations lie far apart in one reserved, inaccessible region, so a shift and a table
// look-up give the allocation, an overrun never lands in a neighbour, and a host dereference of device memory faults.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "memory/allocation.h"

namespace warpgrind {

// Safe to use from any thread.
class AddressSpace {
 public:
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer, under which some of our own tests run, leaves a program far less.
  static constexpr Address region_begin = 0x10'0000'0000;
  static constexpr uint64_t region_size = uint64_t{256} << 30;
#else
  // Between AddressSanitizer's shadow and its heap, which newer compilers put at 0x5000'0000'0000.
  static constexpr Address region_begin = 0x1100'0000'0000;
  static constexpr uint64_t region_size = uint64_t{62} << 40;
#endif
  static constexpr uint32_t slot_shift = 24;
  // The host can touch this many bytes on either side of pinned and managed memory without a fault.
  static constexpr uint64_t host_slack = 4096;

  static bool contains(Address address) {
    return address - region_begin < region_size || (annex_size != 0 && lies_with_driver(address));
  }

  // The region can be reserved only once, so a process has one address space. Throws where it cannot be reserved.
  static AddressSpace& instance();

  // Fills in `base`, `data` and `definedness`; the base is aligned to at least 512. Null when memory runs out.
  std::shared_ptr<Allocation> allocate(const MemoryObject& description);
  // Makes the host's own bytes at `description.base` reachable from the device; they count as defined.
  std::shared_ptr<Allocation> register_host(const MemoryObject& description);

  // For a real GPU, whose driver must own the addresses of device and managed memory. The annex is a reservation of the
  // driver's, in which allocations lie as far apart as in the region; false where it cannot be used.
  bool annex(Address begin, uint64_t size);
  // As `allocate`, but the caller maps the memory, at a multiple of 4 MiB that lies `offset` bytes before the base.
  std::shared_ptr<Allocation> place_in_annex(const MemoryObject& description, uint64_t offset);
  // Places an allocation, with its margins, in host-visible memory of `room_to_adopt` bytes.
  std::shared_ptr<Allocation> adopt(const MemoryObject& description, Address room);
  static uint64_t room_to_adopt(uint64_t size);

  // Sets `freed`; the record stays behind to explain later uses. A kernel running on another thread may still hold
  // `data`, so the bytes are given back only once no `Pin` is alive.
  void release(Allocation& allocation);

  // Held while device code runs. Keeps every `Allocation*` and its `data` valid.
  class Pin {
   public:
    explicit Pin(AddressSpace& space);
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin();

   private:
    AddressSpace& space_;
  };

  // The allocation, live or freed, whose slots hold `address`. The address may still lie outside its bytes.
  Allocation* in_slot(Address address) const {
    const uint64_t offset = address - region_begin;
    return offset < slotted_size ? slots_[offset >> slot_shift].load(std::memory_order_acquire) : nullptr;
  }
  // As `in_slot`, but also finds registered host memory that contains `address`.
  Allocation* find(Address address) const;
  // The live allocations that the aligned words of `bytes` point into, such as a launch's arguments.
  std::vector<Allocation*> pointed_at_by(std::span<const std::byte> bytes) const;
  // For an address in a gap: the allocation that an index gone wrong most likely started from, or null.
  Allocation* nearest(Address address) const;
  // Registered host memory that overlaps these host bytes, or null.
  Allocation* registered_within(Address begin, uint64_t size) const;
  // How often the address of freed host-visible memory has been given out again.
  uint64_t reused_host_addresses() const;
  // In the order of their allocation.
  std::vector<std::shared_ptr<Allocation>> live_allocations() const;

 private:
  // Slots go on to the end of the process's addresses.
  static constexpr uint64_t slotted_size = (uint64_t{1} << 47) - region_begin;
  static inline std::atomic<Address> annex_begin = 0;
  static inline std::atomic<uint64_t> annex_size = 0;

  AddressSpace();
  static bool lies_with_driver(Address address);

  struct Books;
  std::atomic<Allocation*>* slots_;
  Books* books_;
};

}  // namespace warpgrind
