#pragma once

#include <vector>

#include "core/call.h"
#include "core/modules.h"
#include "core/task.h"

namespace warpgrind::core {

struct LaunchRequest {
  const Function& function;
  Dim3 grid;
  Dim3 block;
  size_t dynamic_shared_bytes = 0;
  void** arguments = nullptr;
  bool cooperative = false;
  Address host_function = 0;  // As in `Launch`.
  std::optional<Dim3> cluster;
  bool may_start_early = false;
};

// What a Python program says of the next launch of its thread; see `Launch::script_arguments`.
std::string& next_script_arguments();

class KernelTask final : public Task {
 public:
  // Checks the request and takes its arguments, or fails the call.
  KernelTask(Call& call, const LaunchRequest& request);
  NodeType node_type() const override { return NodeType::kernel; }
  void issue(Timeline& timeline) const override;
  Progress advance(ActiveTask& run) const override;

  // For a launch that is refused: what it leaves unwritten is no further mistake.
  void excuse_results() const;
  // One for each parameter. They point into this task.
  void** argument_pointers() const;
  std::shared_ptr<KernelTask> with_cooperation(Call& call, bool cooperative) const;

 private:
  std::shared_ptr<const EarlierKernel> kernel_just_before(const Occurrence& own) const;
  bool may_end_late() const;
  void note_ending(const LaunchResult& result) const;
  void finish(ActiveTask& run) const;

  Function function_;  // As it was when the task was made.
  mutable std::vector<void*> argument_pointers_;
};

}  // namespace warpgrind::core
