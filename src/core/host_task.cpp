#include "core/host_task.h"

#include <condition_variable>
#include <deque>
#include <thread>

#include "core/context.h"
#include "host/events.h"
#include "host/thread_order.h"

namespace warpgrind::runtime {
namespace {

// As in CUDA, one thread runs the host functions of all streams. Guarded by the runtime's lock.
class HostThread {
 public:
  HostThread() { std::thread(&HostThread::work, this).detach(); }

  std::shared_ptr<bool> post(std::function<void()> function) {
    posted_.notify_one();
    return jobs_.emplace_back(std::move(function), std::make_shared<bool>(false)).done;
  }

 private:
  struct Job {
    std::function<void()> function;
    std::shared_ptr<bool> done;
  };

  [[noreturn]] void work() {
    this_thread().in_host_function = true;
    std::unique_lock lock(runtime().mutex);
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
      runtime().scheduler.wake();
    }
  }

  std::condition_variable posted_;
  std::deque<Job> jobs_;
};

}  // namespace

HostTask::HostTask(Call& call, cudaHostNodeParams parameters)
    : Task({call.about()}), parameters(parameters), function_([parameters] { parameters.fn(parameters.userData); }) {
  call.require(parameters.fn != nullptr, "is given a null function");
}

Progress HostTask::advance(Run& run) const {
  static HostThread thread;
  if (!run.host_function_done) {
    // The function is host code, and may tell the other threads by means that we do not see.
    runtime().scheduler.host_learned_of(run.occurrence->clock);
    run.host_function_done = thread.post([function = function_, issuer = run.occurrence->issuer] {
      host::learn_from(issuer);
      function();
    });
  }
  return *run.host_function_done ? Progress::finished : Progress::on_host;
}

}  // namespace warpgrind::runtime
