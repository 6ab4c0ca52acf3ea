#include "core/context.h"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>

#include "api/cudart/presented_device.h"
#include "attach/nvidia_libraries.h"
#include "checks/kernel/watcher.h"
#include "cpu/device.h"
#include "gpu/gpu.h"
#include "support/text.h"
#include "wire/exit_status.h"

namespace warpgrind::runtime {
namespace {

std::atomic<Runtime*> started = nullptr;
bool is_forked = false;

gpu::Gpu* open_gpu(KernelWatcher& watcher, ProcessLog& log) {
  const bool has_libraries = !loaded_nvidia_libraries().empty();
  auto* gpu = new gpu::Gpu(watcher, has_libraries);
  presented::mirror(gpu->name(), [gpu](int id) { return gpu->attribute(id); });
  using enum Kind;
  for (const Kind kind : {data_race, same_value_race, stream_race, barrier_divergence, warp_mask, deadlock,
                          uninitialized_value, unwritten_result, division_by_zero, stack_overflow}) {
    log.skip_check(std::string(name_of(kind)));
  }
  log.skip_check("local arrays");
  if (has_libraries) log.skip_check("calls of NVIDIA's libraries");
  return gpu;
}

}  // namespace

void KernelSink::report(Finding finding) {
  const Kind kind = finding.kind;
  if (!is_muted || kind == Kind::unsupported || kind == Kind::timeout || kind == Kind::deadlock) {
    ProcessLog::get().report(std::move(finding));
  }
  if (kind == Kind::timeout) has_reported_timeout = true;
}

void KernelSink::note(Gap gap) {
  if (!is_muted) ProcessLog::get().note(std::move(gap));
}

FindingSink::Ticket KernelSink::hold(Finding finding) {
  return is_muted ? no_ticket : ProcessLog::get().hold(std::move(finding));
}

void KernelSink::withdraw(Ticket ticket) { ProcessLog::get().withdraw(ticket); }

bool KernelSink::may_hide(Kind kind) const { return is_muted || ProcessLog::get().may_hide(kind); }

bool KernelSink::allows_exemptions() const { return ProcessLog::get().allows_exemptions(); }

bool KernelSink::wants(Kind kind) const { return !is_muted && ProcessLog::get().wants(kind); }

Runtime::Runtime()
    : kernel_watcher(*checks::watch_kernels(kernel_sink).release()),
      gpu(settings.device == DeviceKind::gpu ? open_gpu(kernel_watcher, log) : nullptr),
      ledger(gpu != nullptr ? make_gpu_storage(gpu->memory()) : make_cpu_storage(),
             gpu != nullptr && settings.device_memory == 0 ? gpu->memory().free_bytes() : settings.device_memory),
      devices(settings.device_count) {}

Device& Runtime::machine() {
  if (gpu != nullptr) return *gpu;
  if (!cpu_) cpu_ = cpu::make_device({.jobs = settings.jobs, .show_progress = settings.show_progress}, kernel_watcher);
  return *cpu_;
}

bool Runtime::has_real_libraries() const { return gpu != nullptr && gpu->has_libraries(); }

void Runtime::wait_for_libraries() const {
  if (gpu != nullptr) gpu->wait_for_libraries();
}

DeviceState& Runtime::device(Call& call, int index) {
  if (index < 0 || static_cast<size_t>(index) >= devices.size()) {
    call.fail(cudaErrorInvalidDevice,
              fmt::format("is given device {}, and there {} {}", index, devices.size() == 1 ? "is" : "are",
                          counted(devices.size(), "device")),
              "devices count from 0 up to what `cudaGetDeviceCount` gives; `--devices N` presents more");
  }
  return devices[index];
}

Runtime& runtime() {
  static Runtime* const instance = [] {
    auto* made = new Runtime;
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    return started = made;
  }();
  return *instance;
}

Runtime* started_runtime() { return is_forked ? nullptr : started.load(); }

bool is_forked_from_cuda_user() { return is_forked; }

void note_reported_pointer(Address address) {
  constexpr size_t most = 4096;
  if (runtime().reported_pointers.size() < most) runtime().reported_pointers.insert(address);
}

void give_up(const std::exception& error) {
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  ProcessLog::get().own_failure(out_of_memory ? "warpgrind ran out of memory" : error.what());
  std::fflush(stdout);
  _exit(exit_not_checked);
}

}  // namespace warpgrind::runtime
