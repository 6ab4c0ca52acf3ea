// Set WARPGRIND_TEST_SEEDS to try more kernels than the quick default.
#include <gmock/gmock.h>

#include <algorithm>

#include "random_kernel.h"
#include "reference_races.h"
#include "rig.h"

namespace warpgrind::test {
namespace {

using RaceSet = std::set<ReferenceRaces::Race>;

RaceSet reported_races(const Rig& rig) {
  RaceSet races;
  for (const Finding& finding : rig.findings()) {
    if (finding.kind != Kind::data_race && finding.kind != Kind::same_value_race) {
      ADD_FAILURE() << finding.message.str();
      continue;
    }
    const auto [low, high] = std::minmax(finding.stack[0].line, finding.related[0].stack[0].line);
    races.emplace(finding.subject.name.str(), low, high);
  }
  return races;
}

std::set<std::string> objects_of(const RaceSet& races) {
  std::set<std::string> names;
  for (const auto& race : races) names.insert(std::get<0>(race));
  return names;
}

LaunchResult run(Rig& rig, const RandomKernel& kernel) {
  return rig.run(kernel.blocks, kernel.threads, kernel.body, kernel.declarations);
}

TEST(RandomKernels, RacesAgreeWithPlainVectorClocks) {
  const uint32_t seeds = seed_count(1500);
  uint32_t racy = 0;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    const RandomKernel kernel = random_kernel(seed);
    RaceSet expected;
    ObservingWatcher reference;
    reference.add([&](const Launch& launch) {
      return std::make_unique<ReferenceRaces>(launch.grid.x, launch.block.x, expected);
    });
    Rig plain({.jobs = 1, .fast_access = false}, &reference);
    run(plain, kernel);
    Rig rig;
    run(rig, kernel);
    const RaceSet reported = reported_races(rig);
    ASSERT_THAT(reported, testing::IsSubsetOf(expected)) << "seed " << seed << "\n" << kernel.body;
    ASSERT_EQ(objects_of(reported), objects_of(expected))
        << "seed " << seed << ", " << testing::PrintToString(expected) << "\n"
        << kernel.body;
    racy += reported.empty() ? 0 : 1;
  }
  EXPECT_GT(racy, seeds / 5);
  EXPECT_LT(racy, seeds * 4 / 5);
}

TEST(RandomKernels, FastPathsAgreeWithTheirPlainTwins) {
  for (uint32_t seed = 0; seed < seed_count(300); ++seed) {
    const RandomKernel kernel = random_kernel(seed);
    const auto outcome = [&](const cpu::Options& options) {
      Rig rig(options);
      std::vector<std::pair<std::string, ByteRange>> touched;
      for (const Footprint& footprint : run(rig, kernel).footprints) {
        const std::string& name = footprint.allocation->source.name;
        footprint.reads.bytes.for_each_range([&](ByteRange range) { touched.emplace_back("read " + name, range); });
        footprint.writes.bytes.for_each_range([&](ByteRange range) { touched.emplace_back("write " + name, range); });
      }
      std::ranges::stable_sort(touched, {}, &std::pair<std::string, ByteRange>::first);
      std::vector<uint32_t> digests = rig.words(size_t{kernel.blocks} * kernel.threads);
      return std::tuple(digests, touched, objects_of(reported_races(rig)));
    };
    const auto expected = outcome(all_settings().front());
    for (const cpu::Options& options : all_settings()) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", optimize " << options.optimize << ", fast access "
                                      << options.fast_access << "\n"
                                      << kernel.body);
      const auto [digests, touched, racy] = outcome(options);
      // Which group of a warp goes first after a barrier of some lanes is open, and unordered stores show the choice.
      const auto has = [&](const char* text) { return kernel.body.find(text) != std::string::npos; };
      if (!has("@%p0 bar.warp.sync") || (racy.empty() && !has("volatile"))) {
        ASSERT_THAT(digests, testing::ElementsAreArray(std::get<0>(expected)));
      }
      ASSERT_THAT(touched, testing::ElementsAreArray(std::get<1>(expected)));
      ASSERT_EQ(racy, std::get<2>(expected));
    }
  }
}

TEST(RandomKernels, SeveralWorkersFindTheSameRacesWhereNothingSignals) {
  for (uint32_t seed = 0; seed < seed_count(300); ++seed) {
    const RandomKernel kernel = random_kernel(seed);
    if (kernel.blocks == 1 || kernel.body.find("flags") != std::string::npos) continue;
    Rig one;
    Rig three({.jobs = 3});
    run(one, kernel);
    run(three, kernel);
    ASSERT_EQ(objects_of(reported_races(three)), objects_of(reported_races(one))) << "seed " << seed;
  }
}

}  // namespace
}  // namespace warpgrind::test
