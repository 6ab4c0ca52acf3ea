#pragma once

#include <string>
#include <unordered_map>

#include "ptx/module.h"

namespace warpgrind::ptx {

using Renaming = std::unordered_map<std::string, std::string>;

// Makes instructions and initial values refer to the new names. The declarations keep theirs.
void rename_uses(Module& module, const Renaming& renaming);

}  // namespace warpgrind::ptx
