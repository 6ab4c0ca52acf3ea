// The CPU machine, made to see no more than a GPU does, so that the sampler can be tested where there is none.
#pragma once

#include <memory>

#include "model/device.h"
#include "model/events.h"

namespace warpgrind::sample {

// It keeps no record of what is defined, gives no footprints, and reports only the faults that a GPU would.
std::unique_ptr<Device> make_blind_device(KernelWatcher& watcher, const Architecture& architecture);

}  // namespace warpgrind::sample
