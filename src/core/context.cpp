#include "core/context.h"

#include <unistd.h>

#include <cstdio>

#include "checks/kernel/watcher.h"
#include "core/streams.h"
#include "wire/exit_status.h"

namespace warpgrind::core {

void KernelSink::report(Finding finding) {
  const Kind kind = finding.kind;
  if (!is_muted || kind == Kind::unsupported || kind == Kind::timeout || kind == Kind::deadlock)
    next_.report(std::move(finding));
  if (kind == Kind::timeout) has_reported_timeout = true;
}

void KernelSink::note(Gap gap) {
  if (!is_muted) next_.note(std::move(gap));
}

Context::Context(ProcessLog& log, Registry& registry, const DeviceMaker& make_device)
    : log(log),
      registry(registry),
      kernel_watcher(checks::watch_kernels(kernel_sink)),
      machine(make_device(*kernel_watcher)),
      devices(settings.device_count) {}

void Context::note_reported_pointer(Address address) {
  constexpr size_t most = 4096;
  if (reported_pointers.size() < most) reported_pointers.insert(address);
}

void Context::reset_device(Call& call, int device) {
  try {
    wait_for_device(*this, device);
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): resetting is the way to get over a kernel's error
  }
  sticky_error = Error::none;
  std::erase_if(captures, [&](const auto& capture) { return capture->graph->device == device; });
  handles.destroy_all_on(call, device);
  ledger.free_all_on(device, call.about().stack);
  DeviceState& own = devices[device];
  own = {.default_pool = own.default_pool, .current_pool = own.current_pool, .modules = std::move(own.modules)};
  for (auto& [image, module] : own.modules) module.reset();
}

void give_up(ProcessLog& log, const std::exception& error) {
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  log.own_failure(out_of_memory ? "warpgrind ran out of memory" : error.what());
  std::fflush(stdout);
  _exit(exit_not_checked);
}

}  // namespace warpgrind::core
