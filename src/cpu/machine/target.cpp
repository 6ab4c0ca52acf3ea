#include "cpu/machine/target.h"

#include <algorithm>
#include <atomic>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/machine/warp.h"
#include "memory/host_memory.h"

namespace warpgrind::cpu {
namespace {

using Problem = BadAccess::Problem;

Target target_of(Allocation& allocation) {
  return {&allocation, allocation.base, allocation.data, &allocation.definedness, &allocation};
}

bool fits_space(MemoryKind kind, const MemoryForm& form) {
  const bool shared = kind == MemoryKind::shared || kind == MemoryKind::dynamic_shared;
  if (form.space == ptx::Space::global) return !shared && kind != MemoryKind::local;
  return kind != MemoryKind::local || form.access.action != AccessSite::Action::update;
}

// Descriptions outlive their objects, and must not keep an allocation's bytes alive.
OriginId origin_of_unwritten(const MemoryObject& object, const Site* site) {
  struct Last {
    const MemoryObject* object = nullptr;
    Address base = 0;
    const Site* site = nullptr;
    OriginId id = poison;
  };
  thread_local Last last;
  if (last.object != &object || last.base != object.base || last.site != site) {
    const bool nameless = object.kind == MemoryKind::local && object.source.name.empty();
    last = {&object, object.base, site,
            intern_origin({.cause = Origin::Cause::unwritten_memory,
                           .site = site,
                           .object = nameless ? nullptr : std::make_shared<const MemoryObject>(object)})};
  }
  return last.id;
}

template <class Visit>
auto with_word(std::byte* at, uint32_t size, Visit visit) {
  switch (size) {
    case 1: return visit(std::atomic_ref(*reinterpret_cast<uint8_t*>(at)));
    case 2: return visit(std::atomic_ref(*reinterpret_cast<uint16_t*>(at)));
    case 4: return visit(std::atomic_ref(*reinterpret_cast<uint32_t*>(at)));
    default: return visit(std::atomic_ref(*reinterpret_cast<uint64_t*>(at)));
  }
}

}  // namespace

OriginId private_pointer_origin() {
  static const OriginId id = intern_origin({.cause = Origin::Cause::private_pointer});
  return id;
}

uint64_t load_bytes(std::byte* at, uint32_t size) {
  return with_word(at, size, [](auto word) -> uint64_t { return word.load(std::memory_order_acquire); });
}

void store_bytes(std::byte* at, uint32_t size, uint64_t value) {
  with_word(at, size, [&](auto word) { word.store(value, std::memory_order_release); });
}

Datum Target::read(const Warp& warp, const Site* site, uint64_t offset, uint32_t size, uint32_t lane) const {
  Datum datum;
  if (locals != nullptr) {
    datum = locals->read(first_byte + offset, size, lane);
  } else {
    if (allocation != nullptr) notice_host_writes(*allocation, {offset, offset + size});
    const bool defined = definedness->is_defined({offset, offset + size});
    datum.value = load_bytes(data + offset, size);
    for (uint32_t i = 0; !defined && i < size; ++i) {
      if (definedness->is_defined({offset + i, offset + i + 1})) continue;
      const UnsetBits unset{uint64_t{definedness->undefined_bits_at(offset + i)} << (8 * i),
                            definedness->origin_at(offset + i)};
      if (unset.origin == private_pointer_origin()) {
        const Block& block = warp.block();
        if (!block.launch().private_pointers.is_owner(data + offset + i, block.index(),
                                                      (warp.index() * warp_size) + lane))
          datum.value |= unset.bits;
        continue;
      }
      datum.unset |= unset;
      if (unset.origin == never_written) datum.value = (datum.value & ~unset.bits) | (uint64_t{fresh_byte} << (8 * i));
    }
  }
  if (datum.unset && datum.unset.origin == never_written) {
    datum.unset.origin = origin_of_unwritten(*object, warp.full_site(site));
  }
  return datum;
}

bool Target::write(uint64_t offset, uint32_t size, uint32_t lane, Datum datum) const {
  if (locals != nullptr) return locals->write(first_byte + offset, size, lane, datum);
  const bool changed = load_bytes(data + offset, size) != (datum.value & low_bytes(size));
  write_unset_bits(offset, size, datum.unset);
  store_bytes(data + offset, size, datum.value);
  return changed;
}

void Target::write_unset_bits(uint64_t offset, uint32_t size, UnsetBits unset) const {
  if (!unset) return definedness->define({offset, offset + size});
  for (uint32_t i = 0; i < size; ++i) {
    definedness->undefine_bits(offset + i, static_cast<uint8_t>(unset.bits >> (8 * i)), unset.origin);
  }
}

Target find_target(Warp& warp, Address address) {
  LaunchState& launch = warp.block().launch();
  if (addresses::is_local(address)) {
    const Warp::LocalObject* local = warp.local_object(address);
    if (local == nullptr) return {};
    return {.object = local->variable->object.get(),
            .base = addresses::local(addresses::local_object(address)),
            .locals = local->memory,
            .first_byte = 4 * local->variable->first_word};
  }
  if (addresses::is_shared(address)) {
    const uint32_t index = addresses::shared_object(address);
    SharedObject* shared = warp.block().shared_object(index);
    if (shared == nullptr) return {};
    return {&shared->object,
            addresses::with_shared_object(shared->object.base, index),
            shared->data.data(),
            &shared->definedness,
            nullptr,
            index};
  }
  if (addresses::is_parameter(address)) return target_of(launch.parameters());
  Allocation* allocation = launch.find(address);
  return allocation != nullptr ? target_of(*allocation) : Target{};
}

std::optional<Problem> find_problem(const Target& target, Address address, const MemoryForm& form) {
  if (target.object == nullptr) return Problem::wild;
  if (target.allocation != nullptr && target.allocation->freed.load(std::memory_order_relaxed)) return Problem::freed;
  const uint64_t offset = address - target.base;
  const MemoryObject& object = *target.object;
  if (offset >= object.size || form.access.width > object.size - offset) return Problem::out_of_bounds;
  if (address % form.access.width != 0) return Problem::misaligned;
  if (form.access.writes() &&
      (object.kind == MemoryKind::constant || object.kind == MemoryKind::parameter || object.is_read_only)) {
    return Problem::read_only;
  }
  return fits_space(object.kind, form) ? std::nullopt : std::optional(Problem::wrong_space);
}

void report_bad_access(Warp& warp, const MemoryForm& form, Address address, LaneMask lanes, const TensorMap* through) {
  LaunchState& launch = warp.block().launch();
  Target target = find_target(warp, address);
  if (Allocation* nearest = target.object == nullptr ? launch.memory.nearest(address) : nullptr)
    target = target_of(*nearest);
  BadAccess fault{find_problem(target, address, form).value_or(Problem::wild),
                  &form.access,
                  address,
                  target.object,
                  target.allocation,
                  launch.heap.has_run_out(),
                  through};
  if (target.object == nullptr && is_host_memory(address)) fault.problem = Problem::host_memory;
  if (target.object == nullptr && addresses::looks_private(address)) fault.problem = Problem::left_its_kernel;
  if (fault.problem == Problem::left_its_kernel && launch.program.facts.has_agents && addresses::is_shared(address) &&
      addresses::shared_object(address) >= addresses::objects_per_rank)
    fault.problem = Problem::no_such_block;
  if (const Address own = address ^ PrivatePointers::foreign_bit;
      target.object == nullptr && addresses::looks_private(own)) {
    fault.problem = find_target(warp, own).object != nullptr ? Problem::not_its_own : Problem::left_its_kernel;
  }
  MemoryObject placed;
  if (target.object != nullptr && target.base != target.object->base) {
    placed = *target.object;
    placed.base = target.base;
    fault.object = &placed;
  }
  launch.report({warp.threads(form.access.site, lanes), fault});
}

bool aim(CachedTarget& cached, Warp& warp, const OpDetails& details, Address address) {
  constexpr uint64_t gibibyte = uint64_t{1} << 30;
  const AccessSite& access = details.memory.access;
  const Target target = find_target(warp, address);
  if (target.locals != nullptr || find_problem(target, address, details.memory)) return false;
  // Offsets tell alignment only where the base is aligned, which registered host memory need not be.
  if (target.base % access.width != 0) return false;
  if (target.allocation == nullptr) warp.block().note_assumed_alignment(target.shared_index, access.width, access.site);
  cached.flush();
  const uint64_t base_offset = (std::max(address - target.base, gibibyte) / gibibyte - 1) * gibibyte;
  const uint64_t limit = std::min(target.object->size - base_offset, 3 * gibibyte) - access.width;
  cached = {&details,          target.base + base_offset, limit,
            base_offset,       target.data + base_offset, target.definedness,
            target.allocation, target.shared_index};
  cached.watched = warp.block().is_watched(target.allocation, access);
  cached.only_summed =
      access.counts && target.allocation != nullptr && warp.block().launch().only_sums_into(*target.allocation);
  cached.footprint = warp.block().footprint(target.allocation, access);
  return true;
}

}  // namespace warpgrind::cpu
