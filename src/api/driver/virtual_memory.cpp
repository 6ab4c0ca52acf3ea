// A reservation is one allocation. Mapping copies the physical memory's bytes into it, and unmapping copies them back,
// so memory cannot be mapped twice at once.
#include <algorithm>
#include <map>

#include "api/driver/serve.h"
#include "memory/address_space.h"

namespace warpgrind::driver {
namespace {

constexpr uint64_t granule = 2 << 20;

struct Physical : Resource {
  static constexpr std::string_view noun = "physical memory";
  static constexpr Error bad_handle = Error::invalid_value;

  std::shared_ptr<Allocation> bytes;
  CUmemAllocationProp properties{};
  uint32_t references = 1;  // The program's own; a mapping keeps it alive too.
  bool is_mapped = false;
};

// By their first addresses. Calls hold the context's lock.
std::map<Address, std::shared_ptr<Physical>>& mappings() {
  static auto& all = *new std::map<Address, std::shared_ptr<Physical>>;
  return all;
}

void require_granules(Call& call, std::string_view what, uint64_t bytes) {
  if (bytes % granule != 0) {
    call.fail(Error::invalid_value, compose("is given {} of {}, which is no multiple of {}", what, bytes, granule),
              "round it up to what `cuMemGetAllocationGranularity` gives");
  }
}

core::Ledger::Entry& reservation_of(Call& call, Address begin, uint64_t size) {
  const Allocation* const allocation = AddressSpace::instance().find(begin);
  core::Ledger::Entry* const entry = call.context.ledger.entry_of(allocation);
  call.require(entry != nullptr && entry->is_reservation && size != 0 && begin - allocation->base < allocation->size &&
                   size <= allocation->size - (begin - allocation->base),
               "is given addresses that lie in no range of `cuMemAddressReserve`");
  require_granules(call, "an offset", begin - allocation->base);
  require_granules(call, "a size", size);
  return *entry;
}

bool has_mapping_within(Address begin, uint64_t size) {
  const auto next = mappings().lower_bound(begin + size);
  return next != mappings().begin() && std::prev(next)->first + std::prev(next)->second->bytes->size > begin;
}

// With their places in the reservation.
std::vector<ByteRange> whole_mappings(Call& call, const Allocation& reservation, Address begin, uint64_t size) {
  std::vector<ByteRange> ranges;
  for (Address at = begin; at < begin + size; at += ranges.back().size()) {
    const auto mapping = mappings().find(at);
    call.require(mapping != mappings().end() && mapping->second->bytes->size <= begin + size - at,
                 "is given a range that is not made of whole mappings");
    ranges.push_back({at - reservation.base, at - reservation.base + mapping->second->bytes->size});
  }
  return ranges;
}

void free_if_unused(Call& call, const Physical& memory) {
  if (memory.references != 0 || memory.is_mapped) return;
  call.context.ledger.free(*memory.bytes, call.about().stack);
  call.context.handles.destroy(call, memory);
}

std::shared_ptr<Physical> physical(Call& call, CUmemGenericAllocationHandle handle) {
  auto memory = call.context.handles.get<Physical>(call, Handle{handle});
  call.require(memory->references != 0, "is given a handle that has been released");
  return memory;
}

void create(Call& call, CUmemGenericAllocationHandle& handle, uint64_t size, const CUmemAllocationProp& properties) {
  if (properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE) call.unsupported("for memory of the host");
  call.device(properties.location.id);
  call.require(size != 0, "is given a size of 0");
  require_granules(call, "a size", size);
  auto bytes = call.context.ledger.allocate(call, {.size = size}, properties.location.id).allocation;
  const auto memory = call.context.handles.create<Physical>();
  memory->bytes = std::move(bytes);
  memory->properties = properties;
  handle = memory->handle;
}

void map(Call& call, Address begin, uint64_t size, uint64_t offset, const std::shared_ptr<Physical>& memory) {
  const core::Ledger::Entry& reservation = reservation_of(call, begin, size);
  call.require(offset == 0 && size == memory->bytes->size, "is given only a part of the physical memory",
               Error::not_supported);
  call.require(!has_mapping_within(begin, size), "is given addresses that are mapped already");
  if (memory->is_mapped) call.unsupported("for memory that is mapped at another address too");
  call.context.ledger.storage().copy({{begin, size}, reservation.allocation},
                                     {{memory->bytes->base, size}, memory->bytes});
  memory->is_mapped = true;
  mappings()[begin] = memory;
}

void unmap(Call& call, Address begin, uint64_t size) {
  core::Ledger::Entry& reservation = reservation_of(call, begin, size);
  call.context.scheduler.has_run(call.context.current_device().all_work);
  for (const ByteRange range : whole_mappings(call, *reservation.allocation, begin, size)) {
    const Address first = reservation.allocation->base + range.begin;
    const std::shared_ptr<Physical> memory = mappings().extract(first).mapped();
    if (memory->references != 0)
      call.context.ledger.storage().copy({{memory->bytes->base, range.size()}, memory->bytes},
                                         {{first, range.size()}, reservation.allocation});
    std::erase(reservation.accessible, range);
    memory->is_mapped = false;
    free_if_unused(call, *memory);
  }
}

void set_access(Call& call, Address begin, uint64_t size, std::span<const CUmemAccessDesc> rules) {
  core::Ledger::Entry& reservation = reservation_of(call, begin, size);
  const auto count = [&](CUmemAccess_flags flags) { return std::ranges::count(rules, flags, &CUmemAccessDesc::flags); };
  if (count(CU_MEM_ACCESS_FLAGS_PROT_READ) != 0) call.unsupported("with read-only access");
  for (const ByteRange range : whole_mappings(call, *reservation.allocation, begin, size)) {
    std::erase(reservation.accessible, range);
    if (count(CU_MEM_ACCESS_FLAGS_PROT_READWRITE) != 0) reservation.accessible.push_back(range);
  }
  std::ranges::sort(reservation.accessible, {}, &ByteRange::begin);
}

void free_addresses(Call& call, Address begin, uint64_t size) {
  const std::shared_ptr<Allocation> reservation = reservation_of(call, begin, size).allocation;
  call.require(size == reservation->size, "is given only a part of the reserved range");
  call.require(!has_mapping_within(begin, size), "is given a range in which memory is still mapped");
  call.context.ledger.free(*reservation, call.about().stack);
}

}  // namespace

// clang-format off
DRIVER_SERVES(cuMemGetAllocationGranularity, initialised, (size_t* result, const CUmemAllocationProp* properties, int /*option*/),
  call.at(properties);
  call.at(result) = granule)
// A wish for an address need not be granted.
DRIVER_SERVES(cuMemAddressReserve, initialised, (CUdeviceptr* result, size_t size, size_t alignment, CUdeviceptr /*wish*/, uint64_t flags),
  call.require(size != 0 && flags == 0, "is given a size of 0, or flags");
  require_granules(call, "a size", size);
  if (alignment > granule) call.unsupported("with an alignment above 2 MiB");
  call.at(result) = call.context.ledger.allocate(call, {.size = size}, core::this_thread().device, true).allocation->base)
DRIVER_SERVES(cuMemAddressFree, initialised, (CUdeviceptr begin, size_t size), free_addresses(call, begin, size))
DRIVER_SERVES(cuMemCreate, initialised,
  (CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties, uint64_t /*flags*/),
  create(call, call.at(handle), size, call.at(properties)))
DRIVER_SERVES(cuMemRelease, initialised, (CUmemGenericAllocationHandle handle),
  const std::shared_ptr<Physical> memory = physical(call, handle);
  --memory->references;
  free_if_unused(call, *memory))
DRIVER_SERVES(cuMemMap, initialised,
  (CUdeviceptr begin, size_t size, size_t offset, CUmemGenericAllocationHandle handle, uint64_t /*flags*/),
  map(call, begin, size, offset, physical(call, handle)))
DRIVER_SERVES(cuMemUnmap, initialised, (CUdeviceptr begin, size_t size), unmap(call, begin, size))
DRIVER_SERVES(cuMemSetAccess, initialised, (CUdeviceptr begin, size_t size, const CUmemAccessDesc* rules, size_t count),
  set_access(call, begin, size, {&call.at(rules, count), count}))
DRIVER_SERVES(cuMemGetAllocationPropertiesFromHandle, initialised,
  (CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle),
  call.at(properties) = physical(call, handle)->properties)
// clang-format on

}  // namespace warpgrind::driver
