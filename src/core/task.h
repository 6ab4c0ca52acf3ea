// Something that a stream or a graph does.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/call.h"
#include "model/device.h"
#include "model/work.h"

namespace warpgrind::core {

class Task;

// Where tasks line up: a stream, or a chain of nodes while a graph is launched.
struct Timeline {
  uint64_t id = 0;
  StreamClock clock;  // What the next task comes after.
  std::shared_ptr<const StreamFacts> facts;
  uint64_t graph_launch = 0;
  const ApiCall* graph_call = nullptr;  // That launches the graph, while its nodes are lined up.
};

// What the host gets from a kernel once it has waited for it.
struct Delivery {
  std::string output;
  const Site* printed_at = nullptr;
  std::string assertion_output;
  Error error = Error::none;
};

// One run of a task. The task fills in the members after `occurrence`.
struct ActiveTask {
  std::shared_ptr<const Task> task;
  std::shared_ptr<Occurrence> occurrence;

  std::unique_ptr<Execution> execution;
  bool has_told_where_it_waits = false;
  std::shared_ptr<bool> host_function_done;
  std::vector<MemoryUse> uses;
  Delivery delivery;
};

enum class Progress : uint8_t { finished, polling, stalled, on_host };

// What a task is as the node of a graph. Numbered as in CUDA.
// clang-format off
enum class NodeType : uint8_t { kernel, copy, fill, host, graph, empty, event_wait, event_record, allocation = 10, free };
// clang-format on

// Immutable, so that graphs can share one. On its own it does nothing.
class Task : public std::enable_shared_from_this<Task> {
 public:
  explicit Task(Call& call) : Task(call, {call.about()}) {}
  Task(Call& call, Work work)
      : context_(call.context), api_(call.api), work_(std::make_shared<const Work>(std::move(work))) {}
  virtual ~Task() = default;

  const std::shared_ptr<const Work>& work() const { return work_; }
  // For checks that can only be made once the task's turn has come.
  Call original_call() const { return {context_, api_, work_->call}; }
  virtual NodeType node_type() const { return NodeType::empty; }
  // Lines the task up.
  virtual void issue(Timeline& timeline) const;
  // As `issue`, when a graph is launched: what was checked when the task was made may no longer hold.
  virtual void reissue(Timeline& timeline) const { issue(timeline); }
  // Called, once all before it has finished, until it gives `finished`.
  virtual Progress advance(ActiveTask& /*run*/) const { return Progress::finished; }
  // Called after the checks have seen a finished run.
  virtual void conclude() const {}

 protected:
  Context& context_;

 private:
  const Api& api_;
  std::shared_ptr<const Work> work_;
};

}  // namespace warpgrind::core
