#include "cli/supervisor.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "support/files.h"
#include "support/text.h"
#include "wire/build_flags.h"

namespace warpgrind {
namespace {

using namespace std::chrono_literals;

// How long processes get to say where they are, to obey a signal, or to follow their parent.
constexpr auto grace = 2s;

// AddressSanitizer would die of these before our runtime could say anything.
void require_address_space() {
  constexpr rlim_t needed = rlim_t{1} << 47;
  const std::string why = "checking reserves terabytes of address space, of which it uses only a little, but ";
  for (const auto& [resource, flag] : {std::pair(RLIMIT_AS, 'v'), std::pair(RLIMIT_DATA, 'd')}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < needed) {
      throw std::runtime_error(why + fmt::format("`ulimit -{0}` allows {1} MiB: run `ulimit -{0} unlimited`, and bound "
                                                 "memory with a cgroup or `--device-memory` instead",
                                                 flag, limit.rlim_cur >> 20));
    }
  }
  if (read_file("/proc/sys/vm/overcommit_memory") == "2\n") {
    throw std::runtime_error(why + "the kernel's setting `vm.overcommit_memory=2` forbids that: set it to 0");
  }
}

std::vector<LoggedProcess> read_logs(const std::string& folder) {
  std::vector<LoggedProcess> logs;
  for (const std::string& path : files_in(folder)) logs.push_back(read_log(read_file(path).value_or("")));
  return logs;
}

bool is_at_work(const LoggedProcess& log, const std::vector<pid_t>& living) {
  return !log.ended && std::ranges::count(living, static_cast<pid_t>(log.start.pid)) > 0;
}

// The thread that is busy is the one to ask, not one that waits for it. Our runtime's own threads block the signal.
pid_t thread_to_ask(pid_t process) {
  for (const std::string& thread : files_in(fmt::format("/proc/{}/task", process))) {
    const uint64_t blocked = std::strtoull(status_field(thread, "SigBlk").c_str(), nullptr, 16);
    if (status_field(thread, "State").starts_with('R') && (blocked >> (timeout_signal() - 1) & 1) == 0) {
      return static_cast<pid_t>(std::strtol(status_field(thread, "Pid").c_str(), nullptr, 10));
    }
  }
  return process;
}

void ask_where_they_are(const std::string& folder) {
  const std::vector<pid_t> living = descendants();
  for (const LoggedProcess& log : read_logs(folder)) {
    if (!is_at_work(log, living)) continue;
    const auto process = static_cast<pid_t>(log.start.pid);
    const pid_t thread = thread_to_ask(process);
    if (thread == process || syscall(SYS_tgkill, process, thread, timeout_signal()) != 0)
      kill(process, timeout_signal());
    kill(process, SIGCONT);
  }
  const auto owes_answer = [&](const LoggedProcess& log) {
    return is_at_work(log, living) && std::ranges::count(log.findings, Kind::timeout, &Finding::kind) == 0;
  };
  for (const auto deadline = WallClock::now() + grace; WallClock::now() < deadline;) {
    const bool all_answered = std::ranges::none_of(read_logs(folder), owes_answer);
    // The pause comes last so that output which is flushed after the answer arrives too.
    std::this_thread::sleep_for(50ms);
    if (all_answered) return;
  }
}

// A kernel that is slow to tell its line does so after the host has answered for it.
void keep_last_answer(LoggedProcess& log) {
  auto earlier_answers = std::ranges::count(log.findings, Kind::timeout, &Finding::kind) - 1;
  std::erase_if(log.findings,
                [&](const Finding& finding) { return finding.kind == Kind::timeout && earlier_answers-- > 0; });
}

bool stragglers_end_by_themselves() {
  for (const auto deadline = WallClock::now() + grace; has_descendants(); std::this_thread::sleep_for(5ms)) {
    if (WallClock::now() >= deadline) return false;
  }
  return true;
}

}  // namespace

Ending supervise(Command command, const Settings& settings, double timeout) {
  require_address_space();
  command.environment.push_back(fmt::format("{}={}", settings_variable, encode_settings(settings)));
  const Descriptor spare_settings(memfd_create(settings_variable, MFD_CLOEXEC));
  write_all(spare_settings.get(), encode_settings(settings));
  if (const std::string_view users = environment_value("ASAN_OPTIONS"); !users.empty()) {
    command.environment.push_back(fmt::format("ASAN_OPTIONS={}:{}", users, host::asan_options));
  }
  Child child(command, command.prints_to_stderr ? STDERR_FILENO : -1);
  std::optional<WallClock::time_point> deadline;
  if (timeout > 0) {
    deadline =
        WallClock::now() + std::chrono::duration_cast<WallClock::duration>(std::chrono::duration<double>(timeout));
  }

  Ending ending{.pid = child.pid()};
  if (const std::optional<StopRequest> stop = child.wait(deadline)) {
    ending.stop_signal = stop->signal;
    if (!stop->from_terminal) {
      for (const pid_t pid : descendants()) kill(pid, stop->signal);
    }
    child.wait(WallClock::now() + grace);
  } else if (!child.status()) {
    ending.timed_out = true;
    ask_where_they_are(settings.log_folder);
  } else {
    ending.fatal_signal = child.fatal_signal();
    ending.killed_stragglers = !stragglers_end_by_themselves();
  }
  kill_descendants();
  ending.status = ending.stop_signal != 0 ? 128 + ending.stop_signal : child.status().value_or(128 + SIGKILL);
  ending.logs = read_logs(settings.log_folder);
  std::ranges::for_each(ending.logs, keep_last_answer);
  return ending;
}

}  // namespace warpgrind
