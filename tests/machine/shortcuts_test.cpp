// Scripts (`cpu/machine/script.h`) and proofs of ownership (`cpu/program/ownership.h`) keep accesses from the race
// detector. These kernels are regular enough to invite both, and wrong often enough to punish a false proof.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "reference_races.h"
#include "rig.h"

namespace warpgrind::test {
namespace {

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}
  uint32_t below(uint32_t limit) { return random_() % limit; }
  template <class T = uint32_t>
  T pick(std::initializer_list<std::type_identity_t<T>> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937 random_;
};

struct Kernel {
  uint32_t blocks = 1;
  uint32_t threads = 1;
  std::string declarations;
  std::string body;

  void line(const std::string& text) { body += fmt::format(".loc 1 {} 0\n{}\n", ++lines, text); }
  LaunchResult run(Rig& rig) const { return rig.run(blocks, threads, body, declarations); }
  uint32_t lines = 1;
};

// Sets `%p0`. The digest in `%r8` is the only data.
std::string some_threads(Dice& dice, const Kernel& kernel, bool may_use_data) {
  switch (dice.below(may_use_data ? 7 : 5)) {
    case 0: return fmt::format("setp.lt.u32 %p0, %t, {};", 1 + dice.below(kernel.threads));
    case 1: return fmt::format("rem.u32 %r0, %t, {}; setp.eq.u32 %p0, %r0, 0;", dice.pick({2, 3, 16}));
    case 2: return fmt::format("mad.lo.u32 %r0, %b, 16, %t; setp.lt.u32 %p0, %r0, {};", 100 + dice.below(100));
    case 3:
    case 4: return "setp.eq.u32 %p0, %t, %t;";
    default: return "and.b32 %r0, %r8, 4; setp.eq.u32 %p0, %r0, 0;";
  }
}

std::string shared_access(Dice& dice, const Kernel& kernel) {
  const auto [type, width] = dice.pick<std::pair<const char*, uint32_t>>(
      {{"u32", 4}, {"u32", 4}, {"u32", 4}, {"s8", 1}, {"s16", 2}, {"u64", 8}, {"v2.u32", 8}});
  const char* value = type[0] == 'v' ? "{%r1, %r2}" : width == 8 ? "%d2" : "%r1";
  const bool writes = dice.below(2) == 0;
  return some_threads(dice, kernel, dice.below(12) == 0) +
         fmt::format(
             " mov.u32 %r1, %r8; mov.u32 %r2, %t; cvt.u64.u32 %d2, %r8; shr.u32 %r0, %t, {};"
             " mad.lo.u32 %r0, %r0, {}, {}; add.u32 %r0, %r0, {}; mul.wide.u32 %d1, %r0, {};"
             " mov.u64 %d0, tile; add.s64 %d0, %d0, %d1; ",
             dice.pick({0, 0, 0, 0, 0, writes ? 0U : 4U}), dice.pick({1, 1, 1, 2}), dice.pick({0, 0, 1, 16}),
             dice.below(16) == 0 ? "%b" : "0", width) +
         (writes ? fmt::format("@%p0 st.shared.{} [%d0], {};", type, value)
                 : fmt::format("@%p0 ld.shared.{} {}, [%d0];", type, value)) +
         " cvt.u32.u64 %r3, %d2; xor.b32 %r3, %r3, %r2; mad.lo.u32 %r8, %r8, 31, %r1; add.u32 %r8, %r8, %r3;";
}

Kernel kernel_with_like_blocks(uint32_t seed) {
  Dice dice(seed);
  Kernel kernel{8, dice.pick({7, 32, 48, 64, 96}), ".shared .align 16 .b8 tile[2048];\n"};
  kernel.line("ld.global.u32 %r8, [%mine]; mad.lo.u32 %r8, %b, 77, %r8; add.u32 %r8, %r8, %t; mov.u32 %r4, %t;");
  kernel.line(
      fmt::format("fill: mov.u32 %r0, tile; mad.lo.u32 %r0, %r4, 4, %r0; st.shared.u32 [%r0], %r8;"
                  " add.u32 %r4, %r4, {}; setp.lt.u32 %p1, %r4, {}; @%p1 bra fill; bar.sync 0;",
                  kernel.threads, dice.pick({512, 512, 512, 512, 100})));
  for (uint32_t steps = 2 + dice.below(8); steps-- > 0;) {
    const uint32_t choice = dice.below(12);
    if (choice < 7) kernel.line(shared_access(dice, kernel));
    if (choice < 6) kernel.line("bar.sync 0;");
    if (choice == 7) kernel.line("shfl.sync.bfly.b32 %r1, %r8, 1, 31, -1; xor.b32 %r8, %r8, %r1;");
    if (choice == 8) kernel.line(some_threads(dice, kernel, true) + " @%p0 mul.lo.u32 %r8, %r8, 5;");
    if (choice == 9) kernel.line(some_threads(dice, kernel, true) + " @%p0 st.global.u32 [%mine], %r8;");
    if (choice == 10) kernel.line("bar.warp.sync -1;");
    // Only the last blocks overrun.
    if (choice == 11 && dice.below(3) == 0)
      kernel.line(fmt::format("ld.global.u32 %r1, [%mine+{}]; add.u32 %r8, %r8, %r1;",
                              4 * (Rig::buffer_words - (6 * kernel.threads))));
  }
  kernel.line("st.global.u32 [%mine], %r8;");
  return kernel;
}

Kernel kernel_with_linear_addresses(uint32_t seed) {
  Dice dice(seed);
  Kernel kernel{dice.pick({1, 2, 3, 5}), dice.pick({4, 6, 32, 48, 64})};
  kernel.declarations = ".global .align 16 .b8 table[1048576];\n";
  const uint32_t split = dice.pick({1, 2, 4, 32});
  // Digits from the lowest: turns or constants, the thread in two parts, the block; in any order, and at times too
  // close.
  std::array<uint32_t, 4> extents{dice.pick({1, 2, 3}), split, (kernel.threads + split - 1) / split, kernel.blocks};
  const uint32_t limit = 1 + dice.below(kernel.threads);
  const bool is_guarded = dice.below(3) == 0;
  if (is_guarded) extents[2] = (limit + split - 1) / split;
  std::array<uint32_t, 4> factors{};
  std::array<size_t, 4> order{0, 1, 2, 3};
  for (uint32_t swaps = dice.below(4); swaps-- > 0;) std::swap(order[dice.below(4)], order[dice.below(4)]);
  uint32_t size = 1;
  for (const size_t digit : order) {
    factors[digit] = size - (dice.below(10) == 0 ? 1 : 0);
    size *= extents[digit] + dice.pick({0, 0, 1});
  }
  for (uint32_t sites = 1 + dice.below(3); sites-- > 0;) {
    const uint32_t label = kernel.lines;
    const bool loops = dice.below(2) == 0;
    const uint32_t start = (loops ? 0 : factors[0] * dice.below(extents[0])) + (dice.below(12) == 0 ? 1 : 0);
    kernel.line(fmt::format(
        "mov.u32 %r4, 0; setp.{0} %p0, %t, {1}; @%p0 bra done{10};\n"
        "turn{10}: setp.ge.s32 %p1, %r4, {2}; @%p1 bra done{10};"
        " rem.u32 %r1, %t, {11}; div.u32 %r2, %t, {11}; mad.lo.s32 %r0, %r4, {3}, {4}; mad.lo.s32 %r0, %r1, {5}, "
        "%r0;"
        " mad.lo.s32 %r0, %r2, {6}, %r0; mad.lo.s32 %r0, %b, {7}, %r0; mul.wide.s32 %d1, %r0, 4; mov.u64 %d0, table;"
        " add.s64 %d0, %d0, %d1; mad.lo.u32 %r3, %b, 100, %t; {8} add.s32 %r4, %r4, {9}; bra turn{10};\ndone{10}:",
        dice.pick<const char*>({"ge.u32", "ge.s32", "ge.u32", "gt.u32", "ne.u32"}),
        is_guarded ? limit : dice.pick({1000, 1000, 0}),
        loops ? dice.pick({extents[0], extents[0], extents[0], 40}) : 1, factors[0], start, factors[1], factors[2],
        factors[3],
        dice.pick<const char*>({"st.global.u32 [%d0], %r3;", "st.global.u32 [%d0], %r3;", "ld.global.u32 %r3, [%d0];"}),
        1, label, split));
  }
  return kernel;
}

// Counts the accesses that reach an observer which, like the race detector, can do without some.
uint64_t accesses_heard(const Kernel& kernel, const cpu::Options& options) {
  struct Counter final : BlockObserver {
    explicit Counter(uint64_t& count) : count(count) {}
    void on_global_access(const GlobalAccess& access) override {
      count += access.object().source.name != "out" ? 1 : 0;
    }
    void on_shared_access(const WarpAccess& /*access*/, uint32_t /*object*/) override { ++count; }
    bool needs_repeated_shared_accesses() const override { return false; }
    uint64_t& count;
  };
  uint64_t count = 0;
  ObservingWatcher watcher;
  watcher.add([&](const Launch& /*launch*/) { return std::make_unique<Counter>(count); }, false);
  Rig rig(options, &watcher);
  kernel.run(rig);
  return count;
}

TEST(Shortcuts, ScriptsAgreeWithTheInterpreter) {
  const uint32_t seeds = seed_count(400);
  uint32_t scripted = 0;
  uint32_t faulty = 0;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    const Kernel kernel = kernel_with_like_blocks(seed);
    const auto outcome = [&](const cpu::Options& options) {
      Rig rig(options);
      // Unset values first turn up in a block that follows the recorded one.
      if (seed % 4 == 0) rig.buffer().definedness.undefine({16 * kernel.threads, (16 * kernel.threads) + 8}, 0);
      kernel.run(rig);
      std::set<std::tuple<Kind, uint32_t, uint64_t>> findings;
      for (const Finding& finding : rig.findings())
        findings.emplace(finding.kind, finding.stack[0].line, finding.count);
      std::vector<uint64_t> unset;
      rig.buffer().definedness.for_each_undefined({0, rig.buffer().size}, [&](ByteRange range, OriginId /*origin*/) {
        unset.insert(unset.end(), {range.begin, range.end});
      });
      return std::tuple(findings, unset, rig.words(size_t{kernel.blocks} * kernel.threads));
    };
    for (cpu::Options options : all_settings()) {
      if (!options.hurries_shortcuts) continue;
      const auto hurried = outcome(options);
      options.hurries_shortcuts = false;
      ASSERT_EQ(hurried, outcome(options)) << "seed " << seed << "\n" << kernel.body;
    }
    if (!std::get<0>(outcome({.jobs = 1})).empty()) {
      ++faulty;
    } else if (accesses_heard(kernel, {.jobs = 1, .hurries_shortcuts = true}) < accesses_heard(kernel, {.jobs = 1})) {
      ++scripted;
    }
  }
  EXPECT_GT(scripted, seeds / 4);
  EXPECT_GT(faulty, seeds / 10);
}

