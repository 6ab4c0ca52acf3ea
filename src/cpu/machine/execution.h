// Clusters start in index order on all workers. A worker keeps one cluster resident and takes on more, up to what the
// presented device holds, only while those that it has are waiting. A worker whose blocks all wait leaves the round;
// a whole round in which nothing moved means that the launch has stalled.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "cpu/machine/block.h"
#include "cpu/machine/cluster.h"
#include "cpu/machine/launch_state.h"
#include "cpu/machine/progress_line.h"
#include "cpu/machine/worker_pool.h"
#include "model/device.h"

namespace warpgrind::cpu {

class CpuExecution final : public Execution {
 public:
  CpuExecution(Launch launch, const Program& program, const Options& options, AnyWatcher watcher,
               TextureTable& textures, WorkerPool& pool);

  State advance() override;
  bool polls_host_memory() const override;
  const Site* waiting_place() const override;
  bool is_stalled_for_good() const override;
  void end_as_deadlock() override;
  void report_timeout() override { state_.request_position(); }
  LaunchResult take_result() override;

 private:
  struct alignas(64) Worker {
    Footprints footprints;
    PendingSums pending_sums;
    std::vector<std::unique_ptr<Cluster>> clusters;  // The resident ones come first.
    size_t resident = 0;
    uint64_t next_cluster = 0;  // Claimed, and not yet started, up to `end_cluster`.
    uint64_t end_cluster = 0;
    uint64_t finished_clusters = 0;
    // Of the last round:
    bool moved = false;
    bool polled = false;
    bool changed = false;
  };

  void work(Worker& worker);
  Block::Turn run_resident(Worker& worker);
  bool admit(Worker& worker);
  bool admit_more(Worker& worker);
  Deadlock waiters() const;
  bool is_finished() const;
  uint64_t finished_clusters() const;

  LaunchState state_;
  WorkerPool& pool_;
  std::span<const uint64_t> chosen_;  // Empty for all.
  uint64_t cluster_count_;
  std::vector<Worker> workers_;
  uint64_t batch_size_;
  ProgressLine progress_;
  alignas(64) std::atomic<uint64_t> unclaimed_ = 0;
  std::atomic<uint64_t> extra_resident_ = 0;  // Beyond one for each worker.
  std::atomic<uint32_t> busy_workers_ = 0;
};

}  // namespace warpgrind::cpu
