// Runs work at once, but lets the host learn of it only as if it had run asynchronously.
//
// A task that cannot finish yet, such as a kernel that polls a flag, is parked, and the work behind it queues up. A
// background thread goes on with it, and so does a host thread that waits for it. Every function here needs the
// runtime's lock, and those that wait let go of it meanwhile.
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

namespace warpgrind::runtime {

class Scheduler {
 public:
  explicit Scheduler(std::mutex& mutex) : mutex_(mutex) {}

  StreamOrder& order() { return order_; }
  bool is_idle() const { return queues_.empty(); }
  void submit(std::shared_ptr<const Task> task, Lane& lane);
  // Gives a host function that has just started a moment to end, so that most programs run as if in one thread.
  void settle();

  // Both fail the call with the error of a kernel that the host thereby learns of.
  void wait_for(Clock clock);
  // On a GPU, work that has just been asked for is not done yet. So the first answer about any work is no.
  bool poll(const Clock& clock);
  // The host learns nothing by this.
  bool has_run(const Clock& clock);
  // The host has other grounds to know that this work is over.
  void host_learned_of(const Clock& clock);

  // Tells that a host function has ended.
  void wake() { changed_.notify_all(); }
  // Ends what can be ended, and reports output that the host never waited for.
  void at_exit();
  // For a signal handler, without the lock: the launch that is running or that the host is waiting for, or null.
  const Run* current_launch() const { return current_launch_; }

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Undelivered {
    std::shared_ptr<const Occurrence> from;
    Delivery delivery;
  };

  std::vector<checks::FinishedUse> learn_of(const Clock& clock);
  void end_wait(const Clock& clock);
  bool is_finished(const Clock& clock, uint64_t ignored_timeline = 0) const;
  Progress advance(Run& run);
  void finish(Run& run);
  void hold_back(Undelivered entry);
  void deliver(const Delivery& delivery);
  void run_what_is_ready();
  bool can_host_act();
  void end_deadlock_if_sure();
  void tell_where_it_waits(Run& run) const;
  void pause();
  void work_in_background();
  void fail_if_kernel_failed();

  std::mutex& mutex_;
  std::condition_variable_any changed_;
  StreamOrder order_;
  std::map<uint64_t, std::deque<Run>> queues_;  // Unfinished work by timeline; none is empty.
  bool has_background_thread_ = false;
  std::multiset<pid_t> waiting_threads_;
  Clock asked_about_;
  std::atomic<const Run*> current_launch_ = nullptr;

  // Rounds in a row in which every task that could run was stalled.
  uint64_t stalled_rounds_ = 0;
  Time stalled_since_;

  std::deque<Undelivered> undelivered_;
  size_t undelivered_bytes_ = 0;
  cudaError_t kernel_error_ = cudaSuccess;
};

}  // namespace warpgrind::runtime
