#include "cpu/machine/worker_pool.h"

#include <sched.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <system_error>
#include <utility>

#include "support/cgroup.h"

namespace warpgrind::cpu {
namespace {

uint32_t usable_cores() {
  cpu_set_t cores;
  const uint32_t allowed =
      sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
  return std::clamp<uint64_t>(allowed, 1, cgroup_limits().cores);
}

}  // namespace

struct WorkerPool::Batch {
  const std::function<void(uint32_t)>& task;
  uint32_t count;
  uint32_t next = 0;
  uint32_t done = 0;
  std::exception_ptr error;
};

WorkerPool::WorkerPool(uint32_t workers) : size_(workers != 0 ? workers : usable_cores()) {}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  work_posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

// The program's own signal handlers expect to run on its own threads.
void WorkerPool::start_helpers() {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    while (helpers_.size() + 1 < size_) helpers_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that there are do the work.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// Linux tends to wake a thread on its waker's core, where a short launch is over before the two are moved apart.
void WorkerPool::keep_helpers_off_this_core() {
  const int core = sched_getcpu();
  cpu_set_t others;
  if (core < 0 || std::exchange(callers_core_, core) == core || sched_getaffinity(0, sizeof others, &others) != 0)
    return;
  CPU_CLR(core, &others);
  if (CPU_COUNT(&others) == 0) return;
  for (std::thread& helper : helpers_) pthread_setaffinity_np(helper.native_handle(), sizeof others, &others);
}

void WorkerPool::work_on(Batch& batch, std::unique_lock<std::mutex>& lock) {
  while (batch.next < batch.count) {
    const uint32_t number = batch.next++;
    std::exception_ptr error;
    lock.unlock();
    try {
      batch.task(number);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!batch.error) batch.error = error;
    ++batch.done;
  }
}

void WorkerPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_posted_.wait(lock, [&] { return closing_ || (batch_ != nullptr && batch_->next < batch_->count); });
    if (closing_) return;
    work_on(*batch_, lock);
    work_done_.notify_all();
  }
}

void WorkerPool::run(uint32_t count, const std::function<void(uint32_t)>& task) {
  if (count == 1) return task(0);
  Batch batch{task, count};
  std::unique_lock lock(mutex_);
  if (batch_ == nullptr) {
    if (helpers_.empty()) start_helpers();
    keep_helpers_off_this_core();
    batch_ = &batch;
    work_posted_.notify_all();
  }
  work_on(batch, lock);
  work_done_.wait(lock, [&] { return batch.done == batch.count; });
  if (batch_ == &batch) batch_ = nullptr;
  if (batch.error) std::rethrow_exception(batch.error);
}

}  // namespace warpgrind::cpu
