// Launches that are sent without waiting for each, since the wait costs several times what a short kernel does.
//
// They run one after another in one stream, and all other work waits for them, so the order of things stays the same.
// Only a kernel that has run well many times joins, and only if all that it can tell the host is a bad access.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "model/device.h"

namespace warpgrind::gpu {

class Gpu;
class GpuExecution;

class Batch {
 public:
  // Is told how many launches are not accounted for: as each is sent, and once their findings are written down.
  using OnCount = std::function<void(uint32_t launches)>;

  Batch(Gpu& gpu, OnCount on_count);
  ~Batch();

  // Sends the launch, and gives an execution that has finished. Null, with the launch as it was, where it cannot join.
  std::unique_ptr<Execution> take(Launch& launch);
  // Does not wait, so it knows only of the launches that have run.
  bool has_unawaited_trouble() const;
  void finish();

 private:
  bool may_join(const Launch& launch);

  Gpu& gpu_;
  OnCount on_count_;
  // Each stands for launches that a finding would describe alike.
  std::vector<std::unique_ptr<GpuExecution>> members_;
  uint32_t launches_ = 0;
  std::unordered_map<const Kernel*, uint64_t> launches_of_kernel_;
};

}  // namespace warpgrind::gpu
