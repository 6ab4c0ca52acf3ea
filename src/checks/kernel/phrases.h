// How the checks on device code speak of threads and elements.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "checks/wording.h"
#include "model/faults.h"

namespace warpgrind::checks {

// `thread (3,0,0)`, with ` of block (1,0,0)` where the grid has several.
Text thread_text(const Launch& launch, uint64_t block, uint32_t thread);
Text thread_text(const Launch& launch, const Threads& threads);
// `lane 3`, `lanes 0 to 7 and 16`
Text lanes_text(LaneMask lanes);
// `reads`, `writes`, `atomically updates`
std::string_view verb_for(const AccessSite& access);

// `a bulk copy`
std::string_view agent_noun(const AccessSite& access);

Subject::Action action_of(const AccessSite& access);

// The size of what an index counts in `object`, as well as can be told.
uint64_t element_size(const MemoryObject& object, const AccessSite& access);
// `tile[3][5]`, or only `name` for a variable that is no array.
Text element_text(const MemoryObject& object, const Text& name, int64_t offset, const AccessSite& access);

// Adds the launch as a related place.
void add_launch(const Launch& launch, Finding& finding);

}  // namespace warpgrind::checks
