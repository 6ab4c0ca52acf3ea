#include "gpu/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "gpu/driver.h"

namespace warpgrind::gpu {
namespace {

constexpr uint64_t alignment = 512;
// Each managed allocation takes 32 MiB of addresses, so further small ones are pinned memory instead.
constexpr uint64_t most_small_managed = 512;
constexpr uint64_t small_managed_bytes = 1 << 20;

uint64_t rounded_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }
void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }
Bounds bounds_of(const Allocation& allocation) { return {allocation.base, allocation.base + allocation.size}; }

// The same addresses in every run let the driver find compiled kernels in its cache.
void reserve_addresses(AddressSpace& space) {
  constexpr Address wish = 0x6800'0000'0000;
  for (uint64_t size = uint64_t{16} << 40; size >= uint64_t{1} << 38; size /= 2) {
    CUdeviceptr begin = 0;
    if (WARPGRIND_TRY_DRIVER(cuMemAddressReserve, &begin, size, 0, wish, 0) != CUDA_SUCCESS) continue;
    if (space.annex(begin, size)) return;
    WARPGRIND_DRIVER(cuMemAddressFree, begin, size);
  }
  throw std::runtime_error("NVIDIA's driver cannot reserve addresses for this GPU's memory");
}

bool is_plain_host_memory(const AddressSpace& space, Address address) {
  const Allocation* allocation = space.find(address);
  return allocation == nullptr || allocation->kind == MemoryKind::pinned || allocation->kind == MemoryKind::registered;
}

}  // namespace

class Memory::Physical {
 public:
  explicit Physical(CUmemGenericAllocationHandle handle) : handle(handle) {}
  Physical(const Physical&) = delete;
  Physical& operator=(const Physical&) = delete;
  ~Physical() { WARPGRIND_TRY_DRIVER(cuMemRelease, handle); }

  const CUmemGenericAllocationHandle handle;
};

