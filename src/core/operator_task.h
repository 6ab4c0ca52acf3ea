#pragma once

#include <vector>

#include "core/task.h"

namespace warpgrind::core {

// An operator of a framework that has been carried out on the host. In its stream it counts as using these bytes.
class OperatorTask final : public Task {
 public:
  OperatorTask(Call& call, std::vector<MemoryUse> uses) : Task(call), uses_(std::move(uses)) {}

  Progress advance(ActiveTask& run) const override {
    run.uses = uses_;
    return Progress::finished;
  }

 private:
  std::vector<MemoryUse> uses_;
};

}  // namespace warpgrind::core
