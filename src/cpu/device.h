#pragma once

#include <memory>

#include "cpu/base/options.h"
#include "model/device.h"
#include "model/events.h"

namespace warpgrind::cpu {

// The machine that executes PTX on the CPU. `watcher` must outlive it.
std::unique_ptr<Device> make_device(const Options& options, KernelWatcher& watcher,
                                    const Architecture& architecture = modelled_architecture());

}  // namespace warpgrind::cpu
