#include "support/cgroup.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

// The kernel writes `max` or -1 where there is no limit.
uint64_t limit_in(const std::string& text) {
  const int64_t number = std::strtoll(text.c_str(), nullptr, 10);
  return number > 0 ? number : UINT64_MAX;
}

void tighten(CgroupLimits& limits, const std::string& folder) {
  const auto text_of = [&](const char* name) { return read_file(fmt::format("{}/{}", folder, name)).value_or(""); };
  for (const char* name : {"memory.max", "memory.limit_in_bytes"})
    limits.memory_bytes = std::min(limits.memory_bytes, limit_in(text_of(name)));
  for (const std::string& text :
       {text_of("cpu.max"), text_of("cpu.cfs_quota_us") + ' ' + text_of("cpu.cfs_period_us")}) {
    const uint64_t quota = limit_in(text);
    const uint64_t period = limit_in(text.substr(text.find(' ') + 1));
    if (quota != UINT64_MAX && period != UINT64_MAX) limits.cores = std::min(limits.cores, (quota - 1) / period + 1);
  }
}

}  // namespace

CgroupLimits cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  const std::string groups = read_file(root + "/proc/self/cgroup").value_or("");
  // A line is `NUMBER:CONTROLLERS:PATH`. Version 2 has one line, with no controllers.
  for (const std::string_view line : split(groups, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || !(fields[1].empty() || contains(fields[1], "memory") || contains(fields[1], "cpu")))
      continue;
    std::string_view path = line.substr(fields[0].size() + fields[1].size() + 2);
    for (;; path = path.substr(0, path.rfind('/'))) {
      tighten(limits, fmt::format("{}/sys/fs/cgroup/{}{}", root, fields[1], path));
      if (!path.starts_with('/')) break;
    }
  }
  return limits;
}

}  // namespace warpgrind
