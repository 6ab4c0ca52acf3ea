// Decides when the work in streams runs, and when the host learns of it.
//
// Model. A task runs as soon as all that is ordered before it has finished, which is usually inside the call that asked
// for it. The host still learns of it only as if it had run asynchronously: a kernel's output and errors are held back
// until the host waits, and the checks treat its memory as in use until then. A task that cannot finish yet, such as a
// kernel that polls a flag, is parked, and the work behind it queues up. A background thread goes on with it, and so
// does a host thread that waits for it. It is a deadlock only when every task is stalled and every thread of the
// program is blocked for good.
//
// Source. CUDA Runtime API, "API synchronization behavior" and "Stream synchronization behavior".
//
// What it can miss. One schedule is run. `checks/api/stream_race.h` finds the conflicts that another would expose, but
// not a deadlock that needs two kernels to compete for the GPU's multiprocessors.
//
// Every function here needs the context's lock, and those that wait let go of it meanwhile.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "checks/api/uses.h"
#include "core/task.h"
#include "model/stream_order.h"

namespace warpgrind::core {

class Scheduler {
 public:
  explicit Scheduler(Context& context);

  StreamOrder& order() { return order_; }
  bool is_idle() const { return queues_.empty(); }
  void submit(std::shared_ptr<const Task> task, Timeline& timeline);
  // Gives a host function that has just started a moment to end, so that most programs run as if in one thread.
  void settle();

  // Both fail the call with the error of a kernel that the host thereby learns of.
  void wait_for(StreamClock clock);
  // On a GPU, work that has just been asked for is not done yet. So the first answer about any work is no.
  bool poll(const StreamClock& clock);
  // The host learns nothing by this.
  bool has_run(const StreamClock& clock);
  // The host has other grounds to know that this work is over.
  void host_learned_of(const StreamClock& clock);

  // Tells that a host function has ended.
  void wake() { changed_.notify_all(); }
  // Ends what can be ended, and reports output that the host never waited for.
  void at_exit();
  // For a signal handler, without the lock: the launch that is running or that the host is waiting for, or null.
  const ActiveTask* current_launch() const { return current_launch_; }

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Undelivered {
    std::shared_ptr<const Occurrence> from;
    Delivery delivery;
  };

  std::vector<checks::FinishedUse> learn_of(const StreamClock& clock);
  void end_wait(const StreamClock& clock);
  bool is_finished(const StreamClock& clock, uint64_t ignored_timeline = 0) const;
  Progress advance(ActiveTask& run);
  void finish(ActiveTask& run);
  void hold_back(Undelivered entry);
  void deliver(const Delivery& delivery);
  void run_what_is_ready();
  bool can_host_act();
  void end_deadlock_if_sure();
  void tell_where_it_waits(ActiveTask& run) const;
  void pause();
  void work_in_background();
  void fail_if_kernel_failed();

  Context& context_;
  std::mutex& mutex_;
  std::condition_variable_any changed_;
  StreamOrder order_;
  std::map<uint64_t, std::deque<ActiveTask>> queues_;  // Unfinished work by timeline; none is empty.
  bool has_background_thread_ = false;
  std::multiset<pid_t> waiting_threads_;
  StreamClock asked_about_;
  std::atomic<const ActiveTask*> current_launch_ = nullptr;

  // Rounds in a row in which every task that could run was stalled.
  uint64_t stalled_rounds_ = 0;
  Time stalled_since_;

  std::deque<Undelivered> undelivered_;
  size_t undelivered_bytes_ = 0;
  Error kernel_error_ = Error::none;
};

}  // namespace warpgrind::core
