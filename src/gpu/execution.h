// One launch on the GPU.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "gpu/gpu.h"
#include "gpu/messages.h"

namespace warpgrind::gpu {

class GpuExecution final : public Execution {
 public:
  // With no stream, it runs in one of its own.
  GpuExecution(Gpu& gpu, Launch launch, CUstream stream = nullptr);

  // These are for a `Batch`. The launches that `repeat` adds end with this one, and their faults count as its own.
  const Launch& launch() const { return launch_; }
  CUstream stream() const { return stream_; }
  bool is_going_well() const { return channel_ && !channel_->has_faults(); }
  bool is_like(const Launch& other) const;
  void repeat(Launch other);
  bool should_be_abandoned();
  State advance(const std::function<bool()>& is_hopeless);

  State advance() override {
    return advance([this] { return should_be_abandoned(); });
  }
  bool polls_host_memory() const override { return true; }
  // A launch on a GPU never counts as stalled.
  void end_as_deadlock() override {}
  LaunchResult take_result() override { return std::move(reader_.result); }

 private:
  using WallClock = std::chrono::steady_clock;

  const GpuKernel& kernel() const { return static_cast<const GpuKernel&>(*launch_.kernel); }
  // For machine code, a description of a kernel that needs nothing of ours.
  const Instrumented& code() const;
  LaunchWatcher& watcher();
  void report(const Fault& fault);
  void launch_checked();
  void launch_machine_code();
  void begin(CUfunction function);
  void send();
  void finish(bool is_lost);

  Gpu& gpu_;
  Launch launch_;
  KernelFacts facts_;
  std::unique_ptr<LaunchWatcher> watcher_;
  MessageReader reader_;
  std::unique_ptr<Channel> channel_;  // While it runs.
  CUstream stream_;
  CUfunction function_ = nullptr;
  // What instrumented code takes after the program's arguments.
  Address context_ = 0;
  std::vector<Bounds> bounds_;
  WallClock::time_point started_;
  WallClock::time_point next_look_;
  uint32_t looks_since_stop_ = 0;
  bool has_shown_fault_ = false;
  uint32_t looks_since_fault_ = 0;
};

}  // namespace warpgrind::gpu
