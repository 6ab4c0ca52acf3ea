// All the state behind the CUDA APIs, and the wiring of a device to the checks. A `Call` leads here.
#pragma once

#include <any>
#include <array>
#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "checks/api/results.h"
#include "checks/api/stream_race.h"
#include "checks/api/thread_race.h"
#include "checks/inquiries/inquirer.h"
#include "core/call.h"
#include "core/handles.h"
#include "core/host_task.h"
#include "core/ledger.h"
#include "core/modules.h"
#include "core/scheduler.h"
#include "model/device.h"
#include "model/events.h"
#include "wire/launch_filter.h"
#include "wire/process_log.h"

namespace warpgrind::core {

struct Stream;
struct Capture;

// Numbered as in CUDA.
enum Limit : uint8_t { stack_limit, printf_limit, heap_limit, pending_launch_limit = 4 };

// What cudaDeviceReset undoes.
struct DeviceState {
  unsigned flags = 0;
  int cache_preference = 0;
  // By `Limit`, but some are only stored. The defaults are those of a real device.
  std::array<size_t, 7> limits = {1024, 8650752, 8 << 20, 2, 2048, 64, 0};
  std::set<int> peers;
  std::shared_ptr<Pool> default_pool;
  std::shared_ptr<Pool> current_pool;
  std::shared_ptr<Pool> graph_pool;
  std::map<const Image*, Module> modules;

  std::shared_ptr<Stream> legacy_stream;
  std::map<uint64_t, std::shared_ptr<Stream>> per_thread_streams;
  StreamClock all_work;
  StreamClock blocking_work;  // What the legacy stream waits for.
  StreamClock peer_copies;    // What every stream waits for.
  // The sizes of the heap and of the buffer of `printf` are fixed once a kernel has needed them.
  bool has_used_heap = false;
  bool has_used_printf = false;
};

// Passes on the findings of kernels, unless the running launch was left out of checking.
class KernelSink final : public FindingSink {
 public:
  explicit KernelSink(FindingSink& next) : next_(next) {}

  void report(Finding finding) override;
  void note(Gap gap) override;
  Ticket hold(Finding finding) override { return is_muted ? no_ticket : next_.hold(std::move(finding)); }
  void withdraw(Ticket ticket) override { next_.withdraw(ticket); }
  bool wants(Kind kind) const override { return !is_muted && next_.wants(kind); }
  bool may_hide(Kind kind) const override { return is_muted || next_.may_hide(kind); }
  bool allows_exemptions() const override { return next_.allows_exemptions(); }

  std::atomic<bool> is_muted = false;
  std::atomic<bool> has_reported_timeout = false;

 private:
  FindingSink& next_;
};

using DeviceMaker = std::function<std::unique_ptr<Device>(KernelWatcher&)>;

// All but `log`, `settings` and `registry` need the lock. Once it has parked work or run a host function, threads of
// its own use it, and it must never be destroyed.
struct Context {
  Context(ProcessLog& log, Registry& registry, const DeviceMaker& make_device);

  DeviceState& current_device() { return devices[this_thread().device]; }
  const Architecture& architecture() const { return machine->traits().architecture; }
  // Remembers a wild pointer or overrun host byte that a finding has named, so that what follows from it stays quiet.
  void note_reported_pointer(Address address);
  void reset_device(Call& call, int device);

  std::mutex mutex;
  ProcessLog& log;
  const Settings& settings = log.settings();
  Registry& registry;
  LaunchFilter launch_filter{settings};
  KernelSink kernel_sink{log};
  const std::unique_ptr<KernelWatcher> kernel_watcher;
  const std::unique_ptr<Device> machine;  // Runs the work of all the devices that the program sees.

  Scheduler scheduler{*this};
  HostThread host_thread{*this};
  checks::StreamRaceCheck races{log, scheduler.order()};
  checks::ThreadRaceCheck thread_races{log};
  checks::ResultCheck results{log};
  // Null unless the user has asked about values.
  const std::unique_ptr<checks::Inquirer> inquirer =
      settings.questions.any() ? std::make_unique<checks::Inquirer>(settings.questions, log) : nullptr;
  Ledger ledger{*this};
  Handles handles{*this};
  std::vector<DeviceState> devices;
  std::vector<std::shared_ptr<Capture>> captures;
  std::vector<std::shared_ptr<Stream>> captured_by_driver;  // See `LibraryCaptures`.
  std::map<TextureHandle, std::any> texture_descriptions;   // As the API was given them.

  // By timeline, for programmatic dependent launches: the last kernel, and its serial there.
  std::map<uint64_t, std::pair<uint64_t, std::shared_ptr<const EarlierKernel>>> last_kernels;

  uint64_t threads_seen = 0;
  uint64_t captures_begun = 0;
  uint64_t graphs_launched = 0;
  std::atomic<Error> sticky_error = Error::none;
  bool is_exiting = false;
  bool is_device_lost = false;
  std::set<Address> reported_pointers;
  std::set<std::string_view> failed_calls;  // By name.
  // The call whose host pointers are being followed: a crash now is the program's.
  const ApiCall* following_pointers_of = nullptr;
};

// Ends the process as not checked, because of a failure of our own.
[[noreturn]] void give_up(ProcessLog& log, const std::exception& error);

}  // namespace warpgrind::core
