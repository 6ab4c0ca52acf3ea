// Starting other programs and waiting for them. No shell is ever involved.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace warpgrind {

using Words = std::vector<std::string>;
using WallClock = std::chrono::steady_clock;

struct Command {
  Words words;
  std::string executable;         // Where it is not `words[0]`, which is looked up on the PATH.
  Words environment;              // `NAME=value`, on top of our own.
  bool prints_to_stderr = false;  // Where our stdout is needed for something else.
};

// Makes us the parent of orphaned descendants, and holds back the signals that ask us to stop until `Child::wait`
// takes them, so that we can always clean up. Call once, before any thread starts.
void take_charge_of_children();
// Whether a descendant is still running, after collecting those that have ended.
bool has_descendants();
std::vector<pid_t> descendants();
void kill_descendants();

struct StopRequest {
  int signal = 0;
  bool from_terminal = false;  // Then the whole process group has got it.
};

class Child {
 public:
  // With descriptors for its output the child writes there and reads nothing; otherwise it has our standard streams.
  // It is killed if we die. Throws where it cannot be started.
  explicit Child(const Command& command, int output = -1, int errors = -1);

  pid_t pid() const { return pid_; }
  // Returns when the child has ended, the deadline has passed or we are asked to stop.
  std::optional<StopRequest> wait(std::optional<WallClock::time_point> deadline = std::nullopt);
  // Once it has ended: its exit status, or 128 + the signal.
  std::optional<int> status() const { return status_; }
  int fatal_signal() const { return fatal_signal_; }

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
  int fatal_signal_ = 0;
};

struct Finished {
  int status = 0;
  std::string output;
  std::string errors;
};

// Runs a tool to its end. Throws where we are asked to stop meanwhile.
Finished run_tool(const Command& command);
// Replaces this process. Returns only by throwing.
[[noreturn]] void become(const Command& command);
// The file that a shell would run for `name`; empty where there is none.
std::string find_program(const std::string& name);

}  // namespace warpgrind
