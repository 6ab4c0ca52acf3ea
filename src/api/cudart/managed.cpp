// Hints about managed memory. They are checked and remembered, and only a prefetch on a GPU moves anything.
#include <algorithm>
#include <bit>
#include <span>

#include "api/cudart/versions.h"
#include "checks/api/checks.h"
#include "core/modules.h"
#include "core/streams.h"
#include "core/transfers.h"
#include "memory/address_space.h"

namespace warpgrind::cudart {
namespace {

// By `cudaMemRangeAttribute`, for the allocation as a whole.
std::map<int, int>& advice_on(Call& call, const void* pointer, size_t size) {
  call.require(size != 0, "is given a size of 0, and needs at least 1 byte");
  const auto operand = checks::Operand::locate("range", {address_of(pointer), size}, false);
  check_operand(call, operand);
  if (!operand.allocation || operand.allocation->kind != MemoryKind::managed) {
    call.fail(Error::invalid_value, "is given memory that is not managed", "allocate it with `cudaMallocManaged`");
  }
  return call.context.ledger.advice_on(*operand.allocation);
}

int device_at(Call& call, cudaMemLocation location) {
  call.require(
      location.type != cudaMemLocationTypeInvalid,
      "is given a location of type 0, and needs one such as `cudaMemLocationTypeDevice` or `cudaMemLocationTypeHost`");
  if (location.type != cudaMemLocationTypeDevice) return cudaCpuDeviceId;
  call.device(location.id);
  return location.id;
}

void enqueue_hint(Call& call, cudaStream_t handle) {
  const std::shared_ptr<Stream> stream = stream_at(call, handle);
  if (stream->capture) spoil(call, *stream->capture, Error::capture_unsupported, "cannot be captured");
  enqueue(call, *stream, std::make_shared<Task>(call));
}

}  // namespace

void prefetch(Call& call, const void* pointer, size_t size, cudaMemLocation location, unsigned flags,
              cudaStream_t stream) {
  call.require_flags(flags, {});
  advice_on(call, pointer, size)[cudaMemRangeAttributeLastPrefetchLocation] = device_at(call, location);
  enqueue_hint(call, stream);
  call.context.machine->storage().prefetch(address_of(pointer), size, location.type != cudaMemLocationTypeDevice);
}

void advise(Call& call, const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  forbid_during_capture(call);
  std::map<int, int>& known = advice_on(call, pointer, size);
  const auto bit = [&] { return 1 << ((device_at(call, location) + 1) % 31); };
  switch (advice) {
    case cudaMemAdviseSetReadMostly: known[cudaMemRangeAttributeReadMostly] = 1; return;
    case cudaMemAdviseUnsetReadMostly: known[cudaMemRangeAttributeReadMostly] = 0; return;
    case cudaMemAdviseSetPreferredLocation:
      known[cudaMemRangeAttributePreferredLocation] = device_at(call, location);
      return;
    case cudaMemAdviseUnsetPreferredLocation: known.erase(cudaMemRangeAttributePreferredLocation); return;
    case cudaMemAdviseSetAccessedBy: known[cudaMemRangeAttributeAccessedBy] |= bit(); return;
    case cudaMemAdviseUnsetAccessedBy: known[cudaMemRangeAttributeAccessedBy] &= ~bit(); return;
  }
  call.fail(Error::invalid_value,
            compose("is given the `cudaMemoryAdvise` {}, and takes only 1 to 6", static_cast<int>(advice)));
}

namespace {

void get_attribute(Call& call, void* data, size_t size, cudaMemRangeAttribute attribute, std::map<int, int>& known) {
  call.require_that(size != 0 && size % sizeof(int) == 0, Error::invalid_value,
                    "is given room for {} bytes, and needs a multiple of 4", size);
  const std::span values(&call.at(static_cast<int*>(data), size / sizeof(int)), size / sizeof(int));
  if (attribute > cudaMemRangeAttributeLastPrefetchLocation) call.unsupported("for the type or id of a location");
  std::ranges::fill(values, cudaInvalidDeviceId);
  if (attribute == cudaMemRangeAttributeAccessedBy) {
    unsigned bits = known[attribute];
    for (size_t i = 0; i < values.size() && bits != 0; ++i, bits &= bits - 1) values[i] = std::countr_zero(bits) - 1;
  } else if (attribute == cudaMemRangeAttributeReadMostly || known.contains(attribute)) {
    values[0] = known[attribute];
  }
}

}  // namespace

WARPGRIND_API cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, size_t size, cudaMemLocation location,
                                                  unsigned flags, cudaStream_t stream) {
  return serve([&](Call& call) { prefetch(call, pointer, size, location, flags, stream); });
}

WARPGRIND_API cudaError_t cudaMemAdvise_v2(const void* pointer, size_t size, cudaMemoryAdvise advice,
                                           cudaMemLocation location) {
  return serve([&](Call& call) { advise(call, pointer, size, advice, location); });
}

WARPGRIND_API cudaError_t cudaMemRangeGetAttribute(void* data, size_t data_size, cudaMemRangeAttribute attribute,
                                                   const void* pointer, size_t size) {
  return serve([&](Call& call) { get_attribute(call, data, data_size, attribute, advice_on(call, pointer, size)); });
}

WARPGRIND_API cudaError_t cudaMemRangeGetAttributes(void** data, size_t* data_sizes, cudaMemRangeAttribute* attributes,
                                                    size_t count, const void* pointer, size_t size) {
  return serve([&](Call& call) {
    for (size_t i = 0; i < count; ++i) {
      get_attribute(call, call.at(data + i), call.at(data_sizes + i), call.at(attributes + i),
                    advice_on(call, pointer, size));
    }
  });
}

// With concurrent managed access, attaching restricts nobody.
WARPGRIND_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    call.require_one_of("the flag", flags,
                        {NAMED(cudaMemAttachGlobal), NAMED(cudaMemAttachHost), NAMED(cudaMemAttachSingle)});
    advice_on(call, pointer, std::max<size_t>(size, 1));
    const Allocation& allocation = *AddressSpace::instance().find(address_of(pointer));
    call.require_that(address_of(pointer) == allocation.base && (size == 0 || size == allocation.size),
                      Error::invalid_value,
                      "is given {} bytes from offset {}, and takes only the whole allocation of {}", size,
                      address_of(pointer) - allocation.base, allocation.size);
    call.require(flags != cudaMemAttachSingle || stream_at(call, stream)->kind() != StreamFacts::Kind::legacy,
                 "cannot attach memory to the default stream alone");
    enqueue_hint(call, stream);
  });
}

}  // namespace warpgrind::cudart
