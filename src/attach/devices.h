#pragma once

#include <memory>

#include "core/context.h"
#include "model/device.h"
#include "model/events.h"
#include "profile/collector.h"

namespace warpgrind::attach {

// The device that the settings of this process ask for.
std::unique_ptr<Device> make_device(KernelWatcher& watcher);

// Null unless the user has asked for counts.
profile::Collector* collector();

// A thread that is still running a kernel holds the lock, and may never let go. The result then owns nothing.
std::unique_lock<decltype(core::Context::mutex)> lock_at_exit(core::Context& state);

}  // namespace warpgrind::attach
