// The state behind the exported functions, and the wiring of a device to the checks.
#pragma once

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "checks/api/results.h"
#include "checks/api/stream_race.h"
#include "checks/api/thread_race.h"
#include "core/call.h"
#include "core/handles.h"
#include "core/ledger.h"
#include "core/scheduler.h"
#include "model/device.h"
#include "wire/launch_filter.h"
#include "wire/process_log.h"

namespace warpgrind {
class KernelWatcher;
namespace gpu {
class Gpu;
}
}  // namespace warpgrind

namespace warpgrind::runtime {

struct Stream;
struct Capture;

// What cudaDeviceReset undoes.
struct DeviceState {
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache_config = cudaFuncCachePreferNone;
  // The defaults are those of a real device.
  std::map<cudaLimit, size_t> limits = {
      {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 8650752},
      {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimeSyncDepth, 2},
      {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitPersistingL2CacheSize, 0},
  };
  std::set<int> peers;
  std::shared_ptr<Pool> default_pool;
  std::shared_ptr<Pool> current_pool;
  std::shared_ptr<Pool> graph_pool;

  std::shared_ptr<Stream> legacy_stream;
  std::map<uint64_t, std::shared_ptr<Stream>> per_thread_streams;
  Clock all_work;
  Clock blocking_work;  // What the legacy stream waits for.
  Clock peer_copies;    // What every stream waits for.
  // The sizes of the heap and of the buffer of `printf` are fixed once a kernel has needed them.
  bool has_used_heap = false;
  bool has_used_printf = false;
};

// Passes on the findings of kernels, unless the running launch was left out of checking.
class KernelSink final : public FindingSink {
 public:
  void report(Finding finding) override;
  void note(Gap gap) override;
  Ticket hold(Finding finding) override;
  void withdraw(Ticket ticket) override;
  bool wants(Kind kind) const override;
  bool may_hide(Kind kind) const override;
  bool allows_exemptions() const override;

  std::atomic<bool> is_muted = false;
  std::atomic<bool> has_reported_timeout = false;
};

// All but `log` and `settings` need the lock.
struct Runtime {
  Runtime();

  Device& machine();
  // Beside a GPU, NVIDIA's libraries may have work under way that no stream of ours knows of.
  bool has_real_libraries() const;
  void wait_for_libraries() const;
  DeviceState& current_device() { return devices[this_thread().device]; }
  DeviceState& device(Call& call, int index);

  std::mutex mutex;
  ProcessLog& log = ProcessLog::get();
  const Settings& settings = log.settings();
  LaunchFilter launch_filter{settings};
  KernelSink kernel_sink;
  KernelWatcher& kernel_watcher;
  gpu::Gpu* const gpu;  // Null where kernels run on the CPU.

  Scheduler scheduler{mutex};
  checks::StreamRaceCheck races{log, scheduler.order()};
  checks::ThreadRaceCheck thread_races{log};
  checks::ResultCheck results{log};
  Ledger ledger;
  Handles handles;
  std::vector<DeviceState> devices;
  std::vector<std::shared_ptr<Capture>> captures;

  uint64_t threads_seen = 0;
  std::atomic<cudaError_t> sticky_error = cudaSuccess;
  bool is_device_lost = false;
  // Wild pointers and overrun host bytes that a finding has named, so that what follows from it stays quiet.
  std::set<Address> reported_pointers;
  // The call whose host pointers are being followed: a crash now is the program's.
  const ApiCall* following_pointers_of = nullptr;

 private:
  std::unique_ptr<Device> cpu_;
};

// Starts at the first call, and is never destroyed.
Runtime& runtime();
// Null before that, and in the child of a process that had started it.
Runtime* started_runtime();
bool is_forked_from_cuda_user();

void note_reported_pointer(Address address);
// Ends the process as not checked, because of a failure of our own.
[[noreturn]] void give_up(const std::exception& error);

}  // namespace warpgrind::runtime
