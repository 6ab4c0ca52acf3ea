#pragma once

#include <vector>

#include "core/call.h"
#include "core/modules.h"
#include "core/task.h"

namespace warpgrind::runtime {

struct LaunchRequest {
  const void* function = nullptr;
  dim3 grid;
  dim3 block;
  size_t dynamic_shared_bytes = 0;
  void** arguments = nullptr;
  bool cooperative = false;
};

class KernelTask final : public Task {
 public:
  // Checks the request and takes its arguments, or fails the call.
  KernelTask(Call& call, const LaunchRequest& request);
  cudaGraphNodeType node_type() const override { return cudaGraphNodeTypeKernel; }
  void issue(Lane& lane) const override;
  Progress advance(Run& run) const override;

  // For a launch that is refused: what it leaves unwritten is no further mistake.
  void excuse_results() const;
  // Points into this task.
  cudaKernelNodeParams parameters() const;
  std::shared_ptr<KernelTask> with_cooperation(Call& call, bool cooperative) const;

 private:
  KernelTask(Call& call, const LaunchRequest& request, const Function& function);
  void finish(Run& run) const;

  const Module* module_;
  mutable std::vector<void*> argument_pointers_;
};

}  // namespace warpgrind::runtime
