#include "gpu/object_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace warpgrind::gpu {
namespace {

// As the device searches.
Bounds find(std::span<const Bounds> entries, Address address) {
  for (uint32_t index = ObjectTable::home_of(address); entries[index].end != 0; index = (index + 1) % table_entries) {
    if (address >= entries[index].begin && address < entries[index].end) return entries[index];
  }
  return {};
}

TEST(ObjectTable, ACopyKeptByTheChangesFindsExactlyTheLiveObjects) {
  ObjectTable table;
  std::vector<Bounds> copy(table_entries);
  const auto apply = [&](const std::vector<uint32_t>& changed) {
    for (const uint32_t index : changed) copy[index] = table.entries()[index];
  };
  // Many share a slot, as registered memory does, and one spans several.
  std::vector<Bounds> objects{{Address{1} << 40, (Address{1} << 40) + (100 << 20)}};
  for (Address i = 0; i < 200; ++i) objects.push_back({(1 << 30) + (i << 19), (1 << 30) + (i << 19) + 10});
  std::vector<bool> is_live(objects.size());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): so that a failure repeats
  for (int step = 0; step < 2000; ++step) {
    const size_t chosen = random() % objects.size();
    apply(is_live[chosen] ? table.remove(objects[chosen]) : table.add(objects[chosen]));
    is_live[chosen].flip();
    for (size_t i = 0; i < objects.size(); ++i) {
      ASSERT_EQ(find(copy, objects[i].end - 1), is_live[i] ? objects[i] : Bounds{}) << step;
    }
  }
  for (size_t i = 0; i < objects.size(); ++i) {
    if (is_live[i]) apply(table.remove(objects[i]));
  }
  EXPECT_EQ(std::ranges::count(copy, Bounds{}), table_entries);
}

}  // namespace
}  // namespace warpgrind::gpu
