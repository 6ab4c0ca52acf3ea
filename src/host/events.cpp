#include "host/events.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "host/sanitizer.h"
#include "host/stack.h"

namespace warpgrind::host {
namespace {

Watcher* the_watcher = nullptr;
[[gnu::tls_model("initial-exec")]] thread_local Running::Code running = Running::program;
thread_local bool last_report_may_be_fatal = false;

Address address_in(const char* report) {
  const char* digits = std::strstr(report, ": 0x");
  return digits != nullptr ? std::strtoull(digits + 2, nullptr, 16) : 0;
}

bool is_reported_by_block_move() {
  Dl_info info;
  if (dladdr(__asan_get_report_pc(), &info) == 0 || info.dli_sname == nullptr) return false;
  const std::string_view function = info.dli_sname;
  return function.ends_with("memcpy") || function.ends_with("memmove");
}

// Instructions reach `observe` directly. This hears of the C library's functions and of the allocator's complaints.
void on_report(const char* text) {
  if (running == Running::ours) return;
  const std::string_view name = __asan_get_report_description();
  const auto address = reinterpret_cast<Address>(__asan_get_report_address());
  if (const size_t size = __asan_get_report_access_size(); size != 0) {
    observe({address, size, __asan_get_report_access_type() != 0, is_reported_by_block_move()});
    return;
  }
  const Running scope(Running::ours);
  last_report_may_be_fatal = true;
  the_watcher->on_heap_misuse(name, address != 0 ? address : address_in(text), unwound_stack());
}

void on_sanitizer_death() {
  std::fflush(nullptr);
  if (!last_report_may_be_fatal) the_watcher->on_own_failure("AddressSanitizer gave up, probably for lack of memory");
}

// No descriptor has this number, whichever ones the program opens or closes. The sanitizer forgets it in a child.
void silence_sanitizer() { __sanitizer_set_report_fd(reinterpret_cast<void*>(INT_MAX)); }

}  // namespace

HostStack Access::stack() const { return is_exact() ? callers_of(frame) : unwound_stack(); }

Running::Running(Code code) : before_(std::exchange(running, code)) {}
Running::~Running() { running = before_; }
Running::Code Running::now() { return running; }

Watcher& watcher() { return *the_watcher; }

void start_watching(Watcher& watcher) {
  the_watcher = &watcher;
  if (!has_sanitizer()) return;
  silence_sanitizer();
  pthread_atfork(nullptr, nullptr, silence_sanitizer);
  __asan_set_error_report_callback(on_report);
  __sanitizer_set_death_callback(on_sanitizer_death);
}

uint64_t observe(const Access& access) {
  Survey found = survey(access.address, access.size, access.is_write);
  if (!access.is_exact() && found.existing != 0) {
    // The function stumbled on a watch, and how far beyond that it goes is unknown.
    found.existing = access.size;
  }
  const bool is_plain = found.existing == access.size && !found.pending && !found.undefined;
  if (is_plain || the_watcher == nullptr || running == Running::ours) return found.existing;
  const int programs_errno = errno;
  const Running scope(Running::ours);
  the_watcher->on_access(access, found);
  errno = programs_errno;
  return found.existing;
}

}  // namespace warpgrind::host
