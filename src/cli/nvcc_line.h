// An nvcc command line as the user wrote it, taken apart and rid of what a checked build must choose itself.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/process.h"

namespace warpgrind {

// With its dot, in lower case.
std::string ending_of(std::string_view path);
std::string without_ending(std::string_view path);
// By its ending, in any letter case.
bool is_source_name(std::string_view path);

struct NvccLine {
  enum class Goal : uint8_t {
    program,      // Or a shared library.
    objects,      // Also an archive, preprocessed text or dependencies.
    device_link,  // `-dlink`.
    other,        // PTX, machine code or mere information, none of which a checked program holds.
  };

  Goal goal = Goal::program;
  std::string goal_option;  // The option that chose the goal, if one did.
  bool only_preprocesses = false;
  bool runs_program = false;  // `-run`, or arguments for it.
  std::string refusal;        // Names an option that no checked build can have, and says why.
  Words options;              // For every step.
  Words inputs;               // Sources, objects and library files, in the user's order.
  Words libraries;            // `-L` and `-l`, each joined to its value.
  Words link_options;         // For the last step alone.
  std::string output;
  std::string language;  // Of `-x`.
  std::string host_compiler;
  Words host_flags;  // What `-Xcompiler` passes on; it stands in `options` too.
  bool relocatable = false;
  Words architectures;  // The values of `-arch`, `-code` and `-gencode`.
  Words overridden;     // Those options, and the others that a checked build drops.

  bool is_source(std::string_view input) const;
  Words sources() const;
  Words cuda_sources() const;
  // Of an option about files or the preprocessor, such as `-I`. These stand in `options` as two words each.
  Words values_of(std::string_view short_name) const;
  // Where the `-l` libraries could be in the `-L` folders, as files with this ending.
  Words library_candidates(std::string_view ending) const;
};

// With the flags of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, which the nvcc that we start must then not see.
NvccLine parse_nvcc_line(const Words& arguments);
// The command that gives nvcc these arguments and no others.
Command nvcc_with(const std::string& nvcc, const Words& arguments);
// As much of a C or C++ compiler's arguments as decides what its sources say.
NvccLine parse_host_line(const Words& arguments);

}  // namespace warpgrind
