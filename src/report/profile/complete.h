// Turns the counts of all processes into the profile that users read.
#pragma once

#include <functional>
#include <optional>

#include "finding/profile.h"
#include "report/resolver.h"

namespace warpgrind {

struct KernelResources {
  uint32_t registers = 0;
  uint32_t spilled_bytes = 0;
};
// Takes a mangled name.
using FindResources = std::function<std::optional<KernelResources>(const std::string&)>;

Profile complete_profile(std::vector<Profile> parts, Resolver& resolver, const FindResources& find_resources);
// The totals that differ, for kernels by their names.
std::vector<ProfileChange> changes_between(const Profile& before, const Profile& after);

}  // namespace warpgrind
