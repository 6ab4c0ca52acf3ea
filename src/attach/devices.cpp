#include "attach/devices.h"

#include <algorithm>

#include "api/process.h"
#include "attach/nvidia_libraries.h"
#include "cpu/device.h"
#include "gpu/gpu.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind::attach {

std::unique_ptr<Device> make_device(KernelWatcher& watcher) {
  ProcessLog& log = api::process_log();
  const Settings& settings = log.settings();
  const Architecture& architecture = api::architecture();
  if (settings.device == DeviceKind::gpu) {
    return std::make_unique<gpu::Gpu>(watcher, architecture, !loaded_nvidia_libraries().empty(),
                                      [&log](std::string check) { log.skip_check(std::move(check)); });
  }
  const auto is_asked_for = [](std::string_view word) {
    return std::ranges::count(split(environment_value("WARPGRIND_DEBUG"), ','), word) != 0;
  };
  return cpu::make_device({.jobs = settings.jobs,
                           .show_progress = settings.show_progress,
                           .questions = settings.questions,
                           .verifies_ir = is_debug_build || is_asked_for("verify"),
                           .prints_ir = is_asked_for("ir"),
                           .prints_ops = is_asked_for("ops")},
                          watcher, architecture);
}

}  // namespace warpgrind::attach
