#include "attach/devices.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "api/process.h"
#include "attach/nvidia_libraries.h"
#include "attach/unawaited_launches.h"
#include "checks/wording.h"
#include "core/context.h"
#include "cpu/device.h"
#include "gpu/gpu.h"
#include "host/events.h"
#include "host/python.h"
#include "profile/collector.h"
#include "sample/blind_device.h"
#include "sample/sampler.h"
#include "support/files.h"
#include "support/own_process.h"
#include "support/text.h"

namespace warpgrind::attach {
namespace {

bool is_asked_for(std::string_view word) {
  return std::ranges::count(split(environment_value("WARPGRIND_DEBUG"), ','), word) != 0;
}

void skip_what_needs_samples(ProcessLog& log) {
  using enum Kind;
  for (const Kind kind : {data_race, same_value_race, stream_race, barrier_divergence, warp_mask, deadlock,
                          uninitialized_value, unwritten_result, division_by_zero, stack_overflow}) {
    log.skip_check(std::string(name_of(kind)));
  }
}

// Frameworks load every library, and use few.
bool are_libraries_at_work() {
  static const bool are_linked = !host::python::is_host() && !loaded_nvidia_libraries().empty();
  return are_linked || has_passed_calls_on();
}

sample::Options sampling(ProcessLog& log) {
  const int64_t asked = log.settings().sampled_blocks;
  const auto blocks = asked < 0 ? std::nullopt : std::optional<uint64_t>(asked);
  if (blocks == 0)
    return {blocks, are_libraries_at_work, [&log] { skip_what_needs_samples(log); }, [](const auto&...) {}};
  const auto tell = [&log, told = 0](const Kernel& kernel, const sample::History& history,
                                     const HostStack& where) mutable {
    constexpr int most_told = 10;
    log.note({GapReason::unsampled_blocks, checks::stack_of(where), history.blocks - history.examined_blocks});
    if (++told > most_told) return;
    log.remark(fmt::format("`{}`: {} of {} examined in full, from {} of {}", kernel.name, history.examined_blocks,
                           counted(history.blocks, "block"), history.sampled_launches,
                           counted(history.launches, "launch", "launches")));
  };
  return {blocks, are_libraries_at_work,
          [&log] { log.skip_check("races, barriers and unset values outside the sampled blocks"); }, tell};
}

}  // namespace

std::unique_lock<decltype(core::Context::mutex)> lock_at_exit(core::Context& state) {
  std::unique_lock lock(state.mutex, std::defer_lock);
  for (int tries = 0; tries < 1000 && !lock.try_lock(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return lock;
}

profile::Collector* collector() {
  const Settings& settings = api::process_log().settings();
  profile::Collector*& collector = profile::process_collector();
  if (collector == nullptr && (settings.counts_costs || settings.counts_coverage))
    collector = new profile::Collector(settings.counts_costs, settings.counts_coverage);
  // The child of a fork would hand in its parent's counts again.
  static const pid_t owner = getpid();
  return owner == getpid() ? collector : nullptr;
}

std::unique_ptr<Device> make_device(KernelWatcher& watcher) {
  ProcessLog& log = api::process_log();
  const Settings& settings = log.settings();
  const Architecture& architecture = api::architecture();
  if (settings.device == DeviceKind::gpu) {
    return sample::make_device(sampling(log), watcher, [&](KernelWatcher& second) -> std::unique_ptr<Device> {
      if (is_asked_for("blind")) return sample::make_blind_device(second, architecture);
      const bool has_libraries = are_libraries_at_work() || host::python::is_host();
      auto real = std::make_unique<gpu::Gpu>(
          second, architecture, has_libraries, [&log](std::string check) { log.skip_check(std::move(check)); },
          count_unawaited_launches);
      await_launches_at_exit();
      return real;
    });
  }
  return cpu::make_device({.jobs = settings.jobs,
                           .show_progress = settings.show_progress,
                           .questions = settings.questions,
                           .collector = collector(),
                           .verifies_ir = is_debug_build || is_asked_for("verify"),
                           .prints_ir = is_asked_for("ir"),
                           .prints_ops = is_asked_for("ops")},
                          watcher, architecture);
}

}  // namespace warpgrind::attach
