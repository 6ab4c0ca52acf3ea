#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpgrind::cpu {

// The calling thread takes part and never waits for a helper that has not begun. So a small launch costs no wake-up
// time, and a child of `fork`, which has lost the helpers, still works.
class WorkerPool {
 public:
  // 0 stands for every core that the process may use.
  explicit WorkerPool(uint32_t workers);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  uint32_t size() const { return size_; }
  // Calls `task` once with each number below `count`, and passes on the first exception. While another thread has
  // the helpers, the caller does all the work itself.
  void run(uint32_t count, const std::function<void(uint32_t)>& task);

 private:
  struct Batch;

  void start_helpers();
  void keep_helpers_off_this_core();
  void serve();
  void work_on(Batch& batch, std::unique_lock<std::mutex>& lock);

  uint32_t size_;
  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable work_done_;
  Batch* batch_ = nullptr;
  bool closing_ = false;
  int callers_core_ = -1;
  std::vector<std::thread> helpers_;
};

}  // namespace warpgrind::cpu
