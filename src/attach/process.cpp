// The checked process from start to end: what its host code does, and the last checks at exit.
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <thread>

#include "api/process.h"
#include "attach/devices.h"
#include "attach/nvidia_libraries.h"
#include "attach/signals.h"
#include "attach/this_process.h"
#include "attach/unawaited_launches.h"
#include "checks/api/checks.h"
#include "checks/wording.h"
#include "host/events.h"
#include "host/python.h"
#include "host/sanitizer.h"
#include "memory/address_space.h"

namespace warpgrind::attach {
namespace {

Finding crash_finding(const host::Crash& crash) {
  if (AddressSpace::contains(crash.address)) {
    const AddressSpace& space = AddressSpace::instance();
    if (const Allocation* allocation = space.in_slot(crash.address)) {
      if (!is_host_visible(allocation->kind)) return checks::device_pointer_on_host(*allocation, crash);
      if (allocation->freed) return checks::host_use_after_free(*allocation, crash);
    }
  }
  return checks::host_crash(crash);
}

void hand_in_answers() {
  static std::atomic_flag is_done;
  const core::Context* state = api::started_context();
  if (is_done.test_and_set()) return;
  const host::Running scope(host::Running::ours);
  if (std::optional<Measurements> counted = collector() != nullptr ? collector()->measurements() : std::nullopt)
    api::process_log().hand_in(std::move(*counted));
  if (state == nullptr || !state->inquirer) return;
  for (Answer& answer : state->inquirer->answers()) api::process_log().answer(std::move(answer));
}

class HostWatcher final : public host::Watcher {
 public:
  void on_access(const host::Access& access, const host::Survey& found) override {
    if (found.existing < access.size) on_bad_access(access, found.existing);
    core::Context* state = api::started_context();
    if (state == nullptr || !(found.pending || found.undefined)) return;
    const std::scoped_lock lock(state->mutex);
    if (Allocation* allocation = found.pending ? AddressSpace::instance().find(access.address) : nullptr) {
      if (state->thread_races.on_host_access(*allocation, access)) state->races.renew_watches(*allocation);
      const StreamClock learned = state->races.on_host_access(*allocation, access);
      if (!learned.empty()) state->scheduler.host_learned_of(learned);
    }
    if (found.undefined && state->inquirer) state->inquirer->on_host_access(access);
    if (found.undefined) state->results.on_host_access(access);
  }

  void on_foreign_free(std::string_view function, Address address, HostStack stack) override {
    core::Context* state = api::started_context();
    if (state == nullptr) return;
    const std::scoped_lock lock(state->mutex);
    const core::Api c_library;
    core::Call call(*state, c_library, {function, std::move(stack)});
    try {
      allocation_to_free(call, address, {});
    } catch (const core::Failure&) {  // NOLINT(bugprone-empty-catch): it has been reported, and `free` has no result
    }
  }

  void on_heap_misuse(std::string_view name, Address address, HostStack stack) override {
    if (!is_header_damaged(address) || !excuses(stack))
      api::process_log().report(checks::host_heap_misuse(name, address, stack));
  }

  void on_crash(const host::Crash& crash) override {
    const core::Context* state = api::started_context();
    if (host::Running::now() == host::Running::program) {
      const host::Running scope(host::Running::ours);
      // After a stray write, or just after any bad access, a crash is most likely its consequence.
      const bool follows = has_overwritten_ || crash.address - last_bad_address_ < 4096;
      const bool may_be_hidden = api::process_log().may_hide(Kind::host_memory_error);
      // To abort is the program's own verdict, as is an exit status.
      if (crash.signal != SIGABRT &&
          (!follows || AddressSpace::contains(crash.address) || may_be_hidden || !excuses(crash.stack)))
        api::process_log().report(crash_finding(crash));
      await_last_launches();
    } else if (state != nullptr && state->following_pointers_of != nullptr) {
      api::process_log().report(checks::inaccessible_host_memory(*state->following_pointers_of, crash));
    } else {
      on_own_failure(fmt::format("warpgrind itself crashed ({}); this is a fault in warpgrind, not in the program",
                                 strsignal(crash.signal)));
    }
    report_repeats();
    hand_in_answers();
  }

