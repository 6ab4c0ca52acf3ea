#include <array>

#include "api/cudart/serve.h"
#include "api/python/allocators.h"
#include "checks/api/operand.h"
#include "core/modules.h"
#include "core/streams.h"
#include "core/transfers.h"
#include "memory/address_space.h"

namespace warpgrind::cudart {
namespace {

constexpr uint64_t pitch_unit = 512;

void allocate(Call& call, void** pointer, const MemoryObject& description, unsigned flags = 0) {
  void*& result = call.at(pointer);
  forbid_during_capture(call);
  result = nullptr;
  if (description.size == 0) return;
  Ledger::Entry& entry = call.context.ledger.allocate(call, description);
  entry.flags = flags;
  result = pointer_to(entry.allocation->base);
}

void allocate_rows(Call& call, void** pointer, size_t& pitch, cudaExtent extent) {
  pitch = (extent.width + pitch_unit - 1) / pitch_unit * pitch_unit;
  if (pitch < extent.width) throw Failure{Error::out_of_memory};
  allocate(call, pointer, {.size = Box{0, pitch, extent.height, extent.depth}.span(), .pitch = pitch});
}

// Measured: each of these calls waits for the device, but not for memory from a pool.
void free_now(Call& call, void* pointer, std::span<const MemoryKind> kinds) {
  forbid_during_capture(call);
  if (pointer == nullptr) return;
  const std::shared_ptr<Allocation> allocation = allocation_to_free(call, address_of(pointer), kinds);
  Ledger& ledger = call.context.ledger;
  if (Ledger::Entry* entry = ledger.entry_of(allocation.get()); entry != nullptr && entry->pool) {
    entry->is_live_when_issued = false;
    call.context.races.on_destroyed(*allocation, call.about());
    return ledger.free(*allocation, call.about().stack);
  }
  try {
    wait_for_device(call.context, allocation->device);
    if (allocation->device != this_thread().device) wait_for_device(call.context, this_thread().device);
  } catch (const Failure&) {
    ledger.free(*allocation, call.about().stack);
    throw;
  }
  ledger.free(*allocation, call.about().stack);
}

const Allocation& host_allocation(Call& call, const void* pointer) {
  const Allocation* allocation = AddressSpace::instance().find(address_of(pointer));
  if (allocation == nullptr || allocation->freed || !is_host_visible(allocation->kind)) {
    call.fail(Error::invalid_value, "is given memory that is not pinned",
              "allocate it with `cudaHostAlloc`, or pin it with `cudaHostRegister`");
  }
  return *allocation;
}

}  // namespace

WARPGRIND_API cudaError_t cudaMalloc(void** pointer, size_t size) {
  return serve([&](Call& call) { allocate(call, pointer, {.size = size}); });
}

WARPGRIND_API cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return serve([&](Call& call) { allocate_rows(call, pointer, call.at(pitch), {width, height, 1}); });
}

WARPGRIND_API cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  return serve([&](Call& call) {
    call.at(pointer) = {.xsize = extent.width, .ysize = extent.height};
    allocate_rows(call, &pointer->ptr, pointer->pitch, extent);
  });
}

WARPGRIND_API cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    call.require_one_of("the flag", flags, {NAMED(cudaMemAttachGlobal), NAMED(cudaMemAttachHost)});
    allocate(call, pointer, {.kind = MemoryKind::managed, .size = size});
  });
}

WARPGRIND_API cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return serve([&](Call& call) { allocate(call, pointer, {.kind = MemoryKind::pinned, .size = size}); });
}

WARPGRIND_API cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    call.require_flags(flags,
                       {NAMED(cudaHostAllocPortable), NAMED(cudaHostAllocMapped), NAMED(cudaHostAllocWriteCombined)});
    allocate(call, pointer, {.kind = MemoryKind::pinned, .size = size}, flags);
  });
}

WARPGRIND_API cudaError_t cudaFree(void* pointer) {
  const bool is_cached = python::is_caching_allocator(__builtin_return_address(0));
  return serve([&](Call& call) {
    if (is_cached) return python::free_without_waiting(call, pointer);
    free_now(call, pointer, std::array{MemoryKind::device, MemoryKind::managed});
  });
}

WARPGRIND_API cudaError_t cudaFreeHost(void* pointer) {
  return serve([&](Call& call) { free_now(call, pointer, std::array{MemoryKind::pinned}); });
}

WARPGRIND_API cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    const Address begin = address_of(pointer);
    call.require_flags(flags, {NAMED(cudaHostRegisterPortable), NAMED(cudaHostRegisterMapped),
                               NAMED(cudaHostRegisterIoMemory), NAMED(cudaHostRegisterReadOnly)});
    forbid_during_capture(call);
    call.require(size != 0, "is given a size of 0, and needs at least 1 byte");
    call.require(!AddressSpace::contains(begin) && host::is_mapped(begin, size), "is given no ordinary host memory");
    // Libraries try this without knowing, and pass over the code.
    if (AddressSpace::instance().registered_within(begin, size) != nullptr) {
      throw Failure{Error::already_registered};
    }
    call.context.ledger
        .allocate(call, {.kind = MemoryKind::registered,
                         .base = begin,
                         .size = size,
                         .is_read_only = (flags & cudaHostRegisterReadOnly) != 0})
        .flags = flags;
  });
}

WARPGRIND_API cudaError_t cudaHostUnregister(void* pointer) {
  return serve([&](Call& call) {
    call.require(AddressSpace::instance().find(address_of(pointer)) != nullptr,
                 "is given memory that is not registered", Error::not_registered);
    free_now(call, pointer, std::array{MemoryKind::registered});
  });
}

WARPGRIND_API cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return serve([&](Call& call) {
    call.require_flags(flags, {});
    host_allocation(call, on_host);
    call.at(on_device) = on_host;
  });
}

WARPGRIND_API cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return serve([&](Call& call) {
    const Ledger::Entry* entry = call.context.ledger.entry_of(&host_allocation(call, pointer));
    call.at(flags) = (entry != nullptr ? entry->flags : 0) | cudaHostAllocMapped;
  });
}

WARPGRIND_API cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return serve([&](Call& call) {
    Ledger& ledger = call.context.ledger;
    call.give_if_wanted(free, ledger.capacity() - ledger.used_on(this_thread().device));
    call.give_if_wanted(total, ledger.capacity());
  });
}

WARPGRIND_API cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return serve([&](Call& call) {
    // Field by field, since the structure is shorter in CUDA 12.
    call.at(reinterpret_cast<char*>(attributes));
    const Allocation* allocation = AddressSpace::instance().find(address_of(pointer));
    const bool known = allocation != nullptr && (!allocation->freed || may_come_to_life(call.context, *allocation)) &&
                       address_of(pointer) - allocation->base < allocation->size;
    attributes->type = !known                                    ? cudaMemoryTypeUnregistered
                       : allocation->kind == MemoryKind::managed ? cudaMemoryTypeManaged
                       : is_host_visible(allocation->kind)       ? cudaMemoryTypeHost
                                                                 : cudaMemoryTypeDevice;
    attributes->device = known ? allocation->device : cudaInvalidDeviceId;
    attributes->devicePointer = known ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = attributes->type != cudaMemoryTypeDevice ? const_cast<void*>(pointer) : nullptr;
  });
}

WARPGRIND_API cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return serve([&](Call& call) { call.at(pointer) = pointer_to(variable_at(call, symbol).base); });
}

WARPGRIND_API cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return serve([&](Call& call) { call.at(size) = variable_at(call, symbol).size; });
}

}  // namespace warpgrind::cudart
