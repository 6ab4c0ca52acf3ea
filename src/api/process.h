// What the exported functions of all APIs share in one process. An exported function has no other way to reach its
// state, so this is global; the core below it is not.
#pragma once

#include <string_view>

#include "core/context.h"

#define WARPGRIND_API extern "C" [[gnu::visibility("default")]]

namespace warpgrind::api {

// Once, before the program's own code runs. The device is made at the first call.
void start(ProcessLog& log, std::unique_ptr<Device> (*make_device)(KernelWatcher&));

ProcessLog& process_log();
core::Registry& registry();
// That of the GPU which this process sees.
const Architecture& architecture();
// Null before the first call, and in the child of a process that had made one.
core::Context* started_context();

// While one lives, what this thread calls counts as a call of another function. The driver API is the runtime's under
// other names, so that each rule is written once.
class Guise {
 public:
  Guise(const core::Api& api, std::string_view name, const void* frame, void (*check_first)(core::Call&));
  Guise(const Guise&) = delete;
  Guise& operator=(const Guise&) = delete;
  ~Guise();

  static bool is_worn();

  const core::Api& api;
  const std::string_view name;
  const void* const frame;
  void (*const check_first)(core::Call&);

 private:
  const Guise* outer_;
};

// Runs `body` with the context locked. Gives the error with which it failed, if it did.
core::Error serve_from(const core::Api& api, std::string_view name, const void* frame,
                       void (*run)(const void*, core::Call&), const void* body);

// Inlined, so that the frame is the exported function's.
template <class Body>
[[gnu::always_inline]] inline core::Error serve(const core::Api& api, std::string_view name, const Body& body) {
  const auto run = [](const void* erased, core::Call& call) { (*static_cast<const Body*>(erased))(call); };
  return serve_from(api, name, __builtin_frame_address(0), run, &body);
}

}  // namespace warpgrind::api
