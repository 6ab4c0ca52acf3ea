#pragma once

#include <memory>

#include "model/device.h"
#include "model/events.h"

namespace warpgrind::attach {

// The device that the settings of this process ask for.
std::unique_ptr<Device> make_device(KernelWatcher& watcher);

}  // namespace warpgrind::attach
