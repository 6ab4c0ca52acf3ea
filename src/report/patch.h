// The certain repairs of a report as a unified diff, which `git apply` and `patch -p1` take.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace warpgrind {

struct Patch {
  std::string text;
  std::vector<std::string> notes;  // On the files that it has to leave out.
};

// Reads the sources, since a patch must match them byte for byte.
Patch patch_for(const Report& report);

}  // namespace warpgrind
