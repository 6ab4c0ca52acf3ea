// How many registers each kernel needs in an ordinary build. PTX does not tell, so this asks `ptxas`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "cli/build.h"
#include "report/profile/complete.h"

namespace warpgrind {

class RegisterCounts {
 public:
  // For a program whose sources are unknown.
  RegisterCounts() = default;
  explicit RegisterCounts(BuildRequest request) : unasked_(std::move(request)) {}

  // The fewest among the architectures that the user names. The first call compiles the sources once more.
  std::optional<KernelResources> needed_by(const std::string& mangled_name);

 private:
  std::optional<BuildRequest> unasked_;
  std::map<std::string, KernelResources> counts_;
};

}  // namespace warpgrind
