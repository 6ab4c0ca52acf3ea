// Sorts the accesses of a launch by what they can race with.
#pragma once

#include <vector>

#include "model/events.h"
#include "race/record.h"

namespace warpgrind::checks {

// By `AccessSite::id`, for either global or shared memory.
std::vector<AccessClass> classify(const Launch& launch, const KernelFacts& facts, bool global, bool allows_exemptions);

}  // namespace warpgrind::checks
