// The region is cut into slots of 16 MiB, and a table holds each slot's allocation.
//
//   | slot                          | slot ...                      |
//   | 4 MiB margin | the allocation's bytes     | at least 4 MiB margin |
//
// Successive allocations hop through the region by the golden ratio, which keeps any run of them about evenly spread:
// the first few hundred lie over 64 GiB apart. Large ones have a zone of their own, where small ones cannot use up the
// long gaps. A freed allocation keeps its slots until many later ones have been freed.
#include "memory/address_space.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <unordered_map>

namespace warpgrind {
namespace {

constexpr uint64_t slot_bytes = uint64_t{1} << AddressSpace::slot_shift;
constexpr uint64_t slot_count = AddressSpace::region_size / slot_bytes;
constexpr uint64_t margin = uint64_t{4} << 20;
constexpr uint64_t page = 4096;
constexpr uint64_t most_slots_of_small = 4;

// How many freed allocations stay explainable. Host-visible ones also leave page tables behind, so fewer are kept and
// their slots are then used again.
constexpr size_t remembered_on_device = 65536;
constexpr size_t remembered_on_host = 32768;
// Each isolated host-visible allocation costs two of the 65,530 mappings that Linux allows a process. Beyond this
// many, they take neighbouring slots that are accessible throughout and so merge into one mapping.
constexpr size_t most_isolated_mappings = 16384;

struct Zone {
  uint64_t first = 0;
  uint64_t slots = 0;
  uint64_t phase = 0;

  uint64_t hop(uint64_t needed) {
    phase += 0x9E37'79B9'7F4A'7C15;  // 2^64 over the golden ratio
    return first + (((phase >> 32) * (slots - needed)) >> 32);
  }
};

constexpr uint64_t small_slots = slot_count / 16 * 11;
constexpr uint64_t crowded_slots = slot_count / 16;
constexpr uint64_t first_large_slot = small_slots + crowded_slots;

uint64_t slots_for(uint64_t size) { return (size + (2 * margin) + slot_bytes - 1) / slot_bytes; }
uint64_t slot_of(Address address) { return (address - AddressSpace::region_begin) / slot_bytes; }
Address start_of(uint64_t slot) { return AddressSpace::region_begin + (slot * slot_bytes); }
bool is_crowded(uint64_t slot) { return slot >= small_slots && slot < first_large_slot; }

bool map_inaccessible(Address begin, uint64_t size, int placement) {
  return mmap(pointer_to(begin), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0) ==
         pointer_to(begin);
}

bool map_host_visible(Allocation& allocation) {
  const uint64_t slot = slot_of(allocation.base);
  // The slack lets a host access just outside be reported without ending the program.
  Address begin = allocation.base - AddressSpace::host_slack;
  uint64_t size = ((allocation.size + page - 1) / page * page) + (2 * AddressSpace::host_slack);
  if (is_crowded(slot)) {
    begin = start_of(slot);
    size = slots_for(allocation.size) * slot_bytes;
  }
  if (mprotect(pointer_to(begin), size, PROT_READ | PROT_WRITE) != 0) return false;
  if (allocation.size >= margin && !is_crowded(slot)) madvise(pointer_to(begin), size, MADV_HUGEPAGE);
  allocation.data = static_cast<std::byte*>(pointer_to(allocation.base));
  fill_with_fresh_host_bytes(allocation.data, allocation.size);
  return true;
}

void unmap_host_visible(const Allocation& allocation) {
  const uint64_t slot = slot_of(allocation.base);
  const uint64_t size = slots_for(allocation.size) * slot_bytes;
  if (is_crowded(slot) || !map_inaccessible(start_of(slot), size, MAP_FIXED)) {
    madvise(pointer_to(start_of(slot)), size, MADV_DONTNEED);
  }
}

std::shared_ptr<Allocation> described_as(const MemoryObject& description) {
  auto allocation = std::make_shared<Allocation>();
  static_cast<MemoryObject&>(*allocation) = description;
  if (is_host_visible(description.kind)) allocation->definedness.count_whole_bytes();
  return allocation;
}

uint64_t distance(const Allocation& allocation, Address address) {
  if (address < allocation.base) return allocation.base - address;
  return address - std::min(address, allocation.base + allocation.size);
}

}  // namespace

struct AddressSpace::Books {
  struct Live {
    std::shared_ptr<Allocation> allocation;
    uint64_t serial = 0;
  };

