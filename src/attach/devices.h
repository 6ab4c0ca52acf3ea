#pragma once

#include <memory>

#include "model/device.h"
#include "model/events.h"
#include "profile/collector.h"

namespace warpgrind::attach {

// The device that the settings of this process ask for.
std::unique_ptr<Device> make_device(KernelWatcher& watcher);

// Null unless the user has asked for counts.
profile::Collector* collector();

}  // namespace warpgrind::attach
