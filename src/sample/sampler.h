// A device that has a real one run each launch, after the CPU machine has examined a sample of its blocks.
//
// Model. A GPU may run any blocks first, so a sample that starts from the launch's memory is a run that could happen,
// and what it finds is real. It works on private copies, which are then dropped. A block that waits for one outside the
// sample, or that needs what only the real device has, ends the sample with no finding.
//
// What it can miss. Whatever shows only in other blocks or launches, or only between a sampled block and another.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "model/device.h"
#include "model/events.h"
#include "sample/plan.h"

namespace warpgrind::sample {

struct Options {
  std::optional<uint64_t> blocks;  // Of each launch; `INT64_MAX` for all, and nothing to leave it to the `Plan`.
  // Whether NVIDIA's libraries may be writing to the device by now.
  std::function<bool()> are_libraries_at_work;
  // Called at the first launch that is not examined whole.
  std::function<void()> on_first_omission;
  // Called at the end for each kernel of which some block was not examined, with one such launch.
  std::function<void(const Kernel&, const History&, const HostStack&)> on_omissions;
};

using MakeDevice = std::function<std::unique_ptr<Device>(KernelWatcher&)>;

// `watcher` must outlive it.
std::unique_ptr<Device> make_device(Options options, KernelWatcher& watcher, const MakeDevice& make_real);

}  // namespace warpgrind::sample
