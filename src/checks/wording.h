// Phrases that several checks share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "finding/compose.h"
#include "finding/finding.h"
#include "memory/allocation.h"
#include "memory/origin.h"
#include "memory/place.h"
#include "model/launch.h"

namespace warpgrind::checks {

Stack stack_of(const Site* site);
Stack stack_of(const HostStack& return_addresses);

// `1 byte`, `3 bytes`
Text counted(uint64_t count, std::string_view noun);
// `(3,0,0)`
Text coordinates(Dim3 index);
Text kernel_name(const Launch& launch);
// `reverse<<<1, 64>>>`
Text launch_text(const Launch& launch);

// What a finding calls an object. A buffer has the name of the variable that its allocation sets, if the report finds
// one.
struct Name {
  std::string declared;
  std::optional<uint32_t> allocated_at;  // In `Finding::related`.

  // For use inside code: `d_cost`, or else `buffer`.
  Text bare() const { return spelled("", "", "buffer"); }
  // "`d_cost`", or else "the buffer".
  Text quoted() const { return spelled("`", "`", "the buffer"); }
  // "device buffer `d_cost`", or else "a device buffer".
  Text after(std::string_view noun) const { return spelled(std::string(noun) + " `", "`", "a " + std::string(noun)); }

 private:
  Text spelled(const std::string& before, const std::string& after, const std::string& nameless) const;
};

// Adds the place where `object` was allocated or declared to `finding`. The first object becomes the finding's subject.
Name introduce(const MemoryObject& object, Finding& finding);
// As `introduce`, but gives a whole phrase: "device buffer `d_cost`".
Text phrase_for(const MemoryObject& object, Finding& finding);
// Adds the launch as a related place. `remark` goes on from "is launched here".
void add_launch_place(const Launch& launch, Finding& finding, const Text& remark = {});
// `device buffer`, `shared array`
std::string_view noun_for(const MemoryObject& object);
// Adds the place where `allocation` was freed.
void add_free_place(const Allocation& allocation, Finding& finding);
// Rewords a use after free where the memory is a graph's, and no launch has allocated it yet. `use` says who does what.
void explain_if_unborn(const Allocation& allocation, const Text& use, Finding& finding);

// Why an address that belongs to nothing may look as it does: `is null`, `was never assigned`.
std::string_view diagnose_wild_address(Address address);
inline constexpr std::string_view null_diagnosis = "is null";
inline constexpr std::string_view stray_diagnosis = "points to no allocation";

// The finding for a use at `where` of a value that is undefined but not poison; its kind follows from the origin.
// `use` goes on from "a value that nothing wrote": `decides a branch`, `is copied to the host`.
Finding undefined_value(OriginId origin, std::string_view use, Stack where);
// For bytes that a kernel stored without computing on them: adds where they came from and how to mend that, and gives
// a phrase such as "unset local variable `best`".
Text explain_moved_value(OriginId origin, Finding& finding);

}  // namespace warpgrind::checks
