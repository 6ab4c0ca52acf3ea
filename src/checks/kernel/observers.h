// The observers that a launch gets. Each is a file beside this one, and an entry in the list below.
#pragma once

#include <array>
#include <memory>

#include "finding/finding.h"
#include "model/events.h"

namespace warpgrind::checks {

// All three outlive the observer.
struct ObservedLaunch {
  const Launch& launch;
  const KernelFacts& facts;
  FindingSink& sink;
};

// Each gives null where this launch does not need it.
std::unique_ptr<LaunchObserver> observe_races(const ObservedLaunch& observed);

std::unique_ptr<LaunchObserver> observe_early_start(const ObservedLaunch& observed);

inline constexpr std::array all_observers = {observe_races, observe_early_start};

}  // namespace warpgrind::checks