  Pages table{slotted_size / slot_bytes * sizeof(Allocation*), Pages::Use::sparse};
  std::atomic<Allocation*>* slots = table.data<std::atomic<Allocation*>>();
  std::mutex mutex;
  Zone small{0, small_slots};
  Zone large{first_large_slot, slot_count - first_large_slot};
  Zone small_in_annex;
  Zone large_in_annex;
  uint64_t next_crowded = 0;
  std::vector<uint64_t> used_host_slots;
  size_t host_mappings = 0;
  std::atomic<uint64_t> reused_host_addresses = 0;

  uint64_t serials = 0;
  std::unordered_map<const Allocation*, Live> live;
  std::map<Address, Allocation*> registered;
  std::atomic<bool> any_registered = false;

  size_t pins = 0;
  std::vector<std::shared_ptr<Allocation>> freed_while_pinned;
  std::deque<std::shared_ptr<Allocation>> freed_on_device;
  std::deque<std::shared_ptr<Allocation>> freed_on_host;

  bool is_vacant(uint64_t first, uint64_t count, bool over_freed) const {
    return std::all_of(slots + first, slots + first + count, [&](const std::atomic<Allocation*>& slot) {
      const Allocation* owner = slot.load(std::memory_order_relaxed);
      return owner == nullptr || (over_freed && owner->freed && owner->data == nullptr);
    });
  }

  std::optional<uint64_t> choose_host_slot(uint64_t count) {
    if (host_mappings >= most_isolated_mappings) {
      if (next_crowded + count > crowded_slots) next_crowded = 0;
      const uint64_t first = small_slots + next_crowded;
      next_crowded += count;
      if (is_vacant(first, count, false)) return first;
    } else if (!used_host_slots.empty()) {
      const uint64_t first = used_host_slots.back();
      used_host_slots.pop_back();
      if (first + count <= small_slots && is_vacant(first, count, false)) {
        ++reused_host_addresses;
        return first;
      }
    }
    return std::nullopt;
  }

  std::optional<uint64_t> choose_slot(uint64_t count, bool host_visible) {
    const bool is_small = count <= most_slots_of_small;
    if (host_visible && is_small) {
      if (const auto first = choose_host_slot(count)) return first;
    }
    return choose_in(is_small ? small : large, count);
  }

  std::optional<uint64_t> choose_in(Zone& zone, uint64_t count) const {
    if (count >= zone.slots) return std::nullopt;
    constexpr int tries = 256;
    for (int attempt = 0; attempt < 2 * tries; ++attempt) {
      const uint64_t first = zone.hop(count);
      if (is_vacant(first, count, attempt >= tries)) return first;
    }
    return std::nullopt;
  }

  void admit(const std::shared_ptr<Allocation>& allocation) { live[allocation.get()] = {allocation, serials++}; }

  void settle(const std::shared_ptr<Allocation>& allocation, uint64_t first) {
    admit(allocation);
    for (uint64_t i = 0; i < slots_for(allocation->size); ++i)
      slots[first + i].store(allocation.get(), std::memory_order_release);
  }

  void forget(const Allocation& allocation) {
    if (allocation.kind == MemoryKind::registered) return;
    const uint64_t first = slot_of(allocation.base);
    for (uint64_t slot = first; slot < first + slots_for(allocation.size); ++slot) {
      if (slots[slot].load(std::memory_order_relaxed) == &allocation) slots[slot].store(nullptr);
    }
    if (is_host_visible(allocation.kind) && first < small_slots) used_host_slots.push_back(first);
  }

