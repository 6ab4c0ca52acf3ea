// What the runtime needs from whatever executes kernels.
#pragma once

#include <memory>
#include <string_view>

#include "memory/allocation.h"
#include "model/launch.h"
#include "ptx/module.h"

namespace warpgrind {

// A module whose variables have been allocated, as on one device.
class LoadedModule {
 public:
  virtual ~LoadedModule() = default;
  // Both take the name in the PTX, and give null for an unknown one.
  virtual const Kernel* kernel(std::string_view name) = 0;
  virtual Allocation* variable(std::string_view name) = 0;
  // Gives the variables their initial values again, as cudaDeviceReset does.
  virtual void reset_variables() = 0;
};

// A launch under way. Any thread may advance it, one at a time.
class Execution {
 public:
  enum class State : uint8_t {
    finished,
    // Some thread has been polling memory for a while, and the launch may need the host or another stream to go on.
    polling,
    // Every thread waits, and nothing inside the launch can change that.
    stalled,
  };

  virtual ~Execution() = default;
  // Runs until one of the states holds. An unfinished launch goes on where it stopped at the next call.
  virtual State advance() = 0;
  // Whether an unfinished launch has been polling memory that host code can write directly.
  virtual bool polls_host_memory() const = 0;
  // A line at which threads of an unfinished launch wait, or null.
  virtual const Site* waiting_place() const { return nullptr; }
  // Whether a stalled launch waits only at barriers, which nothing outside it can complete.
  virtual bool is_stalled_for_good() const { return false; }
  // Reports where each group of threads waits, and finishes the launch.
  virtual void end_as_deadlock() = 0;
  // Asks for a `timeout` finding that shows where the threads are. Called from a signal handler; the finding may
  // follow.
  virtual void report_timeout() {}
  // Once, when finished.
  virtual LaunchResult take_result() = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  // The module lives as long as the device.
  virtual LoadedModule& load(ptx::Module module) = 0;
  virtual std::unique_ptr<Execution> start(Launch launch) = 0;
};

}  // namespace warpgrind
