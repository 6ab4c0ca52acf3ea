#include "api/process.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "core/library_captures.h"
#include "host/events.h"
#include "host/python.h"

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
[[gnu::tls_model("initial-exec")]] thread_local const Guise* guise = nullptr;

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

// Frameworks ask about devices and pointers all the time, and under locks of their own that Python's must not follow.
bool is_worth_a_python_stack(std::string_view name) {
  constexpr std::array parts = {"<<<",    "aunch", "lloc", "Free",   "Memcpy", "Memset",  "Synchronize",
                                "Record", "Wait",  "Load", "cublas", "Export", "operator"};
  return std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

core::Call make_call(const core::Api& api, std::string_view name, const void* frame) {
  core::Call call(context(), api, name, frame, std::exchange(warpgrind_per_thread_default, false));
  // This takes Python's lock, and so must come before ours.
  if (host::python::is_running())
    call.use_stack(is_worth_a_python_stack(name) ? host::python::stack() : host::python::stack_if_at_hand());
  return call;
}

void begin_call(core::Call& call) {
  core::ThreadState& thread = core::this_thread();
  if (thread.id == 0) thread.id = ++call.context.threads_seen;
  if (guise != nullptr) guise->check_first(call);
  thread.has_used_runtime |= guise == nullptr;
  const Error sticky = call.context.sticky_error;
  if (sticky != Error::none && call.about().name != "cudaDeviceReset") throw core::Failure{sticky};
}

}  // namespace

void start(ProcessLog& log, std::unique_ptr<Device> (*make_device)(KernelWatcher&)) {
  the_log = &log;
  device_maker = make_device;
}

Guise::Guise(const core::Api& api, std::string_view name, const void* frame, void (*check_first)(core::Call&))
    : api(api), name(name), frame(frame), check_first(check_first), outer_(std::exchange(guise, this)) {}

Guise::~Guise() { guise = outer_; }

bool Guise::is_worn() { return guise != nullptr; }

ProcessLog& process_log() { return *the_log; }

core::Registry& registry() {
  static core::Registry instance;
  return instance;
}

// A framework holds code for every GPU. And the old default of nvcc says nothing of the GPU that a program is run on.
const Architecture& architecture() {
  static const uint32_t number = [] {
    if (const uint32_t asked = the_log->settings().architecture) return asked;
    if (host::python::is_host()) return 0U;
    const uint32_t named = registry().named_architecture();
    const uint32_t found = registry().newest_architecture_of_ptx();
    return named != 0 ? std::max(named, found) : std::max(found, modelled_architecture().number);
  }();
  return modelled_architecture(number);
}

core::Context* started_context() { return is_forked ? nullptr : started.load(); }

Error serve_from(const core::Api& api, std::string_view name, const void* frame, void (*run)(const void*, core::Call&),
                 const void* body) {
  const host::Running scope(host::Running::ours);
  try {
    core::Call call = guise != nullptr ? make_call(guise->api, guise->name, guise->frame) : make_call(api, name, frame);
    check_permitted(call);
    const std::scoped_lock lock(call.context.mutex);
    const core::LibraryCaptures libraries(call);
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
