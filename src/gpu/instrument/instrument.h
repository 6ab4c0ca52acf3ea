// Rewrites one kernel, with all that it calls, as a PTX module of its own that checks its accesses.
//
// Model. Each stretch of code exists twice. The fast copy is the original behind a few comparisons with likely bounds.
// Where one fails, the thread goes on in the slow copy, which decides each access exactly, and records and skips a bad
// one. Bounds come from the pointer's provenance where the code shows it (`provenance.h`), and otherwise from a table
// of all objects. A counted loop has a third copy with no checks, for when its first and last turns fit
// (`counted_loop.h`). Variables and functions of the module get fixed addresses, so that all its kernels share them.
//
// Source. Checking once for a whole stretch and keeping a slow twin is loop versioning, as compilers use it to remove
// bounds checks. What each instruction touches is from the PTX ISA.
//
// What it can miss. Races, unset values and barriers are not checked at all. Neither are the bounds of textures,
// surfaces, tensor copies and `wgmma`, nor those of any instruction unknown to `memory_operands.h`; such a launch gets
// the gap `unchecked-on-gpu`. In optimised code, the compiler may have removed a faulty access.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpu/instrument/protocol.h"
#include "model/declarations.h"
#include "model/printf_format.h"
#include "model/warp_access.h"

namespace warpgrind::gpu {

// A place in the code that can send a message.
struct Probe {
  enum class Stop : uint8_t { none, assertion, trap, bad_call, unsupported };

  AccessSite access;                                   // Its `site` is always set.
  const std::vector<MemoryObject>* objects = nullptr;  // Those of its kernel.
  Stop stop = Stop::none;
  std::string unsupported;
  std::optional<std::vector<PrintfArgument>> printf_arguments;
};

// Numbers the probes of all kernels, since a heap block may be named long after the kernel that made it.
struct Probes {
  std::deque<Probe> list;
  // For each kernel, its shared and local objects by their numbers. A shared one with no size stands for all of them.
  std::deque<std::vector<MemoryObject>> objects;

  std::vector<const Site*> heap_places = {nullptr};
};

// The kernel takes the `Bounds` of the pointer at this offset in its arguments, or none unless that is so aligned.
struct Hint {
  uint32_t offset = 0;
  uint32_t alignment = 1;
};

struct Surroundings {
  const Declarations& module;
  uint32_t module_number = 0;
  Address table = 0;
  std::function<Address(std::string_view)> address_of_variable;
  Probes& probes;
};

// After its own parameters the kernel takes the address of a `Context`, and then an array of `Bounds` if it has hints.
struct Instrumented {
  std::string before_tuning;
  std::string after_tuning;
  std::vector<Hint> hints;
  uint32_t margin_bytes = 0;  // At most so much more shared memory than the original needs.
  bool takes_samples = false;
  bool uses_heap = false;
  bool uses_arrays = false;
  bool writes_surfaces = false;
  bool may_print = false;
  bool may_stop = false;  // By an assertion, a trap or what is not modelled.
  bool may_poll = false;
  bool may_recurse = false;
  bool passes_rounded_addresses = false;   // Unoptimised code calls a function for each atomic.
  const Site* unchecked_access = nullptr;  // One of those whose bounds are not checked, if it has any.

  // `tuning` holds directives such as `.maxntid`.
  std::string text(std::string_view tuning) const { return before_tuning + std::string(tuning) + after_tuning; }
};

struct Wishes {
  bool takes_samples = false;
  bool may_have_margins = true;  // Between shared variables.

  bool operator==(const Wishes&) const = default;
};

Instrumented instrument(const Surroundings& surroundings, uint32_t kernel, Wishes wishes = {});
std::vector<Bounds> bounds_for(std::span<const Hint> hints, std::span<const std::byte> arguments);
// What stands for the address of a device function.
Address address_of_function(const Surroundings& surroundings, std::string_view name);

}  // namespace warpgrind::gpu