Memory::Memory(CUdevice device, std::function<void()> before_free) : before_free_(std::move(before_free)) {
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  WARPGRIND_DRIVER(cuMemGetAllocationGranularity, &page_bytes_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  WARPGRIND_DRIVER(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  reserve_addresses(space_);
  table_ = allocate_on_device({.size = objects_.entries().size_bytes()});
  if (!table_) throw std::runtime_error("the GPU has no free memory");
  fill_box({table_->base, table_->size}, std::array{std::byte{0}});
}

uint64_t Memory::free_bytes() const {
  size_t free = 0;
  size_t total = 0;
  WARPGRIND_DRIVER(cuMemGetInfo, &free, &total);
  return free;
}

std::shared_ptr<Memory::Physical> Memory::create_pages(uint64_t size) const {
  CUmemGenericAllocationHandle handle = 0;
  const CUresult result = WARPGRIND_TRY_DRIVER(cuMemCreate, &handle, size, &properties_, 0);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  driver::require(result, "cuMemCreate");
  return std::make_shared<Physical>(handle);
}

std::shared_ptr<Allocation> Memory::allocate_on_device(const MemoryObject& description) {
  const uint64_t size = rounded_up(std::max<uint64_t>(description.size, 1), alignment);
  Backing backing{.size = rounded_up(size, page_bytes_)};
  uint64_t offset = 0;
  if (size > page_bytes_ / 2) {
    backing.pages = create_pages(backing.size);
  } else {
    const bool is_full = shared_page_used_ + size > page_bytes_;
    if (!shared_page_ || (is_full && shared_page_.use_count() > 1)) shared_page_ = create_pages(page_bytes_);
    offset = is_full ? 0 : shared_page_used_;
    shared_page_used_ = offset + size;
    backing.pages = shared_page_;
  }
  std::shared_ptr<Allocation> allocation = backing.pages ? space_.place_in_annex(description, offset) : nullptr;
  if (!allocation) return nullptr;
  backing.begin = allocation->base - offset;
  const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  WARPGRIND_DRIVER(cuMemMap, backing.begin, backing.size, 0, backing.pages->handle, 0);
  WARPGRIND_DRIVER(cuMemSetAccess, backing.begin, backing.size, &access, 1);
  backings_[allocation.get()] = std::move(backing);
  return allocation;
}

std::shared_ptr<Allocation> Memory::allocate_managed(const MemoryObject& description) {
  if (description.size < small_managed_bytes && ++small_managed_count_ > most_small_managed) {
    return pin(space_.allocate(description));
  }
  const uint64_t size = AddressSpace::room_to_adopt(description.size);
  CUdeviceptr begin = 0;
  if (WARPGRIND_TRY_DRIVER(cuMemAllocManaged, &begin, size, CU_MEM_ATTACH_GLOBAL) != CUDA_SUCCESS) return nullptr;
  std::shared_ptr<Allocation> allocation = space_.adopt(description, begin);
  backings_[allocation.get()] = {Backing::Kind::managed, begin, size};
  return allocation;
}

std::shared_ptr<Allocation> Memory::pin(std::shared_ptr<Allocation> allocation) {
  if (!allocation) return nullptr;
  const auto with = [&](unsigned flags) {
    return WARPGRIND_TRY_DRIVER(cuMemHostRegister, allocation->data, std::max<uint64_t>(allocation->size, 1),
                                CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | flags) == CUDA_SUCCESS;
  };
  if (!with(0) && !with(CU_MEMHOSTREGISTER_READ_ONLY)) {
    space_.release(*allocation);
    return nullptr;
  }
  backings_[allocation.get()] = {Backing::Kind::registered, allocation->base};
  return allocation;
}

std::shared_ptr<Allocation> Memory::allocate(const MemoryObject& description) {
  std::shared_ptr<Allocation> allocation;
  switch (description.kind) {
    case MemoryKind::registered: allocation = pin(space_.register_host(description)); break;
    case MemoryKind::pinned: allocation = pin(space_.allocate(description)); break;
    case MemoryKind::managed: allocation = allocate_managed(description); break;
    default: allocation = allocate_on_device(description);
  }
  if (!allocation) return nullptr;
  allocation->definedness.stop_tracking();
  upload(objects_.add(bounds_of(*allocation)));
  return allocation;
}

void Memory::upload(const std::vector<uint32_t>& indices) {
  constexpr size_t most_single_copies = 1024;
  if (is_lost_) return;
  const Bounds* entries = objects_.entries().data();
  CUresult result = CUDA_SUCCESS;
  if (indices.size() > most_single_copies) {
    result = WARPGRIND_TRY_DRIVER(cuMemcpyHtoDAsync, table(), entries, table_->size, stream_);
  } else {
    for (const uint32_t index : indices) {
      result = WARPGRIND_TRY_DRIVER(cuMemcpyHtoDAsync, table() + (index * sizeof(Bounds)), entries + index,
                                    sizeof(Bounds), stream_);
    }
  }
  if (result == CUDA_SUCCESS) result = WARPGRIND_TRY_DRIVER(cuStreamSynchronize, stream_);
  // A static destructor may free memory after the driver has shut down.
  if (result != CUDA_ERROR_DEINITIALIZED) driver::require(result, "cuMemcpyHtoDAsync");
}

void Memory::note_liveness(const Allocation& allocation) {
  before_free_();
  upload(objects_.remove(bounds_of(allocation)));
  if (!allocation.freed) upload(objects_.add(bounds_of(allocation)));
}

void Memory::give_back(const Backing& backing) {
  if (is_lost_) return;
  if (backing.kind == Backing::Kind::mapped) {
    WARPGRIND_TRY_DRIVER(cuMemUnmap, backing.begin, backing.size);
  } else if (backing.kind == Backing::Kind::registered) {
    WARPGRIND_TRY_DRIVER(cuMemHostUnregister, pointer_to(backing.begin));
  } else if (WARPGRIND_TRY_DRIVER(cuMemFree, backing.begin) == CUDA_SUCCESS) {
    // So that the addresses go on naming what was freed.
    std::ignore = mmap(pointer_to(backing.begin), backing.size, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  }
}

void Memory::release(Allocation& allocation) {
  before_free_();
  upload(objects_.remove(bounds_of(allocation)));
  Backing backing = std::move(backings_.extract(&allocation).mapped());
  if (is_idle() || backing.kind == Backing::Kind::registered) {
    give_back(backing);
  } else {
    released_.push_back(std::move(backing));
  }
  space_.release(allocation);
}

void Memory::kernel_ended() {
  if (--running_kernels_ > 0) return;
  for (const Backing& backing : released_) give_back(backing);
  released_.clear();
}

void Memory::note_write(Address address) {
  if (const auto backing = backings_.find(space_.find(address)); backing != backings_.end()) ++backing->second.version;
}

void Memory::copy(const CUDA_MEMCPY3D& request) {
  if (is_lost_) return;
  WARPGRIND_DRIVER(cuMemcpy3DAsync, &request, stream_);
  WARPGRIND_DRIVER(cuStreamSynchronize, stream_);
}

void Memory::copy_box(const Box& to, const Box& from) {
  note_write(to.begin);
  const bool to_host = is_plain_host_memory(space_, to.begin);
  const bool from_host = is_plain_host_memory(space_, from.begin);
  const auto copy_bytes = [&](Address target, Address source, uint64_t size) {
    if (to_host && from_host) {
      std::memmove(pointer_to(target), pointer_to(source), size);
    } else {
      WARPGRIND_DRIVER(cuMemcpyAsync, target, source, size, stream_);
    }
  };
  const auto copy_slice = [&](Address target, Address source) {
    const CUDA_MEMCPY2D slice{.srcMemoryType = from_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED,
                              .srcHost = pointer_to(source),
                              .srcDevice = source,
                              .srcPitch = from.pitch,
                              .dstMemoryType = to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED,
                              .dstHost = pointer_to(target),
                              .dstDevice = target,
                              .dstPitch = to.pitch,
                              .WidthInBytes = to.width,
                              .Height = to.height};
    if (!(to_host && from_host) && WARPGRIND_TRY_DRIVER(cuMemcpy2DAsync, &slice, stream_) == CUDA_SUCCESS) return;
    for (uint64_t row = 0; row < to.height; ++row) {
      copy_bytes(target + (row * to.pitch), source + (row * from.pitch), to.width);
    }
  };
  if (is_lost_) return;
  if (to.is_unbroken() && from.is_unbroken()) {
    copy_bytes(to.begin, from.begin, to.span());
  } else {
    for (uint64_t z = 0; z < to.depth; ++z)
      copy_slice(to.begin + (z * to.slice_pitch), from.begin + (z * from.slice_pitch));
  }
  WARPGRIND_DRIVER(cuStreamSynchronize, stream_);
}

void Memory::prefetch(Address begin, uint64_t size, bool to_host) {
  if (!is_idle()) return;
#if CUDA_VERSION >= 13000
  const CUmemLocation target = to_host ? CUmemLocation{CU_MEM_LOCATION_TYPE_HOST, 0} : properties_.location;
  WARPGRIND_TRY_DRIVER(cuMemPrefetchAsync, begin, size, target, 0, stream_);
#else
  WARPGRIND_TRY_DRIVER(cuMemPrefetchAsync, begin, size, to_host ? CU_DEVICE_CPU : properties_.location.id, stream_);
#endif
  WARPGRIND_TRY_DRIVER(cuStreamSynchronize, stream_);
}

// The driver fills with at most four bytes.
void Memory::repeat(Address begin, uint64_t size, std::span<const std::byte> pattern) {
  std::vector<std::byte> start(std::min<uint64_t>(size, pattern.size() << 12));
  for (size_t i = 0; i < start.size(); ++i) start[i] = pattern[i % pattern.size()];
  WARPGRIND_DRIVER(cuMemcpyHtoDAsync, begin, start.data(), start.size(), stream_);
  for (uint64_t done = start.size(); done < size; done *= 2)
    WARPGRIND_DRIVER(cuMemcpyDtoDAsync, begin + done, begin, std::min(done, size - done), stream_);
  WARPGRIND_DRIVER(cuStreamSynchronize, stream_);
}

void Memory::fill_box(const Box& to, std::span<const std::byte> pattern) {
  if (is_lost_) return;
  note_write(to.begin);
  if (pattern.size() > sizeof(uint32_t))
    return to.for_each_stretch([&](uint64_t at, uint64_t size) { repeat(to.begin + at, size, pattern); });
  uint32_t value = 0;
  std::memcpy(&value, pattern.data(), pattern.size());
  if (pattern.size() == 1 && !to.is_unbroken() && to.height > 1) {
    for (uint64_t z = 0; z < to.depth; ++z) {
      WARPGRIND_DRIVER(cuMemsetD2D8Async, to.begin + (z * to.slice_pitch), to.pitch, value, to.width, to.height,
                       stream_);
    }
  } else {
    to.for_each_stretch([&](uint64_t at, uint64_t size) {
      if (pattern.size() == 1) WARPGRIND_DRIVER(cuMemsetD8Async, to.begin + at, value, size, stream_);
      if (pattern.size() == 2) WARPGRIND_DRIVER(cuMemsetD16Async, to.begin + at, value, size / 2, stream_);
      if (pattern.size() == 4) WARPGRIND_DRIVER(cuMemsetD32Async, to.begin + at, value, size / 4, stream_);
    });
  }
  WARPGRIND_DRIVER(cuStreamSynchronize, stream_);
}

}  // namespace warpgrind::gpu
