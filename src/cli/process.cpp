#include "cli/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

#include "support/files.h"
#include "support/text.h"
#include "wire/exit_status.h"

namespace warpgrind {
namespace {

using namespace std::chrono_literals;

std::optional<sigset_t> original_mask;

sigset_t awaited_signals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    // Under `nohup` and in background jobs, these stay ignored.
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&set, signal);
  }
  return set;
}

// A command laid out for `execvpe`, so that nothing is allocated after a fork.
class Image {
 public:
  explicit Image(const Command& command)
      : file_(command.executable.empty() ? command.words.at(0) : command.executable) {
    for (const std::string& word : command.words) words_.push_back(word.c_str());
    for (const std::string& entry : command.environment) environment_.push_back(entry.c_str());
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
      const auto overrides = [&](const std::string& added) { return added.starts_with(name); };
      if (std::ranges::none_of(command.environment, overrides)) environment_.push_back(*entry);
    }
    words_.push_back(nullptr);
    environment_.push_back(nullptr);
  }

  // Gives the `errno` of its failure.
  int exec() const {
    if (original_mask) sigprocmask(SIG_SETMASK, &*original_mask, nullptr);
    execvpe(file_.c_str(), const_cast<char* const*>(words_.data()), const_cast<char* const*>(environment_.data()));
    return errno;
  }

  std::runtime_error failure(int error) const {
    std::string text = fmt::format("cannot run `{}`: {}", file_, std::strerror(error));
    if (!contains(file_, "/") && access(file_.c_str(), X_OK) == 0) text += fmt::format("; did you mean `./{}`?", file_);
    return std::runtime_error(text);
  }

 private:
  std::string file_;
  std::vector<const char*> words_;
  std::vector<const char*> environment_;
};

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  for (const std::string& folder : files_in("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(&folder[folder.rfind('/') + 1], nullptr, 10));
    if (pid > 0) children.emplace(std::strtol(status_field(folder, "PPid").c_str(), nullptr, 10), pid);
  }
  return children;
}

}  // namespace

void take_charge_of_children() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);
  sigset_t held = awaited_signals();
  // Writing a report then fails with an error that we can handle.
  sigaddset(&held, SIGPIPE);
  sigaddset(&held, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &held, &original_mask.emplace());
}

bool has_descendants() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
  return ended == 0;
}

std::vector<pid_t> descendants() {
  const std::multimap<pid_t, pid_t> children = children_by_parent();
  std::vector<pid_t> family = {getpid()};
  for (size_t i = 0; i < family.size() && family.size() <= children.size(); ++i) {
    for (auto [child, end] = children.equal_range(family[i]); child != end; ++child) family.push_back(child->second);
  }
  return {family.begin() + 1, family.end()};
}

void kill_descendants() {
  const WallClock::time_point deadline = WallClock::now() + 10s;
  while (has_descendants() && WallClock::now() < deadline) {
    for (const pid_t pid : descendants()) kill(pid, SIGKILL);
    std::this_thread::sleep_for(5ms);
  }
}

Child::Child(const Command& command, int output, int errors) {
  const Image image(command);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw image.failure(errno);
  const Descriptor failures(ends[0]);
  Descriptor childs_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw image.failure(errno);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Runs repeat, and AddressSanitizer's fixed map survives kernels that randomise with many bits.
    personality(personality(0xFFFFFFFF) | ADDR_NO_RANDOMIZE);
    if (output >= 0) {
      dup2(output, STDOUT_FILENO);
      dup2(errors, STDERR_FILENO);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    const int error = image.exec();
    write_all(childs_end.get(), {reinterpret_cast<const char*>(&error), sizeof error});
    _exit(exit_not_checked);
  }
  childs_end = Descriptor();
  if (int error = 0; read(failures.get(), &error, sizeof error) > 0) {
    waitpid(pid_, nullptr, 0);
    throw image.failure(error);
  }
}

std::optional<StopRequest> Child::wait(std::optional<WallClock::time_point> deadline) {
  const sigset_t awaited = awaited_signals();
  while (true) {
    if (int raw = 0; !status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
      fatal_signal_ = WIFSIGNALED(raw) ? WTERMSIG(raw) : 0;
      status_ = fatal_signal_ != 0 ? 128 + fatal_signal_ : WEXITSTATUS(raw);
    }
    // The pause is short since another thread may take the SIGCHLD that we wait for.
    const bool is_over = status_ || (deadline && WallClock::now() >= *deadline);
    const timespec pause{.tv_nsec = is_over ? 0 : 20'000'000};
    siginfo_t info{};
    const int signal = sigtimedwait(&awaited, &info, &pause);
    if (signal > 0 && signal != SIGCHLD) return StopRequest{signal, info.si_code == SI_KERNEL};
    if (is_over) return std::nullopt;
  }
}

Finished run_tool(const Command& command) {
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  if (!output || !errors)
    throw std::runtime_error(fmt::format("cannot run `{}`: {}", command.words.at(0), std::strerror(errno)));
  Child child(command, output.get(), errors.get());
  if (child.wait()) {
    kill_descendants();
    throw std::runtime_error("interrupted before the program was built");
  }
  const auto text_in = [](const Descriptor& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get())).value_or("");
  };
  return {*child.status(), text_in(output), text_in(errors)};
}

void become(const Command& command) {
  const Image image(command);
  throw image.failure(image.exec());
}

std::string find_program(const std::string& name) {
  const auto is_program = [](const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
  };
  if (contains(name, "/")) return is_program(name) ? name : "";
  for (const std::string_view folder : split(environment_value("PATH"), ':')) {
    const std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (is_program(path)) return path;
  }
  return {};
}

}  // namespace warpgrind
