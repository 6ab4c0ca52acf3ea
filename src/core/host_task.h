#pragma once

#include <functional>

#include "core/call.h"
#include "core/task.h"

namespace warpgrind::runtime {

// A function of the program's in a stream. It runs on a thread of ours, since it may block until the program goes on.
class HostTask final : public Task {
 public:
  HostTask(Call& call, cudaHostNodeParams parameters);
  HostTask(Call& call, std::function<void()> function) : Task({call.about()}), function_(std::move(function)) {}
  cudaGraphNodeType node_type() const override { return cudaGraphNodeTypeHost; }
  Progress advance(Run& run) const override;

  const cudaHostNodeParams parameters = {};

 private:
  std::function<void()> function_;
};

}  // namespace warpgrind::runtime
