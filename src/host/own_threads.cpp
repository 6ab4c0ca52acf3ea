#include "host/own_threads.h"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <sstream>

#include "support/files.h"
#include "support/own_process.h"

namespace warpgrind::host {
namespace {

std::mutex own_mutex;
std::set<pid_t> own_threads;

bool is_own(pid_t thread) {
  const std::scoped_lock lock(own_mutex);
  return own_threads.contains(thread);
}

// Measured: NVIDIA's driver names its threads so, the second with hexadecimal digits up to the longest name.
bool is_of_driver(const std::string& folder) {
  const std::string name = read_file(folder + "/comm").value_or("");
  return name == "cuda-EvtHandlr\n" || (name.starts_with("cuda") && name.size() == 16 &&
                                        name.find_first_not_of("0123456789abcdef\n", 4) == std::string::npos);
}

// proc(5): the file holds the number of the system call that the thread is in, and then its arguments.
bool waits_for_other_thread(const std::string& folder, const void* own_lock) {
  std::istringstream call(read_file(folder + "/syscall").value_or(""));
  long number = -1;
  uint64_t word = 0;
  uint64_t operation = 0;
  uint64_t value = 0;
  uint64_t timeout = 0;
  call >> number >> std::hex >> word >> operation >> value >> timeout;
  const uint64_t command = operation & FUTEX_CMD_MASK;
  if (!call || number != SYS_futex || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)) return false;
  // A join waits on the other thread's id, in a word that is not marked as private to the process.
  const bool is_private =
      (operation & FUTEX_PRIVATE_FLAG) != 0 || std::filesystem::exists(fmt::format("/proc/self/task/{}", value));
  return is_private && timeout == 0 && word != reinterpret_cast<uintptr_t>(own_lock);
}

}  // namespace

void note_own_thread(bool is_alive) {
  const std::scoped_lock lock(own_mutex);
  is_alive ? void(own_threads.insert(thread_id())) : void(own_threads.erase(thread_id()));
}

std::optional<std::string> picture_if_all_blocked(const std::multiset<pid_t>& waiting, const void* own_lock) {
  std::string picture;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", error)) {
    const std::string folder = entry.path();
    const pid_t thread = std::stoi(entry.path().filename());
    if (waiting.contains(thread) || is_own(thread) || is_of_driver(folder)) continue;
    if (!waits_for_other_thread(folder, own_lock)) return std::nullopt;
    picture += fmt::format("{}:{} ", thread, status_field(folder, "voluntary_ctxt_switches"));
  }
  return error ? std::nullopt : std::optional(picture);
}

}  // namespace warpgrind::host
