#include <gtest/gtest.h>

#include "cases.h"
#include "recording.h"

namespace warpgrind::isa_tests {
namespace {

Values under_mask(const Case& test, Values results, LaneMask active) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (!has_lane(active, i % warp_size))
      results[i] = untouched & register_mask(test.semantics->results[i / sample_count]);
  }
  return results;
}

void replay(const Case& test, const std::string& recorded) {
  constexpr LaneMask some_lanes = 0x8a1f'04b6;
  const Values inputs = inputs_of(test);
  for (size_t level = 0; level <= static_cast<size_t>(cpu::best_simd_level()); ++level) {
    if (level > 0 && test.semantics->run[level] == test.semantics->run[0]) continue;
    const Values results = run_on_cpu(test, inputs, static_cast<cpu::SimdLevel>(level));
    EXPECT_EQ(compare(test, inputs, results, recorded), std::nullopt) << test.name << " at level " << level;
    if (test.semantics->warp_wide) continue;
    const Values masked = run_on_cpu(test, inputs, static_cast<cpu::SimdLevel>(level), some_lanes);
    EXPECT_TRUE(masked == under_mask(test, results, some_lanes)) << test.name << " under a mask at level " << level;
  }
}

TEST(Instructions, GiveTheResultsOfAGpuAtEverySimdLevel) {
  const Recording recorded = read_recording(RECORDING);
  const std::vector<Case> cases = all_cases();
  EXPECT_EQ(cases.size(), recorded.size());
  for (const Case& test : cases) {
    if (const auto found = recorded.find(test.name); found != recorded.end()) {
      replay(test, found->second);
    } else {
      ADD_FAILURE() << test.name << " has not been recorded; see CONTRIBUTING.md";
    }
  }
}

}  // namespace
}  // namespace warpgrind::isa_tests
