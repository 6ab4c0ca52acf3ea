// One call into the runtime. Every exported function is `return serve([&](Call& call) { ... });`
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/cudart/cuda_api.h"
#include "finding/finding.h"
#include "memory/allocation.h"
#include "model/work.h"

namespace warpgrind::runtime {

// Thrown to end a call with this code, after any finding has been reported.
struct Failure {
  cudaError_t code;
};

struct ThreadState {
  cudaError_t last_error = cudaSuccess;
  int device = 0;
  bool in_host_function = false;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  uint64_t id = 0;  // Never reused; 0 until the thread's first call.
};
ThreadState& this_thread();

class Call {
 public:
  Call(std::string_view name, const void* frame, bool per_thread_default)
      : about_{name}, frame_(frame), per_thread_default_(per_thread_default) {}
  // For work that is done again after the call that asked for it.
  explicit Call(ApiCall about) : about_(std::move(about)) {}

  const ApiCall& about();
  // Whether stream 0 stands for the calling thread's own default stream.
  bool has_per_thread_default() const { return per_thread_default_; }

  // An `api-error`. `reason` goes on from the function's name: "is given a null pointer".
  Finding misuse(cudaError_t code, std::string_view reason, std::string help = {});
  [[noreturn]] void fail(cudaError_t code, std::string_view reason, std::string help = {});
  void require(bool holds, std::string_view reason, cudaError_t code = cudaErrorInvalidValue) {
    if (!holds) fail(code, reason);
  }
  void require_flags(uint64_t flags, uint64_t known) { require((flags & ~known) == 0, "is given an unknown flag"); }
  // `what` goes on from the function's name too, or is empty: "with clusters".
  [[noreturn]] void unsupported(std::string_view what = {});

  // The host's object behind a pointer argument. Fails the call where there is none.
  template <class T>
  T& at(T* pointer, size_t count = 1) {
    check_pointer(reinterpret_cast<Address>(pointer), sizeof(T) * count, !std::is_const_v<T>);
    return *pointer;
  }
  // For a result that the caller may decline with a null pointer.
  template <class T, class Value>
  void give_if_wanted(T* pointer, const Value& value) {
    if (pointer != nullptr) at(pointer) = value;
  }

 private:
  void check_pointer(Address address, size_t size, bool is_write);

  ApiCall about_;
  const void* frame_ = nullptr;
  bool per_thread_default_ = false;
};

void report(Finding finding);
// Reports the finding, if there is one, and then ends the call with `code`.
void fail_on(std::optional<Finding> finding, cudaError_t code = cudaErrorInvalidValue);
[[noreturn]] void fail_with(Finding finding, cudaError_t code = cudaErrorInvalidValue);

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

// Runs `body` with the runtime locked, and turns a failure into its code and the thread's last error.
cudaError_t serve_from(std::string_view name, const void* frame, void (*run)(const void*, Call&), const void* body);

// Inlined, so that the frame is the exported function's.
template <class Body>
[[gnu::always_inline]] inline cudaError_t serve(const Body& body, std::string_view name = __builtin_FUNCTION()) {
  const auto run = [](const void* erased, Call& call) { (*static_cast<const Body*>(erased))(call); };
  return serve_from(name, __builtin_frame_address(0), run, &body);
}

}  // namespace warpgrind::runtime
