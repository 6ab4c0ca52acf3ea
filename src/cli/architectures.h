// Which GPU a checked build is for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/nvcc_line.h"

namespace warpgrind {

struct BuiltFor {
  std::string name;  // As in `sm_90a`, without the `sm_`.
  bool is_named = false;

  uint32_t number() const;
};

// Of those that the command line names, the one that `suits_better`; 8.0 where it names none that CUDA 13 takes.
BuiltFor checked_architecture(const NvccLine& line);
// What the user should know of that choice.
std::optional<std::string> note_on_architecture(const NvccLine& line);

}  // namespace warpgrind
