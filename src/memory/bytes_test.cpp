#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "memory/allocation.h"
#include "memory/definedness.h"
#include "support/byte_set.h"

namespace warpgrind {
namespace {

constexpr uint64_t size = 100'000;

ByteRange random_range(std::mt19937& random) {
  const uint64_t begin = random() % size;
  return {begin, std::min(size, begin + 1 + random() % (random() % 8 == 0 ? 40'000 : 200))};
}

template <class T>
void fill(std::vector<T>& plain, ByteRange range, T value) {
  std::fill_n(plain.begin() + static_cast<ptrdiff_t>(range.begin), range.size(), value);
}

TEST(ByteSet, AgreesWithAFlagPerByte) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::array<ByteSet, 2> sets;
    std::vector<char> in_first(size);
    std::vector<char> in_second(size);
    for (uint32_t i = 0; i < seed; ++i) {
      ByteRange range = random_range(random);
      if (i % 3 != 0 && range.size() > 64) range.end = range.begin + std::min<uint64_t>(range.size() / 64, 4) * 64;
      i % 3 == 0 || range.size() == 0 ? sets[i % 2].add(range) : sets[i % 2].add_small(range.begin, range.size());
      fill<char>(i % 2 == 0 ? in_first : in_second, range, 1);
    }
    uint64_t first_common = 0;
    while (first_common < size && (in_first[first_common] & in_second[first_common]) == 0) ++first_common;
    EXPECT_EQ(sets[0].first_overlap(sets[1]).value_or(ByteRange{size, size}).begin, first_common);

    seed % 2 == 0 ? sets[0].add(sets[1]) : sets[0].absorb(sets[1]);
    std::vector<char> listed(size);
    sets[0].for_each_range([&](ByteRange range) { fill<char>(listed, range, 1); });
    std::ranges::transform(in_first, in_second, in_first.begin(), std::bit_or{});
    EXPECT_EQ(sets[0].end(), in_first.rend() - std::find(in_first.rbegin(), in_first.rend(), 1));
    EXPECT_TRUE(listed == in_first) << "seed " << seed;
  }
}

TEST(Definedness, StaysUntracked) {
  Definedness state;
  state.stop_tracking();
  state.extend_prefix();
  EXPECT_FALSE(state.is_tracked());
  EXPECT_TRUE(state.is_defined({0, 1 << 30}));
}

TEST(Definedness, AgreesWithAnOriginPerByte) {
  constexpr int defined = -1;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  Definedness bytes;
  bytes.reset(size);
  std::vector<int> plain(size, never_written);
  for (int step = 0; step < 60; ++step) {
    const ByteRange range = step == 20 ? ByteRange{0, size} : random_range(random);
    if (step % 4 == 1) {
      bytes.undefine(range, step % 3);
      fill(plain, range, step % 3);
    } else if (step % 4 == 2) {
      const uint64_t to = random() % (size - range.size() + 1);
      bytes.copy_from(bytes, range, to);
      std::memmove(&plain[to], &plain[range.begin], range.size() * sizeof(int));
    } else {
      bytes.define(range);
      fill(plain, range, defined);
    }
    bytes.extend_prefix();
    std::vector<int> listed(size, defined);
    bytes.for_each_undefined({0, size}, [&](ByteRange hole, OriginId origin) { fill<int>(listed, hole, origin); });
    ASSERT_TRUE(listed == plain) << "step " << step;
  }
}

TEST(HostWrites, AreNoticedByTheWordSoThatDataMayHoldTheFreshByte) {
  std::vector<std::byte> memory(40);
  fill_with_fresh_host_bytes(memory.data(), memory.size());
  Allocation managed;
  managed.kind = MemoryKind::managed;
  managed.size = memory.size();
  managed.data = memory.data();
  managed.definedness.reset(managed.size);
  memory[9] = memory[23] = std::byte{1};
  notice_host_writes(managed, {0, managed.size});
  std::vector<ByteRange> holes;
  managed.definedness.for_each_undefined({0, managed.size}, [&](ByteRange hole, OriginId) { holes.push_back(hole); });
  EXPECT_THAT(holes, testing::ElementsAre(ByteRange{0, 8}, ByteRange{24, 40}));
}

}  // namespace
}  // namespace warpgrind
