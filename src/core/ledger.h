// The allocations that API calls made, and how much memory they take.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/call.h"
#include "core/handles.h"
#include "model/storage.h"

namespace warpgrind::core {

struct Pool : Resource {
  static constexpr std::string_view noun = "a memory pool";
  static constexpr Error bad_handle = Error::invalid_value;

  bool survives_reset() const override { return !is_for_graphs; }

  bool is_default = false;
  MemoryKind kind = MemoryKind::device;
  bool is_for_graphs = false;
  uint64_t max_size = 0;  // 0 for no limit.
  uint64_t used = 0;
  uint64_t most_used = 0;
  std::map<int, uint64_t> attributes;  // Those that are only stored.
  std::set<int> peers;                 // Devices that were granted access.
};

class Ledger {
 public:
  struct Entry {
    std::shared_ptr<Allocation> allocation;
    uint64_t serial = 0;
    unsigned flags = 0;
    std::shared_ptr<Pool> pool;
    // A graph allocates it anew at each launch, at the same address: freeing it only marks it as freed.
    bool belongs_to_graph = false;
    bool is_freed_by_own_graph = false;
    bool is_live_when_issued = false;  // For a graph's: once all that has been asked for so far has run.
    bool is_leak_excused = false;      // A free of it has been reported as invalid.
    // A range of addresses, which takes no memory itself. Only its `accessible` parts may be touched.
    bool is_reservation = false;
    std::vector<ByteRange> accessible;  // In order.
  };

  explicit Ledger(Context& context);

  Storage& storage() { return storage_; }
  // Of each device.
  uint64_t capacity() const { return capacity_; }
  uint64_t used_on(int device) { return used_[device]; }

  // Fails the call when memory runs out.
  Entry& allocate(Call& call, MemoryObject description, int device = this_thread().device, bool is_reservation = false);
  // Reports the uses that touch a reservation where nothing is mapped.
  void check_mapped(const Work& work, std::span<const MemoryUse> uses);
  void free(Allocation& allocation, const HostStack& where);
  // As a reset does, which spares what came from a pool of the program's.
  void free_all_on(int device, const HostStack& where);
  Entry* entry_of(const Allocation* allocation);
  std::vector<std::shared_ptr<Allocation>> leaked() const;
  // For managed memory, by the number that CUDA gives each attribute of a range.
  std::map<int, int>& advice_on(const Allocation& allocation) { return advice_[&allocation]; }

 private:
  uint64_t& account_of(MemoryKind kind, int device);

  Context& context_;
  Storage& storage_;
  uint64_t host_capacity_;
  uint64_t capacity_;
  uint64_t serials_ = 0;
  std::map<int, uint64_t> used_;
  std::unordered_map<const Allocation*, Entry> entries_;
  std::unordered_map<const Allocation*, std::map<int, int>> advice_;
};

// Gives the allocation that `address` starts, or fails the call with `invalid-free`.
std::shared_ptr<Allocation> allocation_to_free(Call& call, Address address, std::span<const MemoryKind> kinds);

}  // namespace warpgrind::core
