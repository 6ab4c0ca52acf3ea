#pragma once

#include <condition_variable>
#include <deque>
#include <functional>

#include "core/call.h"
#include "core/task.h"

namespace warpgrind::core {

// As in CUDA, one thread runs the host functions of all streams. It starts with the first. Needs the context's lock.
class HostThread {
 public:
  explicit HostThread(Context& context) : context_(context) {}

  // What it gives turns true once the function has returned.
  std::shared_ptr<bool> post(std::function<void()> function);

 private:
  struct Job {
    std::function<void()> function;
    std::shared_ptr<bool> done;
  };

  [[noreturn]] void work();

  Context& context_;
  bool has_started_ = false;
  std::condition_variable posted_;
  std::deque<Job> jobs_;
};

// A function of the program's in a stream. It runs on a thread of ours, since it may block until the program goes on.
class HostTask final : public Task {
 public:
  struct Callback {
    void (*function)(void*) = nullptr;
    void* data = nullptr;
  };

  HostTask(Call& call, Callback callback);
  HostTask(Call& call, std::function<void()> function) : Task(call), function_(std::move(function)) {}
  NodeType node_type() const override { return NodeType::host; }
  Progress advance(ActiveTask& run) const override;

  const Callback callback = {};

 private:
  std::function<void()> function_;
};

}  // namespace warpgrind::core
