#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "wire/settings.h"

namespace warpgrind {

// Decides which launches are checked. A launch that is left out still runs, but its findings are dropped.
class LaunchFilter {
 public:
  explicit LaunchFilter(const Settings& settings) : settings_(settings) {}
  // Call once per launch, in order, with the kernel's name as the user would write it and its name in the PTX.
  bool selects(std::string_view name, std::string_view mangled_name);

  bool selects_all() const;

 private:
  const Settings& settings_;
  std::atomic<uint64_t> matched_ = 0;
};

// A pattern is a comma-separated list of `kne=NAME`, `kns=SUBSTRING` and `regex=EXPRESSION`, all of which must hold;
// `kernel_name` and `kernel_substring` are the long keys, and a bare word is a name. Gives what is wrong, or nothing.
std::string kernel_pattern_problem(std::string_view pattern);

}  // namespace warpgrind
