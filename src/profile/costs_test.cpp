#include "profile/costs.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace warpgrind::profile {
namespace {

TEST(Costs, EqualThoseOfNsightCompute) {
  std::ifstream recorded(WARPGRIND_SOURCE_DIR "/tests/profile/recorded.txt");
  int patterns = 0;
  for (std::string line; std::getline(recorded, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream numbers(line);
    const auto next = [&] {
      int number = 0;
      numbers >> number;
      return number;
    };
    std::array<Address, warp_size> addresses{};
    Request request{addresses.data(), 0, static_cast<uint32_t>(next())};
    for (uint32_t lane = 0; lane < warp_size; ++lane) {
      const int element = next();
      request.lanes |= element >= 0 ? lane_bit(lane) : 0;
      addresses[lane] = Address{request.width} * std::max(element, 0);
    }
    const uint32_t sectors = sectors_of(request).units;
    for (const uint32_t ours :
         {1U, sectors, 1U, sectors, wavefronts_of(request, true).units, wavefronts_of(request, false).units})
      EXPECT_EQ(ours, next()) << line;
    ++patterns;
  }
  EXPECT_GT(patterns, 200);
}

}  // namespace
}  // namespace warpgrind::profile
