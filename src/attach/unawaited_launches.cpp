#include "attach/unawaited_launches.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "api/process.h"
#include "attach/devices.h"
#include "core/context.h"
#include "host/events.h"

namespace warpgrind::attach {
namespace {

constexpr std::chrono::milliseconds time_between_looks{50};

std::atomic<uint32_t> unawaited = 0;

// A correct program is never waited for here, so the time decides nothing about it.
void look_for_faults(core::Context& state) {
  try {
    for (;;) {
      std::this_thread::sleep_for(time_between_looks);
      if (unawaited == 0) continue;
      const std::scoped_lock lock(state.mutex);
      if (state.machine->has_unawaited_trouble()) state.machine->finish_launches();
    }
  } catch (const std::exception& error) {
    core::give_up(state.log, error);
  }
}

}  // namespace

// The driver shuts down before the checks at exit, and after this.
void await_launches_at_exit() {
  on_exit(
      [](int /*status*/, void* /*argument*/) {
        if (host::Running::now() == host::Running::program) await_last_launches();
      },
      nullptr);
}

void count_unawaited_launches(uint32_t launches) {
  static std::atomic_flag has_thread;
  api::process_log().set_unawaited_launches(launches);
  unawaited = launches;
  if (!has_thread.test_and_set()) std::thread(look_for_faults, std::ref(*api::started_context())).detach();
}

void await_last_launches() {
  core::Context* state = api::started_context();
  if (state == nullptr || state->settings.device != DeviceKind::gpu) return;
  const host::Running scope(host::Running::ours);
  const std::unique_lock lock = lock_at_exit(*state);
  if (!lock) return;
  state->is_exiting = true;
  state->machine->finish_launches();
}

}  // namespace warpgrind::attach
