#include "memory/address_space.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>

namespace warpgrind {
namespace {

AddressSpace& space() { return AddressSpace::instance(); }

TEST(AddressSpace, NamesAnAllocationFromAddressesAroundIt) {
  const auto buffer = space().allocate({.size = 100});
  EXPECT_EQ(buffer->base % 512, 0U);
  EXPECT_EQ(space().in_slot(buffer->base - (1 << 20)), buffer.get());
  EXPECT_EQ(space().in_slot(buffer->base + (1 << 20)), buffer.get());
  const Address wrapped = buffer->base + (uint64_t{4} * 0xFFFF'FFFF);
  EXPECT_EQ(space().in_slot(wrapped), nullptr);
  EXPECT_EQ(space().nearest(wrapped), buffer.get());
  EXPECT_EQ(space().nearest(0x1000), nullptr);
  space().release(*buffer);
}

TEST(AddressSpace, KeepsSuccessiveAllocationsFarApart) {
  std::set<Address> bases;
  for (int i = 0; i < 200; ++i) {
    const auto buffer = space().allocate({.size = 8});
    bases.insert(buffer->base);
    space().release(*buffer);
  }
  ASSERT_EQ(bases.size(), 200U);
  EXPECT_EQ(std::ranges::adjacent_find(bases, [](Address a, Address b) { return b - a <= uint64_t{64} << 30; }),
            bases.end());
}

TEST(AddressSpace, KeepsFreedBytesWhilePinnedAndTheRecordAfterwards) {
  const auto buffer = space().allocate({.kind = MemoryKind::managed, .size = 16});
  {
    const AddressSpace::Pin pin(space());
    space().release(*buffer);
    EXPECT_TRUE(buffer->freed);
    EXPECT_EQ(buffer->data[15], fresh_host_byte(15));
  }
  EXPECT_EQ(buffer->data, nullptr);
  EXPECT_EQ(space().find(buffer->base), buffer.get());
}

TEST(AddressSpace, ForgetsOldFreedAllocationsAndStillFitsLargeOnes) {
  std::weak_ptr<Allocation> first;
  for (int i = 0; i < 70000; ++i) {
    const auto buffer = space().allocate({.size = 8});
    if (i == 0) first = buffer;
    space().release(*buffer);
  }
  EXPECT_TRUE(first.expired());
  const auto large = space().allocate({.size = uint64_t{3} << 30});
  ASSERT_NE(large, nullptr);
  EXPECT_EQ(space().in_slot(large->base + large->size - 1), large.get());
  space().release(*large);
}

TEST(AddressSpace, FindsRegisteredHostMemoryUntilItIsReleased) {
  std::array<char, 64> bytes{};
  const auto base = reinterpret_cast<Address>(bytes.data());
  const auto middle = space().register_host({.base = base + 16, .size = 16});
  EXPECT_EQ(space().find(base + 31), middle.get());
  EXPECT_EQ(space().find(base + 32), nullptr);
  EXPECT_EQ(space().registered_within(base, 16), nullptr);
  EXPECT_EQ(space().registered_within(base, 17), middle.get());
  space().release(*middle);
  EXPECT_EQ(space().find(base + 31), nullptr);
}

}  // namespace
}  // namespace warpgrind
