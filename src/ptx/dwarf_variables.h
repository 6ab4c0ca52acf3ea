#pragma once

#include <optional>

#include "ptx/debug_text.h"
#include "ptx/dwarf.h"
#include "ptx/module.h"

namespace warpgrind::ptx {

// The name and shape of the variable or parameter that `entry` describes; nothing where it has no name.
std::optional<SourceVariable> describe_variable(const DebugText& text, const dwarf::Entries& entries,
                                                const dwarf::Entry& entry);

}  // namespace warpgrind::ptx
