#pragma once

#include <memory>

#include "finding/finding.h"
#include "model/events.h"

namespace warpgrind::checks {

// All the checks on device code. `sink` must outlive the result.
std::unique_ptr<KernelWatcher> watch_kernels(FindingSink& sink);

}  // namespace warpgrind::checks
