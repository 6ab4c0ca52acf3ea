#include "runtime/scheduler.h"

#include <algorithm>
#include <cstdio>
#include <thread>
#include <utility>

#include "checks/api/checks.h"
#include "runtime/own_threads.h"
#include "runtime/runtime.h"

namespace warpgrind::runtime {
namespace {

using namespace std::chrono_literals;

// How long a stalled launch is given where something that we cannot see into might yet release it.
constexpr std::chrono::milliseconds patience = 3s;
constexpr std::chrono::milliseconds patience_with_host_flag = 8s;
// Beyond this, the oldest output appears without a wait, as it does when a later launch flushes the device's buffer.
constexpr size_t most_undelivered_bytes = size_t{1} << 20;

auto now() { return std::chrono::steady_clock::now(); }

size_t weight_of(const Delivery& delivery) {
  return sizeof delivery + delivery.output.size() + delivery.assertion_output.size();
}

}  // namespace

void Task::issue(Lane& lane) const { runtime().scheduler.submit(shared_from_this(), lane); }

bool Scheduler::is_finished(const Clock& clock, uint64_t ignored_timeline) const {
  return std::ranges::none_of(queues_, [&](const auto& queue) {
    return queue.first != ignored_timeline && clock.includes(queue.second.front().occurrence->stamp);
  });
}

void Scheduler::submit(std::shared_ptr<const Task> task, Lane& lane) {
  const Stamp stamp = order_.issue(lane.timeline, lane.clock);
  auto occurrence =
      std::make_shared<Occurrence>(task->work(), lane.facts, lane.graph_launch, stamp, lane.clock, origin_count());
  Run run{std::move(task), std::move(occurrence)};
  stalled_rounds_ = 0;
  if (is_finished(lane.clock) && advance(run) == Progress::finished) return finish(run);

  queues_[lane.timeline].push_back(std::move(run));
  if (!std::exchange(has_background_thread_, true)) std::thread(&Scheduler::work_in_background, this).detach();
  changed_.notify_all();
}

Progress Scheduler::advance(Run& run) {
  runtime().wait_for_libraries();
  if (run.occurrence->work->launch) current_launch_ = &run;
  const Progress progress = run.task->advance(run);
  current_launch_ = nullptr;
  return progress;
}

void Scheduler::finish(Run& run) {
  Runtime& state = runtime();
  state.races.on_finished(run.occurrence, run.uses);
  state.results.on_finished(*run.occurrence, run.uses);
  run.task->conclude();
  Delivery& delivery = run.delivery;
  if (!delivery.output.empty() || !delivery.assertion_output.empty() || delivery.error != cudaSuccess) {
    hold_back({run.occurrence, std::move(delivery)});
  }
  // A GPU does not show which flag the kernel set, so the host counts as having seen it.
  if (state.gpu != nullptr && run.occurrence->work->may_signal_host) host_learned_of(run.occurrence->clock);
}

void Scheduler::hold_back(Undelivered entry) {
  undelivered_bytes_ += weight_of(entry.delivery);
  undelivered_.push_back(std::move(entry));
  while (undelivered_bytes_ > most_undelivered_bytes && undelivered_.size() > 1) {
    deliver(undelivered_.front().delivery);
    undelivered_.pop_front();
  }
}

void Scheduler::deliver(const Delivery& delivery) {
  undelivered_bytes_ -= weight_of(delivery);
  std::fwrite(delivery.output.data(), 1, delivery.output.size(), stdout);
  std::fwrite(delivery.assertion_output.data(), 1, delivery.assertion_output.size(), stderr);
  if (kernel_error_ == cudaSuccess) kernel_error_ = delivery.error;
}

void Scheduler::run_what_is_ready() {
  bool only_stalled = true;
  for (bool finished_some = true; finished_some;) {
    finished_some = false;
    for (auto next = queues_.begin(); next != queues_.end();) {
      auto& [timeline, queue] = *next;
      while (!queue.empty() && is_finished(queue.front().occurrence->clock, timeline)) {
        const Progress progress = advance(queue.front());
        only_stalled &= progress == Progress::stalled;
        if (progress != Progress::finished) break;
        finish(queue.front());
        queue.pop_front();
        finished_some = true;
      }
      next = queue.empty() ? queues_.erase(next) : std::next(next);
    }
    if (finished_some) changed_.notify_all();
  }
  if (!only_stalled || queues_.empty()) {
    stalled_rounds_ = 0;
  } else if (stalled_rounds_++ == 0) {
    stalled_since_ = now();
  }
}

void Scheduler::end_deadlock_if_sure(std::chrono::milliseconds least_patience) {
  if (stalled_rounds_ < 2) return;
  std::vector<Run*> stalled;
  for (auto& [timeline, queue] : queues_) {
    if (queue.front().execution) stalled.push_back(&queue.front());
  }
  if (stalled.empty()) return;
  const bool host_may_act = least_patience > 0ms || count_program_threads() > waiting_threads_;
  const bool on_host_flag = std::ranges::any_of(stalled, [](Run* run) { return run->execution->polls_host_memory(); });
  if (host_may_act || stalled.size() > 1) {
    least_patience = std::max(least_patience, host_may_act && on_host_flag ? patience_with_host_flag : patience);
  }
  if (now() - stalled_since_ < least_patience) return;
  for (Run* run : stalled) run->execution->end_as_deadlock();
  stalled_rounds_ = 0;
}

void Scheduler::pause() {
  // Stay quick for an exchange of flags, and cheap for a long wait.
  const bool lasting = stalled_rounds_ > 1000;
  changed_.wait_for(mutex_, lasting ? 5000us : 20us);
}

void Scheduler::work_in_background() {
  const std::scoped_lock lock(mutex_);
  try {
    for (;;) {
      changed_.wait(mutex_, [&] { return !queues_.empty(); });
      pause();
      if (waiting_threads_ == 0) run_what_is_ready();
    }
  } catch (const std::exception& error) {
    give_up(error);
  }
}

void Scheduler::settle() {
  const auto is_on_host = [](const auto& queue) { return queue.second.front().host_function_done != nullptr; };
  const Time deadline = now() + 100ms;
  while (std::ranges::any_of(queues_, is_on_host) && now() < deadline) {
    pause();
    run_what_is_ready();
  }
}

void Scheduler::wait_for(Clock clock) {  // NOLINT(performance-unnecessary-value-param): others may change the original
  ++waiting_threads_;
  while (!is_finished(clock)) {
    run_what_is_ready();
    if (is_finished(clock)) break;
    end_deadlock_if_sure(0ms);
    pause();
  }
  --waiting_threads_;
  host_learned_of(clock);
  fail_if_kernel_failed();
}

bool Scheduler::poll(const Clock& clock) {
  if (!is_finished(clock)) run_what_is_ready();
  if (!is_finished(clock)) {
    end_deadlock_if_sure(patience);
    return false;
  }
  host_learned_of(clock);
  fail_if_kernel_failed();
  return true;
}

void Scheduler::host_learned_of(const Clock& clock) {
  runtime().wait_for_libraries();
  if (!order_.host_waited_for(runtime().races.with_signalled(clock))) return;
  runtime().races.on_host_waited();
  std::erase_if(undelivered_, [&](const Undelivered& entry) {
    if (order_.is_pending(entry.from->stamp)) return false;
    deliver(entry.delivery);
    return true;
  });
}

void Scheduler::fail_if_kernel_failed() {
  if (kernel_error_ == cudaSuccess) return;
  if (runtime().settings.sticky_errors) runtime().sticky_error = kernel_error_;
  throw Failure{std::exchange(kernel_error_, cudaSuccess)};
}

void Scheduler::at_exit() {
  const Time deadline = now() + patience;
  while (!queues_.empty() && now() < deadline) {
    run_what_is_ready();
    if (stalled_rounds_ < 2) {
      pause();
      continue;
    }
    // A kernel that serves the host may be left running on purpose.
    bool ended_some = false;
    for (auto& [timeline, queue] : queues_) {
      Execution* execution = queue.front().execution.get();
      if (execution == nullptr || execution->polls_host_memory()) continue;
      execution->end_as_deadlock();
      ended_some = true;
    }
    if (!ended_some) break;
    stalled_rounds_ = 0;
  }
  if (!queues_.empty()) runtime().log.remark("the program exits with work unfinished, which was checked only so far");
  for (const auto& [from, delivery] : undelivered_) {
    if (delivery.output.empty()) continue;
    report(checks::lost_output(*from->work->launch, delivery.printed_at, delivery.output));
  }
}

}  // namespace warpgrind::runtime
