#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace warpgrind {

// The wheel is built for glibc 2.28, which has no `gettid`.
inline pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

// Remembered, since a system call for each launch would be much of what a launch costs, most of all in a sandbox.
inline pid_t process_id() {
  static std::atomic<pid_t> known = 0;
  [[maybe_unused]] static const int forgets = pthread_atfork(nullptr, nullptr, [] { known = 0; });
  if (known == 0) known = getpid();
  return known;
}

inline bool is_main_thread() {
  thread_local pid_t main_of = 0;
  if (main_of != process_id() && thread_id() == process_id()) main_of = process_id();
  return main_of == process_id();
}

// The path of the loaded program or library in which this address lies; empty where there is none.
inline std::string_view library_holding(const void* address) {
  Dl_info library{};
  return dladdr(address, &library) != 0 ? library.dli_fname : "";
}

inline std::string own_executable() { return real_path("/proc/self/exe"); }

inline std::vector<std::string> own_command_line() {
  const std::string bytes = read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = split(bytes, '\0');
  return {words.begin(), words.end() - 1};
}

}  // namespace warpgrind
