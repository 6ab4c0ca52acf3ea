#include "support/cgroup.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "support/files.h"

namespace warpgrind {
namespace {

std::pair<uint64_t, uint64_t> memory_and_cores(const std::map<std::string, std::string>& files) {
  const std::string root = testing::TempDir() + "cgroup-" + std::to_string(getpid());
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(folder_of(root + path));
    write_file(root + path, text);
  }
  const CgroupLimits limits = cgroup_limits(root);
  std::filesystem::remove_all(root);
  return {limits.memory_bytes, limits.cores};
}

TEST(Cgroup, TheTightestAncestorCounts) {
  EXPECT_EQ(memory_and_cores({{"/proc/self/cgroup", "0::/job/step\n"},
                              {"/sys/fs/cgroup/job/memory.max", "4096\n"},
                              {"/sys/fs/cgroup/job/cpu.max", "250000 100000\n"},
                              {"/sys/fs/cgroup/job/step/memory.max", "max\n"},
                              {"/sys/fs/cgroup/job/step/cpu.max", "800000 100000\n"}}),
            std::pair(4096UL, 3UL));
}

TEST(Cgroup, AContainerOfVersion1SeesItsGroupAsTheRoot) {
  EXPECT_EQ(memory_and_cores({{"/proc/self/cgroup", "5:memory:/docker/ab\n4:cpu,cpuacct:/docker/ab\n"},
                              {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"},
                              {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                              {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            std::pair(8192UL, 1UL));
}

TEST(Cgroup, NoLimit) {
  EXPECT_EQ(memory_and_cores({{"/proc/self/cgroup", "0::/\n3:cpu:/\n"},
                              {"/sys/fs/cgroup/cpu.max", "max 100000\n"},
                              {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                              {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::pair(UINT64_MAX, UINT64_MAX));
}

}  // namespace
}  // namespace warpgrind
