// One launch on the GPU.
#pragma once

#include <chrono>
#include <memory>

#include "gpu/gpu.h"
#include "gpu/messages.h"

namespace warpgrind::gpu {

class GpuExecution final : public Execution {
 public:
  GpuExecution(Gpu& gpu, Launch launch);

  State advance() override;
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
  void send(CUfunction function, std::initializer_list<void*> own_arguments);
  bool should_be_abandoned(WallClock::time_point now);
  void finish(bool is_lost);

  Gpu& gpu_;
  Launch launch_;
  KernelFacts facts_;
  std::unique_ptr<LaunchWatcher> watcher_;
  MessageReader reader_;
  std::unique_ptr<Channel> channel_;  // While it runs.
  WallClock::time_point started_;
  WallClock::time_point next_look_;
  uint32_t looks_since_stop_ = 0;
  bool has_shown_fault_ = false;
  uint32_t looks_since_fault_ = 0;
};

}  // namespace warpgrind::gpu
