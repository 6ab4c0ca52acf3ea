#include "cpu/storage.h"

#include <cstring>

#include "memory/address_space.h"

namespace warpgrind::cpu {
namespace {

std::byte* bytes_of(const LocatedBox& operand) {
  return operand.allocation ? operand.allocation->data + operand.offset()
                            : reinterpret_cast<std::byte*>(operand.box.begin);
}

void copy_stretch(const LocatedBox& destination, uint64_t to, const LocatedBox& source, uint64_t from, uint64_t size) {
  std::byte* target = bytes_of(destination) + to;
  // Bytes from the host count as defined.
  const bool may_have_holes = source.allocation && !source.is_on_host();
  const uint64_t begin = may_have_holes ? source.offset() + from : 0;
  const ByteRange range{begin, begin + size};
  if (may_have_holes) notice_host_writes(*source.allocation, range);
  std::memmove(target, bytes_of(source) + from, size);

  if (may_have_holes && !destination.is_device_only()) {
    source.allocation->definedness.for_each_undefined(range, [&](ByteRange hole, OriginId origin) {
      if (origin == poison || is_wrong_result(origin)) return;
      fill_with_fresh_host_bytes(target + (hole.begin - begin), hole.size());
    });
  }
  if (!destination.allocation) return;
  Definedness& definedness = destination.allocation->definedness;
  const uint64_t offset = destination.offset() + to;
  if (may_have_holes && !destination.is_on_host()) {
    definedness.copy_from(source.allocation->definedness, range, offset);
  } else {
    definedness.define({offset, offset + size});
  }
}

void fill_stretch(std::byte* target, uint64_t size, std::span<const std::byte> pattern) {
  if (pattern.size() == 1) {
    std::memset(target, static_cast<int>(pattern[0]), size);
    return;
  }
  std::memcpy(target, pattern.data(), pattern.size());
  for (uint64_t done = pattern.size(); done < size; done *= 2) {
    std::memcpy(target + done, target, std::min(done, size - done));
  }
}

void prepare_for(const LocatedBox& destination) {
  if (destination.allocation && 4 * destination.box.rows() * destination.box.width >= destination.allocation->size)
    destination.allocation->expect_dense_use();
}

class CpuStorage final : public Storage {
 public:
  std::shared_ptr<Allocation> allocate(const MemoryObject& description) override {
    return description.kind == MemoryKind::registered ? space_.register_host(description)
                                                      : space_.allocate(description);
  }

  void release(Allocation& allocation) override { space_.release(allocation); }

  void copy(const LocatedBox& destination, const LocatedBox& source) override {
    const Box& to = destination.box;
    const Box& from = source.box;
    prepare_for(destination);
    if (to.is_unbroken() && from.is_unbroken()) {
      copy_stretch(destination, 0, source, 0, to.span());
    } else {
      for (uint64_t row = 0; row < to.rows(); ++row) {
        copy_stretch(destination, to.offset_of_row(row), source, from.offset_of_row(row), to.width);
      }
    }
    if (destination.allocation) destination.allocation->definedness.extend_prefix();
  }

  void fill(const LocatedBox& destination, std::span<const std::byte> pattern) override {
    prepare_for(destination);
    Definedness& definedness = destination.allocation->definedness;
    destination.box.for_each_stretch([&](uint64_t at, uint64_t size) {
      fill_stretch(bytes_of(destination) + at, size, pattern);
      definedness.define({destination.offset() + at, destination.offset() + at + size});
    });
    definedness.extend_prefix();
  }

 private:
  AddressSpace& space_ = AddressSpace::instance();
};

}  // namespace

std::unique_ptr<Storage> make_storage() { return std::make_unique<CpuStorage>(); }

}  // namespace warpgrind::cpu
