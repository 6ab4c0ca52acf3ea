#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace warpgrind {

// The wheel is built for glibc 2.28, which has no `gettid`.
inline pid_t thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

inline std::string own_executable() { return real_path("/proc/self/exe"); }

inline std::vector<std::string> own_command_line() {
  const std::string bytes = read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = split(bytes, '\0');
  return {words.begin(), words.end() - 1};
}

}  // namespace warpgrind