  void reclaim(std::shared_ptr<Allocation> allocation) {
    const bool on_host = is_host_visible(allocation->kind);
    if (on_host && allocation->kind != MemoryKind::registered && slot_of(allocation->base) < slot_count) {
      unmap_host_visible(*allocation);
      --host_mappings;
    }
    allocation->data = nullptr;
    allocation->storage = {};
    allocation->shadow.pages = {};
    allocation->definedness.reset(0);
    auto& freed = on_host ? freed_on_host : freed_on_device;
    freed.push_back(std::move(allocation));
    if (freed.size() > (on_host ? remembered_on_host : remembered_on_device)) {
      forget(*freed.front());
      freed.pop_front();
    }
  }
};

AddressSpace::AddressSpace() {
  if (!map_inaccessible(region_begin, region_size, MAP_FIXED_NOREPLACE)) {
    throw std::runtime_error(fmt::format(
        "cannot reserve {} TiB of address space for device pointers ({}): it takes no memory, but `ulimit -v` must be "
        "unlimited and the kernel must give processes 47 address bits",
        region_size >> 40, std::strerror(errno)));
  }
  madvise(pointer_to(region_begin), region_size, MADV_DONTDUMP);
  // Never destroyed: static destructors and other threads use device memory to the very end.
  books_ = new Books;
  slots_ = books_->slots;
}

AddressSpace& AddressSpace::instance() {
  static AddressSpace space;
  return space;
}

std::shared_ptr<Allocation> AddressSpace::allocate(const MemoryObject& description) {
  if (description.size >= region_size) return nullptr;
  const bool host_visible = is_host_visible(description.kind);
  auto allocation = described_as(description);
  try {
    allocation->definedness.reset(description.size);
    if (!host_visible)
      allocation->storage = Pages(std::max<uint64_t>(description.size, 1), Pages::cautious_use(description.size));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  allocation->data = allocation->storage.data();

  const std::scoped_lock lock(books_->mutex);
  const uint64_t count = slots_for(description.size);
  const std::optional<uint64_t> first = books_->choose_slot(count, host_visible);
  if (!first) return nullptr;
  allocation->base = start_of(*first) + margin;
  if (host_visible) {
    if (!map_host_visible(*allocation)) return nullptr;
    ++books_->host_mappings;
  }
  books_->settle(allocation, *first);
  return allocation;
}

bool AddressSpace::annex(Address begin, uint64_t size) {
  if (begin < region_begin + region_size || begin + size > region_begin + slotted_size) return false;
  const uint64_t half = (size / slot_bytes / 2) - 1;
  const std::scoped_lock lock(books_->mutex);
  books_->small_in_annex = {slot_of(begin) + 1, half};
  books_->large_in_annex = {slot_of(begin) + 1 + half, half};
  annex_begin = begin;
  annex_size = size;
  return true;
}

bool AddressSpace::lies_with_driver(Address address) {
  return address - annex_begin < annex_size || instance().in_slot(address) != nullptr;
}

std::shared_ptr<Allocation> AddressSpace::place_in_annex(const MemoryObject& description, uint64_t offset) {
  const std::scoped_lock lock(books_->mutex);
  const uint64_t count = slots_for(description.size);
  const std::optional<uint64_t> first =
      books_->choose_in(count <= most_slots_of_small ? books_->small_in_annex : books_->large_in_annex, count);
  if (!first) return nullptr;
  auto allocation = described_as(description);
  allocation->base = start_of(*first) + margin + offset;
  books_->settle(allocation, *first);
  return allocation;
}

uint64_t AddressSpace::room_to_adopt(uint64_t size) { return (slots_for(size) + 1) * slot_bytes; }

std::shared_ptr<Allocation> AddressSpace::adopt(const MemoryObject& description, Address room) {
  if (room - region_begin >= slotted_size) throw std::runtime_error("the driver puts managed memory out of reach");
  const uint64_t first = slot_of(room + slot_bytes - 1);
  auto allocation = described_as(description);
  allocation->base = start_of(first) + margin;
  allocation->data = static_cast<std::byte*>(pointer_to(allocation->base));
  const std::scoped_lock lock(books_->mutex);
  books_->settle(allocation, first);
  return allocation;
}

std::shared_ptr<Allocation> AddressSpace::register_host(const MemoryObject& description) {
  auto allocation = described_as(description);
  allocation->kind = MemoryKind::registered;
  allocation->data = static_cast<std::byte*>(pointer_to(description.base));
  allocation->definedness.reset(description.size);
  allocation->definedness.define({0, description.size});

  const std::scoped_lock lock(books_->mutex);
  books_->admit(allocation);
  books_->registered[description.base] = allocation.get();
  books_->any_registered = true;
  return allocation;
}

void AddressSpace::release(Allocation& allocation) {
  const std::scoped_lock lock(books_->mutex);
  auto entry = books_->live.extract(&allocation);
  if (entry.empty()) return;
  allocation.freed = true;
  if (allocation.kind == MemoryKind::registered) {
    books_->registered.erase(allocation.base);
    books_->any_registered = !books_->registered.empty();
  }
  if (books_->pins > 0) {
    books_->freed_while_pinned.push_back(std::move(entry.mapped().allocation));
  } else {
    books_->reclaim(std::move(entry.mapped().allocation));
  }
}

AddressSpace::Pin::Pin(AddressSpace& space) : space_(space) {
  const std::scoped_lock lock(space_.books_->mutex);
  ++space_.books_->pins;
}

AddressSpace::Pin::~Pin() {
  Books& books = *space_.books_;
  const std::scoped_lock lock(books.mutex);
  if (--books.pins > 0) return;
  for (auto& allocation : books.freed_while_pinned) books.reclaim(std::move(allocation));
  books.freed_while_pinned.clear();
}

Allocation* AddressSpace::find(Address address) const {
  if (contains(address) || !books_->any_registered) return in_slot(address);
  const std::scoped_lock lock(books_->mutex);
  auto after = books_->registered.upper_bound(address);
  if (after == books_->registered.begin()) return nullptr;
  Allocation* candidate = (--after)->second;
  return address - candidate->base < candidate->size ? candidate : nullptr;
}

std::vector<Allocation*> AddressSpace::pointed_at_by(std::span<const std::byte> bytes) const {
  std::vector<Allocation*> allocations;
  for (const Address address : words_of(bytes)) {
    if (Allocation* allocation = in_slot(address); allocation != nullptr && !allocation->freed)
      allocations.push_back(allocation);
  }
  return allocations;
}

Allocation* AddressSpace::nearest(Address address) const {
  constexpr uint64_t wrap = uint64_t{1} << 32;
  constexpr uint64_t reach = 16 * wrap;
  const auto is_near = [&](Address begin, uint64_t size) {
    return size != 0 && address + reach - begin < size + (2 * reach);
  };
  if (!is_near(region_begin, region_size) && !is_near(annex_begin, annex_size)) return nullptr;
  const auto live_at = [&](Address place) {
    Allocation* allocation = in_slot(place);
    return allocation != nullptr && !allocation->freed ? allocation : nullptr;
  };
  // A 32-bit index that wrapped is off by 2^32 elements.
  for (const uint64_t element : {4, 8, 1, 2, 16, 12}) {
    if (Allocation* allocation = live_at(address - (element * wrap))) return allocation;
    if (Allocation* allocation = live_at(address + (element * wrap))) return allocation;
  }
  for (uint64_t away = 0; away <= reach; away += slot_bytes) {
    Allocation* below = live_at(address - away);
    Allocation* above = live_at(address + away);
    if (below != nullptr && above != nullptr) {
      return distance(*below, address) <= distance(*above, address) ? below : above;
    }
    if (below != nullptr || above != nullptr) return below != nullptr ? below : above;
  }
  return nullptr;
}

Allocation* AddressSpace::registered_within(Address begin, uint64_t size) const {
  if (Allocation* first = find(begin)) return first;
  const std::scoped_lock lock(books_->mutex);
  const auto next = books_->registered.lower_bound(begin);
  return next != books_->registered.end() && next->first - begin < size ? next->second : nullptr;
}

uint64_t AddressSpace::reused_host_addresses() const { return books_->reused_host_addresses; }

std::vector<std::shared_ptr<Allocation>> AddressSpace::live_allocations() const {
  const std::scoped_lock lock(books_->mutex);
  std::vector<const Books::Live*> entries;
  entries.reserve(books_->live.size());
  for (const auto& entry : books_->live) entries.push_back(&entry.second);
  std::ranges::sort(entries, {}, &Books::Live::serial);
  std::vector<std::shared_ptr<Allocation>> allocations;
  allocations.reserve(entries.size());
  for (const Books::Live* entry : entries) allocations.push_back(entry->allocation);
  return allocations;
}

}  // namespace warpgrind
