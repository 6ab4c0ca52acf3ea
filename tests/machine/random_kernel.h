#pragma once

#include <cstdint>
#include <string>

namespace warpgrind::test {

// Random accesses to a few small shared and global arrays, among random barriers, fences and signals. It never waits
// for memory and never leaves its arrays. Each thread ends by storing a digest of what it loaded.
struct RandomKernel {
  uint32_t blocks = 1;
  uint32_t threads = 1;
  std::string declarations;
  std::string body;
};

RandomKernel random_kernel(uint32_t seed);

}  // namespace warpgrind::test
