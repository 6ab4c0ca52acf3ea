// Sorts the accesses of a launch by what they can race with.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/events.h"
#include "race/record.h"

namespace warpgrind::race {

// Why an access to global memory, or else to shared memory, is to be judged as a flag. Empty where the user allows no
// exemptions.
using ExemptionRule = std::function<std::optional<GapReason>(const AccessSite& access, bool global)>;

// By `AccessSite::id`, for either global or shared memory.
std::vector<AccessClass> classify(const Launch& launch, const KernelFacts& facts, bool global,
                                  const ExemptionRule& exemption_for);

}  // namespace warpgrind::race
