// Runs the checked command to its end, and leaves none of its processes behind.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/process.h"
#include "wire/wire.h"

namespace warpgrind {

struct Ending {
  pid_t pid = 0;
  int status = 0;
  int fatal_signal = 0;
  int stop_signal = 0;  // With which the user interrupted the run.
  bool timed_out = false;
  bool killed_stragglers = false;
  std::vector<LoggedProcess> logs;  // In the order in which the processes started.
};

// `timeout` is in seconds, 0 for none. Throws where the command cannot be started.
Ending supervise(Command command, const Settings& settings, double timeout);

}  // namespace warpgrind
