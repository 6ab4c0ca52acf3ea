#include "core/scheduler.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>
#include <utility>

#include "checks/api/checks.h"
#include "checks/wording.h"
#include "core/context.h"
#include "host/own_threads.h"
#include "host/thread_order.h"
#include "model/library_code.h"
#include "profile/collector.h"
#include "support/own_process.h"

namespace warpgrind::core {
namespace {

using namespace std::chrono_literals;

// After this, the user is told where a stalled launch waits. No verdict depends on it.
constexpr std::chrono::milliseconds quiet_time = 2s;
// A look at the program's threads costs more than a round.
constexpr uint64_t rounds_between_looks = 64;
// A kernel that serves the host may be left running on purpose, and must not keep the program from ending.
constexpr int rounds_at_exit = 256;
// Beyond this, the oldest output appears without a wait, as it does when a later launch flushes the device's buffer.
constexpr size_t most_undelivered_bytes = size_t{1} << 20;

auto now() { return std::chrono::steady_clock::now(); }

size_t weight_of(const Delivery& delivery) {
  return sizeof delivery + delivery.output.size() + delivery.assertion_output.size();
}

}  // namespace

void Task::issue(Timeline& timeline) const { context_.scheduler.submit(shared_from_this(), timeline); }

Scheduler::Scheduler(Context& context) : context_(context), mutex_(context.mutex) {}

bool Scheduler::is_finished(const StreamClock& clock, uint64_t ignored_timeline) const {
  return std::ranges::none_of(queues_, [&](const auto& queue) {
    return queue.first != ignored_timeline && clock.includes(queue.second.front().occurrence->stamp);
  });
}

void Scheduler::submit(std::shared_ptr<const Task> task, Timeline& timeline) {
  const Stamp stamp = order_.issue(timeline.id, timeline.clock);
  auto occurrence = std::make_shared<Occurrence>(task->work(), timeline.facts, timeline.graph_launch, stamp,
                                                 timeline.clock, origin_count());
  occurrence->issuer = host::issue_work();
  host::note_sleep(false);
  ActiveTask run{std::move(task), std::move(occurrence)};
  stalled_rounds_ = 0;
  if (is_finished(timeline.clock) && advance(run) == Progress::finished) return finish(run);

  queues_[timeline.id].push_back(std::move(run));
  if (!std::exchange(has_background_thread_, true)) std::thread(&Scheduler::work_in_background, this).detach();
  changed_.notify_all();
}

Progress Scheduler::advance(ActiveTask& run) {
  context_.machine->wait_for_libraries();
  if (run.occurrence->work->launch) {
    current_launch_ = &run;
  } else {
    context_.machine->finish_launches();
  }
  const Progress progress = run.task->advance(run);
  current_launch_ = nullptr;
  return progress;
}

void Scheduler::finish(ActiveTask& run) {
  const bool has_raced = context_.races.on_finished(run.occurrence, run.uses);
  if (!has_raced) context_.thread_races.on_finished(run.occurrence, run.uses);
  context_.results.on_finished(*run.occurrence, run.uses);
  if (context_.inquirer) context_.inquirer->on_finished(*run.occurrence, run.uses);
  if (profile::Collector* collector = profile::process_collector()) collector->on_uses(run.uses);
  context_.ledger.check_mapped(*run.occurrence->work, run.uses);
  run.task->conclude();
  Delivery& delivery = run.delivery;
  if (!delivery.output.empty() || !delivery.assertion_output.empty() || delivery.error != Error::none) {
    hold_back({run.occurrence, std::move(delivery)});
  }
  // A GPU does not show which flag the kernel set, so the host counts as having seen it.
  if (!context_.machine->traits().has_exact_footprints && run.occurrence->work->may_signal_host)
    host_learned_of(run.occurrence->clock);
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
  if (kernel_error_ == Error::none) kernel_error_ = delivery.error;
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

bool Scheduler::can_host_act() {
  const std::optional<std::string> picture = host::picture_if_all_blocked(waiting_threads_, mutex_.native_handle());
  if (!picture || picture != host::picture_if_all_blocked(waiting_threads_, mutex_.native_handle())) return true;
  // A thread may have set a flag just before it blocked.
  run_what_is_ready();
  return stalled_rounds_ == 0;
}

void Scheduler::end_deadlock_if_sure() {
  if (stalled_rounds_ % rounds_between_looks != 2) return;
  const bool is_hopeless = !can_host_act();
  if (stalled_rounds_ == 0) return;
  for (auto& [timeline, queue] : queues_) {
    ActiveTask& run = queue.front();
    if (!run.execution) continue;
    if (is_hopeless || run.execution->is_stalled_for_good()) {
      run.execution->end_as_deadlock();
    } else if (now() - stalled_since_ > quiet_time) {
      tell_where_it_waits(run);
    }
  }
}

void Scheduler::tell_where_it_waits(ActiveTask& run) const {
  if (std::exchange(run.has_told_where_it_waits, true) || context_.settings.quiet) return;
  const Site* place = innermost_of_user(run.execution->waiting_place());
  const std::string line = fmt::format("warpgrind: `{}` waits{}, and goes on waiting while the host can still act\n",
                                       run.occurrence->work->launch->kernel->name,
                                       place != nullptr ? fmt::format(" at {}:{}", place->file, place->line) : "");
  std::fputs(line.c_str(), stderr);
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
      if (!waiting_threads_.empty()) continue;
      run_what_is_ready();
      end_deadlock_if_sure();
    }
  } catch (const std::exception& error) {
    give_up(context_.log, error);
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

void Scheduler::wait_for(
    StreamClock clock) {  // NOLINT(performance-unnecessary-value-param): others may change the original
  while (!is_finished(clock)) {
    const auto waiting = waiting_threads_.insert(thread_id());
    run_what_is_ready();
    if (!is_finished(clock)) end_deadlock_if_sure();
    if (!is_finished(clock)) pause();
    waiting_threads_.erase(waiting);
  }
  end_wait(clock);
}

bool Scheduler::has_run(const StreamClock& clock) {
  if (is_finished(clock)) return true;
  run_what_is_ready();
  end_deadlock_if_sure();
  return is_finished(clock);
}

bool Scheduler::poll(const StreamClock& clock) {
  const bool is_news = !host::has_slept() && context_.races.has_pending_use(clock, asked_about_);
  asked_about_.add(clock);

  if (!has_run(clock) || is_news) return false;
  end_wait(clock);
  return true;
}

void Scheduler::end_wait(const StreamClock& clock) {
  context_.thread_races.on_wait(host::issue_work(), learn_of(clock));
  fail_if_kernel_failed();
}

void Scheduler::host_learned_of(const StreamClock& clock) {
  learn_of(clock);
  context_.thread_races.forget_waits();
}

std::vector<checks::FinishedUse> Scheduler::learn_of(const StreamClock& clock) {
  context_.machine->wait_for_libraries();
  context_.machine->finish_launches();
  const std::vector<Stamp> news = order_.host_waited_for(context_.races.with_signalled(clock));
  if (news.empty()) return {};
  std::erase_if(undelivered_, [&](const Undelivered& entry) {
    if (order_.is_pending(entry.from->stamp)) return false;
    deliver(entry.delivery);
    return true;
  });
  return context_.races.on_host_waited(news);
}

void Scheduler::fail_if_kernel_failed() {
  if (kernel_error_ == Error::none) return;
  if (context_.settings.sticky_errors) context_.sticky_error = kernel_error_;
  throw Failure{std::exchange(kernel_error_, Error::none)};
}

void Scheduler::at_exit() {
  for (int round = 0; !queues_.empty() && round < rounds_at_exit; ++round) {
    run_what_is_ready();
    if (stalled_rounds_ < 2) {
      pause();
      continue;
    }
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
  for (auto& [timeline, queue] : queues_) {
    context_.log.note({GapReason::unfinished_at_exit, checks::stack_of(queue.front().occurrence->work->call.stack)});
  }
  for (const auto& [from, delivery] : undelivered_) {
    if (delivery.output.empty()) continue;
    context_.log.report(checks::lost_output(*from->work->launch, delivery.printed_at, delivery.output));
  }
}

}  // namespace warpgrind::core
