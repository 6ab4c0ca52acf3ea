#include "core/ledger.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "checks/api/checks.h"
#include "checks/api/uses.h"
#include "core/context.h"
#include "host/shadow.h"
#include "memory/address_space.h"
#include "support/cgroup.h"
#include "support/text.h"

#include "checks/api/unmapped.h"

namespace warpgrind::core {
namespace {

constexpr int host_account = -1;

bool has_fence(const Allocation& allocation) {
  return allocation.kind == MemoryKind::pinned || allocation.kind == MemoryKind::managed;
}

// The other half is for the program's host data and the checks' records.
uint64_t fitting_capacity() {
  const uint64_t physical = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min(physical, cgroup_limits().memory_bytes) / 2 >> 20 << 20;
}

}  // namespace

Ledger::Ledger(Context& context)
    : context_(context), storage_(context.machine->storage()), host_capacity_(fitting_capacity()) {
  const uint64_t own = context.machine->traits().memory_bytes;
  capacity_ = context.settings.device_memory != 0 ? context.settings.device_memory : own != 0 ? own : host_capacity_;
}

uint64_t& Ledger::account_of(MemoryKind kind, int device) {
  return used_[is_host_visible(kind) ? host_account : device];
}

Ledger::Entry& Ledger::allocate(Call& call, MemoryObject description, int device, bool is_reservation) {
  description.allocated_at = call.about().stack;
  const uint64_t cost = description.kind == MemoryKind::registered || is_reservation ? 0 : description.size;
  uint64_t& used = account_of(description.kind, device);
  const bool on_host = is_host_visible(description.kind);
  const uint64_t limit = on_host ? std::max(capacity_, host_capacity_) : capacity_;
  const bool fits = cost <= limit - used;
  const std::shared_ptr<Allocation> allocation = fits ? storage_.allocate(description) : nullptr;
  if (!allocation) {
    const std::string shortage =
        fmt::format("{} of the {} {} were free (`--device-memory` sets that size)", limit - used,
                    counted(limit, "byte"), on_host ? "for pinned and managed memory" : "of the device");
    const std::string reason =
        static_cast<int64_t>(cost) < 0
            ? "that is a negative number, so an `int` may have overflowed: compute the size as a `size_t`"
        : fits ? "the system refused it"
               : shortage;
    context_.log.remark(
        fmt::format("`{}` of {} failed as out of memory: {}", call.about().name, counted(cost, "byte"), reason));
    throw Failure{Error::out_of_memory};
  }
  used += cost;
  context_.log.note_allocation(description.allocated_at);
  if (has_fence(*allocation)) host::fence(*allocation);
  context_.results.on_allocated(*allocation);
  if (context_.inquirer) context_.inquirer->on_allocated(*allocation);
  allocation->device = device;
  return entries_[allocation.get()] = {
             .allocation = allocation, .serial = serials_++, .is_reservation = is_reservation};
}

void Ledger::check_mapped(const Work& work, std::span<const MemoryUse> uses) {
  for (const MemoryUse& use : uses) {
    const Entry* const entry = entry_of(use.allocation.get());
    if (entry == nullptr || !entry->is_reservation) continue;
    std::optional<ByteRange> touched;
    uint64_t begin = 0;
    for (const ByteRange range : entry->accessible) {
      if (!touched && begin < range.begin) touched = checks::overlap(use, {begin, range.begin});
      begin = range.end;
    }
    if (!touched && begin < use.extent.end) touched = checks::overlap(use, {begin, use.extent.end});
    if (touched) context_.log.report(checks::use_of_unmapped(work, use, touched->begin));
  }
}

void Ledger::free(Allocation& allocation, const HostStack& where) {
  Entry* entry = entry_of(&allocation);
  if (entry == nullptr) return;
  if (!allocation.freed) allocation.freed_at = where;
  context_.races.on_free(allocation);
  context_.thread_races.on_free(allocation);
  context_.results.on_free(allocation);
  if (context_.inquirer) context_.inquirer->on_free(allocation);
  if (entry->belongs_to_graph) {
    allocation.freed = true;
    return storage_.note_liveness(allocation);
  }
  if (allocation.kind != MemoryKind::registered && !entry->is_reservation)
    account_of(allocation.kind, allocation.device) -= allocation.size;
  if (entry->pool) entry->pool->used -= allocation.size;
  if (has_fence(allocation)) host::remove_fence(allocation);
  storage_.release(allocation);
  advice_.erase(&allocation);
  entries_.erase(&allocation);
}

void Ledger::free_all_on(int device, const HostStack& where) {
  for (const auto& allocation : AddressSpace::instance().live_allocations()) {
    const Entry* entry = entry_of(allocation.get());
    if (allocation->device != device || (entry != nullptr && entry->pool && !entry->pool->is_for_graphs)) continue;
    if (allocation->kind == MemoryKind::heap) {
      allocation->freed_at = where;
      AddressSpace::instance().release(*allocation);
    }
    free(*allocation, where);
  }
}

Ledger::Entry* Ledger::entry_of(const Allocation* allocation) {
  const auto found = entries_.find(allocation);
  return found != entries_.end() ? &found->second : nullptr;
}

std::vector<std::shared_ptr<Allocation>> Ledger::leaked() const {
  std::map<uint64_t, std::shared_ptr<Allocation>> by_age;
  for (const auto& [allocation, entry] : entries_) {
    if (allocation->freed || entry.is_leak_excused || allocation->kind == MemoryKind::registered) continue;
    by_age[entry.serial] = entry.allocation;
  }
  std::vector<std::shared_ptr<Allocation>> allocations;
  allocations.reserve(by_age.size());
  for (auto& [serial, allocation] : by_age) allocations.push_back(std::move(allocation));
  return allocations;
}

std::shared_ptr<Allocation> allocation_to_free(Call& call, Address address, std::span<const MemoryKind> kinds) {
  Allocation* allocation = AddressSpace::instance().find(address);
  std::optional<Finding> finding = checks::check_free(call.about(), address, kinds);
  if (!finding) return allocation->shared_from_this();
  if (Ledger::Entry* entry = call.context.ledger.entry_of(allocation)) entry->is_leak_excused = true;
  if (call.context.reported_pointers.contains(address)) throw Failure{Error::invalid_value};
  call.fail_with(std::move(*finding));
}

}  // namespace warpgrind::core
