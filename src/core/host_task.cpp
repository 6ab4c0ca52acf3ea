#include "core/host_task.h"

#include <thread>
#include <utility>

#include "core/context.h"
#include "host/events.h"
#include "host/thread_order.h"

namespace warpgrind::core {

std::shared_ptr<bool> HostThread::post(std::function<void()> function) {
  if (!std::exchange(has_started_, true)) std::thread(&HostThread::work, this).detach();
  posted_.notify_one();
  return jobs_.emplace_back(std::move(function), std::make_shared<bool>(false)).done;
}

void HostThread::work() {
  this_thread().in_host_function = true;
  std::unique_lock lock(context_.mutex);
  for (;;) {
    posted_.wait(lock, [&] { return !jobs_.empty(); });
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    {
      const host::Running scope(host::Running::program);
      job.function();
    }
    lock.lock();
    *job.done = true;
    context_.scheduler.wake();
  }
}

HostTask::HostTask(Call& call, Callback callback)
    : Task(call), callback(callback), function_([callback] { callback.function(callback.data); }) {
  call.require(callback.function != nullptr, "is given a null function");
}

Progress HostTask::advance(ActiveTask& run) const {
  if (!run.host_function_done) {
    // The function is host code, and may tell the other threads by means that we do not see.
    context_.scheduler.host_learned_of(run.occurrence->clock);
    run.host_function_done = context_.host_thread.post([function = function_, issuer = run.occurrence->issuer] {
      host::learn_from(issuer);
      function();
    });
  }
  return *run.host_function_done ? Progress::finished : Progress::on_host;
}

}  // namespace warpgrind::core
