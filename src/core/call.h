// One call into the core, by way of some API.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/error.h"
#include "finding/compose.h"
#include "finding/finding.h"
#include "memory/allocation.h"
#include "model/work.h"

namespace warpgrind::core {

struct Context;
struct DeviceState;

// What the core needs to know of the API that a call came through.
struct Api {
  // For the label of a finding: "fails with `cudaErrorInvalidValue`".
  std::string (*describe_failure)(Error error) = [](Error) { return std::string("the call fails"); };
};

// Numbered as in CUDA.
enum class CaptureMode : uint8_t { global, thread_local_only, relaxed };

// A constant as the API's headers spell it.
struct Named {
  int64_t value = 0;
  std::string_view name;
};

struct ThreadState {
  int device = 0;
  bool in_host_function = false;
  CaptureMode capture_mode = CaptureMode::global;
  bool has_used_runtime = false;  // Which makes the device's primary context current.
  uint64_t id = 0;                // Never reused; 0 until the thread's first call.
};
ThreadState& this_thread();

class Call {
 public:
  // `frame` is that of the exported function. The stack is read from it only if something asks.
  Call(Context& context, const Api& api, std::string_view name, const void* frame, bool per_thread_default)
      : context(context), api(api), about_{name}, frame_(frame), per_thread_default_(per_thread_default) {}
  // For work that is done after the call that asked for it.
  Call(Context& context, const Api& api, ApiCall about) : context(context), api(api), about_(std::move(about)) {}

  Context& context;
  const Api& api;

  const ApiCall& about();
  // In place of the one that the frame leads to.
  void use_stack(HostStack stack) {
    about_.stack = std::move(stack);
    frame_ = nullptr;
  }
  // Whether stream 0 stands for the calling thread's own default stream.
  bool has_per_thread_default() const { return per_thread_default_; }
  // Fails the call where there is no such device.
  DeviceState& device(int index);

  // An `api-error`. `reason` goes on from the function's name: "is given a null pointer".
  Finding misuse(Error code, const Text& reason, Text help = {});
  [[noreturn]] void fail(Error code, const Text& reason, Text help = {});
  // Takes a literal as it is, since most calls pass.
  template <class Reason>
  void require(bool holds, const Reason& reason, Error code = Error::invalid_value) {
    if (!holds) fail(code, reason);
  }
  // The same with values in the reason, as `compose` takes them.
  template <class... Values>
  void require_that(bool holds, Error code, fmt::format_string<composing::Passed<Values>...> reason,
                    const Values&... values) {
    if (!holds) fail(code, compose(reason, values...));
  }
  // These name the value that was given and those that would do. `what` is such as "the limit".
  void require_flags(uint64_t flags, std::initializer_list<Named> known);
  void require_one_of(std::string_view what, int64_t value, std::span<const Named> allowed,
                      Error code = Error::invalid_value);
  void require_one_of(std::string_view what, int64_t value, std::initializer_list<Named> allowed) {
    require_one_of(what, value, std::span(allowed));
  }
  void require_between(std::string_view what, int64_t value, int64_t lowest, int64_t highest = INT64_MAX);
  // `what` goes on from the function's name too, or is empty: "with clusters".
  [[noreturn]] void unsupported(const Text& what = {});
  // Both report the finding and then end the call with `code`; the first only if there is a finding.
  void fail_on(std::optional<Finding> finding, Error code = Error::invalid_value);
  [[noreturn]] void fail_with(Finding finding, Error code = Error::invalid_value);

  // The host's object behind a pointer argument. Fails the call where there is none.
  template <class T>
  T& at(T* pointer, size_t count = 1) {
    check_pointer(address_of(pointer), sizeof(T) * count, !std::is_const_v<T>);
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

}  // namespace warpgrind::core
