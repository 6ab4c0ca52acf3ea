#include "api/process.h"

#include <pthread.h>

#include <atomic>
#include <utility>

#include "host/events.h"

extern "C" {
// Set by the `_ptsz` and `_ptds` twin of a function, on its way to that function.
[[gnu::tls_model("initial-exec")]] thread_local bool warpgrind_per_thread_default = false;
}

namespace warpgrind::api {
namespace {

using core::Error;

ProcessLog* the_log = nullptr;
std::unique_ptr<Device> (*device_maker)(KernelWatcher&) = nullptr;
std::atomic<core::Context*> started = nullptr;
bool is_forked = false;

core::Context& context() {
  static core::Context* const instance = [] {
    auto* made = new core::Context(*the_log, registry(), device_maker);
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    return started = made;
  }();
  return *instance;
}

void check_permitted(core::Call& call) {
  if (is_forked) {
    call.fail(Error::not_initialized, "is called in a child that was forked after its parent had used CUDA",
              "fork before the first CUDA call, or `exec` in the child");
  }
  if (core::this_thread().in_host_function) {
    call.fail(Error::not_permitted, "is called from a host function in a stream",
              "let the host function signal another thread, and make the call there");
  }
}

void begin_call(core::Call& call) {
  core::ThreadState& thread = core::this_thread();
  if (thread.id == 0) thread.id = ++call.context.threads_seen;
  const Error sticky = call.context.sticky_error;
  if (sticky != Error::none && call.about().name != "cudaDeviceReset") throw core::Failure{sticky};
}

}  // namespace

void start(ProcessLog& log, std::unique_ptr<Device> (*make_device)(KernelWatcher&)) {
  the_log = &log;
  device_maker = make_device;
}

ProcessLog& process_log() { return *the_log; }

core::Registry& registry() {
  static core::Registry instance;
  return instance;
}

core::Context* started_context() { return is_forked ? nullptr : started.load(); }

Error serve_from(const core::Api& api, std::string_view name, const void* frame, void (*run)(const void*, core::Call&),
                 const void* body) {
  const host::Running scope(host::Running::ours);
  try {
    core::Call call(context(), api, name, frame, std::exchange(warpgrind_per_thread_default, false));
    check_permitted(call);
    const std::scoped_lock lock(call.context.mutex);
    begin_call(call);
    run(body, call);
    return Error::none;
  } catch (const core::Failure& failure) {
    return failure.code;
  } catch (const std::exception& error) {
    core::give_up(*the_log, error);
  }
}

}  // namespace warpgrind::api