TEST(Shortcuts, NothingIsProvedPrivateThatPlainVectorClocksSeeRace) {
  const uint32_t seeds = seed_count(800);
  uint32_t proved = 0;
  uint32_t racy = 0;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    const Kernel kernel = kernel_with_linear_addresses(seed);
    std::set<ReferenceRaces::Race> races;
    ObservingWatcher reference;
    reference.add(
        [&](const Launch& launch) { return std::make_unique<ReferenceRaces>(launch.grid.x, launch.block.x, races); });
    Rig plain({.jobs = 1, .fast_access = false}, &reference);
    kernel.run(plain);
    const bool is_proved =
        accesses_heard(kernel, {.jobs = 1, .hurries_shortcuts = true}) == 0 && accesses_heard(kernel, {.jobs = 1}) != 0;
    ASSERT_FALSE(is_proved && !races.empty()) << "seed " << seed << "\n" << kernel.body;
    proved += is_proved ? 1 : 0;
    racy += races.empty() ? 0 : 1;
  }
  EXPECT_GT(proved, seeds / 10);
  EXPECT_GT(racy, seeds / 10);
}

TEST(Shortcuts, ShufflesOfAWholeWarpAgreeWithThePlainOnes) {
  for (const char* mode : {"up", "down", "bfly", "idx"}) {
    const std::string body = fmt::format(
        "mad.lo.u32 %r0, %t, 7, 3; shfl.sync.{}.b32 %r1|%p0, %r0, %b, {}, -1; selp.u32 %r2, 1000, 0, %p0;"
        "add.u32 %r1, %r1, %r2; st.global.u32 [%mine], %r1;",
        mode, mode[0] == 'u' ? 0 : 31);
    Rig plain({.jobs = 1, .fast_access = false});
    plain.run(40, 32, body);
    for (const cpu::Options& options : all_settings()) {
      Rig rig(options);
      rig.run(40, 32, body);
      EXPECT_EQ(rig.words(size_t{40} * 32), plain.words(size_t{40} * 32)) << mode;
    }
  }
}

TEST(Shortcuts, AnIndexThatWrapsRoundProvesNothing) {
  Rig rig({.jobs = 1, .hurries_shortcuts = true});
  rig.run(3, 1,
          "mul.lo.u32 %r0, %b, 0x80000000; shr.u32 %r0, %r0, 29; cvt.u64.u32 %d0, %r0; add.s64 %d0, %d0, %out;"
          "st.global.u32 [%d0], %b;");
  EXPECT_THAT(rig.kinds(), testing::ElementsAre("data-race"));
}

}  // namespace
}  // namespace warpgrind::test
