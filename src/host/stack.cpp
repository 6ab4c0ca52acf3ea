#include "host/stack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unwind.h>

#include <array>
#include <cstddef>

#include "host/sanitizer.h"

namespace warpgrind::host {
namespace {

constexpr size_t most_frames = 48;

uintptr_t stack_end() {
  thread_local const uintptr_t end = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return uintptr_t{0};
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<uintptr_t>(lowest) + size;
  }();
  return end;
}

const void* module_of(const void* code) {
  Dl_info info;
  return dladdr(code, &info) != 0 ? info.dli_fbase : nullptr;
}

struct Unwinding {
  HostStack stack;
  const void* own_module = module_of(reinterpret_cast<const void*>(&module_of));
  const void* sanitizer_module = module_of(reinterpret_cast<const void*>(&__asan_get_shadow_mapping));
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& unwinding = *static_cast<Unwinding*>(data);
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  // What lies before the interrupted instruction is the signal's own handling.
  if (interrupted != 0) unwinding.stack.clear();
  const void* module = module_of(reinterpret_cast<const void*>(address));
  if (module != nullptr && module != unwinding.own_module && module != unwinding.sanitizer_module) {
    unwinding.stack.push_back(address + (interrupted != 0 ? 1 : 0));
  }
  return unwinding.stack.size() < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

[[gnu::no_sanitize_address]] HostStack callers_of(const void* frame) {
  struct Link {
    const Link* outer;
    uintptr_t return_address;
  };
  constexpr uintptr_t largest_stack = uintptr_t{1} << 32;
  std::array<uintptr_t, most_frames> addresses;
  size_t count = 0;
  const uintptr_t end = stack_end();
  for (const auto* link = static_cast<const Link*>(frame); count < most_frames; link = link->outer) {
    addresses[count++] = link->return_address;
    // Code without frame pointers leaves anything in their place, and a coroutine's stack lies elsewhere.
    const auto outer = reinterpret_cast<uintptr_t>(link->outer);
    const bool on_this_stack = end - reinterpret_cast<uintptr_t>(link) < largest_stack;
    if (!on_this_stack || link->outer <= link || outer % alignof(Link) != 0 || outer > end - sizeof(Link)) break;
  }
  return {addresses.begin(), addresses.begin() + count};
}

HostStack unwound_stack() {
  Unwinding unwinding;
  _Unwind_Backtrace(add_frame, &unwinding);
  return std::move(unwinding.stack);
}

}  // namespace warpgrind::host