  void on_own_failure(std::string_view what) override {
    if (!has_overwritten_) return api::process_log().own_failure(std::string(what));
    api::process_log().remark("the program's stray writes damaged its memory, and it ended early");
  }

  void on_timeout(HostStack stack) override {
    const host::Running scope(host::Running::ours);
    Finding finding{.kind = Kind::timeout,
                    .message = "the time limit passed while the host was here",
                    .stack = checks::stack_of(stack)};
    core::Context* state = api::started_context();
    const core::ActiveTask* run = state != nullptr ? state->scheduler.current_launch() : nullptr;
    if (run == nullptr || !run->execution) {
      api::process_log().report(std::move(finding));
      return hand_in_answers();
    }

    const Launch& launch = *run->occurrence->work->launch;
    finding.message = compose("the time limit passed while `{}` was running", checks::launch_text(launch));
    finding.stack = checks::stack_of(launch.launched_at);
    run->execution->report_timeout();
    // The kernel can only tell its line once this handler has returned.
    std::thread([state, finding = std::move(finding)] {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      if (!state->kernel_sink.has_reported_timeout) api::process_log().report(finding);
      if (!state->inquirer) return hand_in_answers();
      const std::unique_lock lock = state->inquirer->pause();
      hand_in_answers();
    }).detach();
  }

  void report_repeats() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return;
    for (auto& [stack, finding] : repeats_) {
      if (finding.count != 0) api::process_log().report(finding);
      finding.count = 0;
    }
  }

 private:
  static bool excuses(const HostStack& stack) {
    return api::process_log().exempts({GapReason::crash_after_overrun, checks::stack_of(stack)});
  }

  // The sanitizer keeps its record of a heap block just before it. An address of 0 is unknown.
  bool is_header_damaged(Address block) {
    constexpr uint64_t header_bytes = 16;
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(stray_writes_, [&](ByteRange write) {
      return block == 0 || (write.begin < block && write.end + header_bytes > block);
    });
  }

  void note_stray_write(ByteRange bytes) {
    const std::scoped_lock lock(mutex_);
    has_overwritten_ = true;
    if (stray_writes_.empty() || bytes.begin < stray_writes_.back().begin || bytes.begin > stray_writes_.back().end) {
      constexpr size_t most_stretches = 4096;
      if (stray_writes_.size() == most_stretches) stray_writes_.pop_front();
      stray_writes_.push_back(bytes);
    }
    stray_writes_.back().end = std::max(stray_writes_.back().end, bytes.end);
  }

  // Wording a finding costs far more than the access, so repeats are only counted.
  void on_bad_access(const host::Access& access, uint64_t existing) {
    last_bad_address_ = access.address + existing;
    if (access.is_write && !(access.is_exact() && access.only_moves))
      note_stray_write({access.address + existing, access.address + access.size});
    if (core::Context* state = api::started_context()) {
      const std::scoped_lock lock(state->mutex);
      if (state->reported_pointers.contains(access.address + existing)) return;
    }
    HostStack stack = access.stack();
    const std::scoped_lock lock(mutex_);
    if (const auto known = repeats_.find(stack); known != repeats_.end()) {
      ++known->second.count;
    } else {
      Finding finding = checks::bad_host_access(access, existing, stack);
      api::process_log().report(finding);
      finding.count = 0;
      repeats_.emplace(std::move(stack), std::move(finding));
    }
  }

