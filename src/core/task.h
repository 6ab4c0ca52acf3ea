// Something that a stream or a graph does.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/cudart/cuda_api.h"
#include "model/device.h"
#include "model/work.h"

namespace warpgrind::runtime {

class Task;

// Where tasks line up: a stream, or a chain of nodes while a graph is launched.
struct Lane {
  uint64_t timeline = 0;
  Clock clock;  // What the next task comes after.
  std::shared_ptr<const StreamFacts> facts;
  uint64_t graph_launch = 0;
};

// What the host gets from a kernel once it has waited for it.
struct Delivery {
  std::string output;
  const Site* printed_at = nullptr;
  std::string assertion_output;
  cudaError_t error = cudaSuccess;
};

// One run of a task. The task fills in the members after `occurrence`.
struct Run {
  std::shared_ptr<const Task> task;
  std::shared_ptr<Occurrence> occurrence;

  std::unique_ptr<Execution> execution;
  bool has_told_where_it_waits = false;
  std::shared_ptr<bool> host_function_done;
  std::vector<MemoryUse> uses;
  Delivery delivery;
};

enum class Progress : uint8_t { finished, polling, stalled, on_host };

// Immutable, so that graphs can share one. On its own it does nothing.
class Task : public std::enable_shared_from_this<Task> {
 public:
  explicit Task(Work work) : work_(std::make_shared<const Work>(std::move(work))) {}
  virtual ~Task() = default;

  const std::shared_ptr<const Work>& work() const { return work_; }
  virtual cudaGraphNodeType node_type() const { return cudaGraphNodeTypeEmpty; }
  // Lines the task up.
  virtual void issue(Lane& lane) const;
  // As `issue`, when a graph is launched: what was checked when the task was made may no longer hold.
  virtual void reissue(Lane& lane) const { issue(lane); }
  // Called, once all before it has finished, until it gives `finished`.
  virtual Progress advance(Run& /*run*/) const { return Progress::finished; }
  // Called after the checks have seen a finished run.
  virtual void conclude() const {}

 private:
  std::shared_ptr<const Work> work_;
};

}  // namespace warpgrind::runtime