  std::mutex mutex_;
  std::map<HostStack, Finding> repeats_;
  std::deque<ByteRange> stray_writes_;
  std::atomic<bool> has_overwritten_ = false;
  std::atomic<Address> last_bad_address_ = ~Address{0} / 2;
};

// Gets the libraries that have no stand-in, or were linked around it. Without a GPU they would fail quietly.
void check_libraries() {
  static std::set<std::string> reported;
  // Frameworks load every library, and one that is called is refused then.
  if (api::process_log().settings().device != DeviceKind::cpu || host::python::is_host()) return;
  for (const std::string& name : loaded_nvidia_libraries()) {
    if (!reported.insert(name).second) continue;
    api::process_log().report({.kind = Kind::unsupported,
                               .message = fmt::format("the program uses `{}`, which warpgrind does not model", name),
                               .help = "if the program does not call this library, leave it out when linking"});
  }
}

// An abrupt end runs no destructor, and so frees nothing.
enum class Exit : uint8_t { orderly, abrupt };

HostWatcher* host_watcher = nullptr;

void check_at_exit(core::Context& state, int status, Exit exit) {
  const std::unique_lock lock = lock_at_exit(state);
  if (!lock) return state.log.skip_check("leak (another thread was still in a CUDA call at exit)");
  if (!state.is_device_lost) state.scheduler.at_exit();
  if (state.machine) state.machine->conclude();
  if (state.is_device_lost) return state.log.skip_check("leak (the GPU stopped taking calls)");
  if (const uint64_t count = origins_without_places()) state.log.note({GapReason::origins_exhausted, {}, count});
  if (const uint64_t count = AddressSpace::instance().reused_host_addresses())
    state.log.note({GapReason::freed_memory_forgotten, {}, count});
  // An interpreter need not free its objects when it ends.
  if (status != 0 || exit == Exit::abrupt || host::python::is_host()) return;
  for (Finding& finding : checks::leaks(state.ledger.leaked())) api::process_log().report(std::move(finding));
}

void end_process(int status, Exit exit) {
  const bool interrupts_call = host::Running::now() == host::Running::ours;
  const host::Running scope(host::Running::ours);
  host_watcher->report_repeats();
  check_libraries();
  if (core::Context* state = api::started_context(); state != nullptr && !interrupts_call)
    check_at_exit(*state, status & 0xFF, exit);
  if (api::process_log().settings().counts_coverage && !interrupts_call && collector() != nullptr)
    core::show_all_code(api::registry(), *collector());
  hand_in_answers();
  if (const int final_status = api::process_log().end(status); final_status != status) {
    std::fflush(nullptr);
    _exit(final_status);
  }
}

// A child that has not used CUDA has nothing to check, and after `vfork` must touch nothing.
void end_abruptly(int status) {
  if (!api::process_log().belongs_to_this_process()) return;
  if (host::Running::now() == host::Running::program) await_last_launches();
  end_process(status, Exit::abrupt);
}

// Being registered before `main` and the loader's own handler, `end_process` runs after every static destructor.
[[gnu::constructor]] void start_process() {
  const host::Running scope(host::Running::ours);
  ProcessLog& log = *new ProcessLog(settings_of_this_process());
  log.survive_forks();
  api::start(log, make_device);
  if (host::python::is_host()) {
    log.skip_check("leaks, and Python's own accesses to unset or pinned memory");
  } else if (!host::has_sanitizer()) {
    log.skip_check("host accesses, with their races and unset values (the program was built without AddressSanitizer)");
  }
  if (!has_our_sanitizer_options()) log.skip_check("host accesses that ASAN_OPTIONS switches off");
  // So that whole lines survive any end of the process.
  if (!host::python::is_host()) std::setvbuf(stdout, nullptr, _IOLBF, 0);
  check_libraries();
  host_watcher = new HostWatcher;
  host::start_watching(*host_watcher);
  handle_signals(timeout_signal());
  on_exit([](int status, void* /*argument*/) { end_process(status, Exit::orderly); }, nullptr);
  std::at_quick_exit([] { end_abruptly(0); });
}

}  // namespace

WARPGRIND_API void __wrap__exit(int status) {
  end_abruptly(status);
  _exit(status);
}

WARPGRIND_API void __wrap__Exit(int status) { __wrap__exit(status); }
}  // namespace warpgrind::attach
