#include "cpu/machine/execution.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "cpu/base/float_mode.h"

namespace warpgrind::cpu {
namespace {

// Turns that a worker gives its blocks, with none finishing, before it takes on more or leaves the round.
constexpr uint32_t patient_turns = 64;
constexpr std::chrono::milliseconds polling_interval{20};

// Neighbouring blocks touch neighbouring memory, so a worker claims several. Blocks that wait for their
// predecessors would then run one worker at a time.
uint64_t batch_size_for(const Program& program, uint64_t blocks, size_t workers) {
  constexpr uint64_t batches_per_worker = 32;
  constexpr uint64_t largest_batch = 256;
  return program.polls ? 1 : std::clamp<uint64_t>(blocks / (workers * batches_per_worker), 1, largest_batch);
}

std::span<const uint64_t> chosen_clusters(const Launch& launch) {
  return launch.sample != nullptr ? launch.sample->clusters : std::span<const uint64_t>();
}

}  // namespace

CpuExecution::CpuExecution(Launch launch, const Program& program, const Options& options, AnyWatcher watcher,
                           TextureTable& textures, WorkerPool& pool)
    : state_(std::move(launch), program, options, watcher, textures),
      pool_(pool),
      chosen_(chosen_clusters(state_.launch)),
      cluster_count_(chosen_.empty() ? state_.launch.clusters().count() : chosen_.size()),
      workers_(std::min<uint64_t>(pool.size(), cluster_count_)),
      batch_size_(batch_size_for(program, cluster_count_, workers_.size())),
      progress_(state_.launch, options.show_progress) {}

bool CpuExecution::admit(Worker& worker) {
  if (worker.next_cluster == worker.end_cluster) {
    if (unclaimed_.load(std::memory_order_relaxed) >= cluster_count_) return false;
    worker.next_cluster = std::min(cluster_count_, unclaimed_.fetch_add(batch_size_));
    worker.end_cluster = std::min(cluster_count_, worker.next_cluster + batch_size_);
    if (worker.next_cluster == worker.end_cluster) return false;
    if (&worker == workers_.data()) progress_.show(worker.next_cluster * state_.launch.cluster.count());
  }
  if (worker.resident == worker.clusters.size())
    worker.clusters.push_back(std::make_unique<Cluster>(state_, worker.footprints, worker.pending_sums));
  const uint64_t number = worker.next_cluster++;
  worker.clusters[worker.resident++]->start(chosen_.empty() ? number : chosen_[number]);
  return true;
}

// Growing by half keeps the cost of a grid-wide barrier linear in the number of blocks.
bool CpuExecution::admit_more(Worker& worker) {
  const size_t before = worker.resident;
  while (worker.resident <= before + before / 2) {
    if (extra_resident_.fetch_add(1) + 1 >= state_.launch.resident_blocks / state_.launch.cluster.count() ||
        !admit(worker)) {
      extra_resident_.fetch_sub(1);
      break;
    }
  }
  return worker.resident != before;
}

// `finished` and `changed` hold if they do for any block; `polled` and `stalled` if one of the two does for all.
Block::Turn CpuExecution::run_resident(Worker& worker) {
  Block::Turn all{.polled = true, .stalled = true};
  size_t kept = 0;
  for (size_t i = 0; i < worker.resident; ++i) {
    const Block::Turn turn = worker.clusters[i]->run();
    all.finished |= turn.finished;
    all.changed |= turn.changed;
    all.polled &= turn.polled || turn.stalled;
    all.stalled &= turn.stalled;
    worker.polled |= turn.polled;
    if (!turn.finished) std::swap(worker.clusters[kept++], worker.clusters[i]);
  }
  if (const size_t freed = worker.resident - std::max<size_t>(kept, 1)) extra_resident_.fetch_sub(freed);
  worker.finished_clusters += worker.resident - kept;
  worker.resident = kept;
  worker.moved |= !all.stalled;
  worker.changed |= all.changed;
  return all;
}

void CpuExecution::work(Worker& worker) {
  const DefaultFloatMode float_mode;
  worker.moved = worker.polled = worker.changed = false;
  bool busy = false;
  const auto set_busy = [&](bool now) {
    if (std::exchange(busy, now) != now) now ? ++busy_workers_ : --busy_workers_;
  };
  for (uint32_t turns = 0; !state_.has_ended() && (worker.resident != 0 || admit(worker));) {
    if (turns == 0) set_busy(true);
    const Block::Turn turn = run_resident(worker);
    turns = turn.finished ? 0 : turns + 1;
    const bool waiting = turn.polled && !turn.changed;
    set_busy(!waiting);
    if (turns < patient_turns && (!waiting || busy_workers_ != 0)) {
      if (waiting) std::this_thread::yield();
    } else if (admit_more(worker)) {
      turns = 0;
    } else if (turn.stalled || turns >= patient_turns) {
      break;
    }
  }
  worker.pending_sums.hand_in();
  if (worker.resident == 0) worker.footprints.flush();
  set_busy(false);
}

uint64_t CpuExecution::finished_clusters() const {
  uint64_t count = 0;
  for (const Worker& worker : workers_) count += worker.finished_clusters;
  return count;
}

bool CpuExecution::is_finished() const { return state_.has_ended() || finished_clusters() == cluster_count_; }

Execution::State CpuExecution::advance() {
  auto last_finish = std::chrono::steady_clock::now();
  // Another launch may be waiting for what this call changed, so only a call that changes nothing proves a stall.
  bool changed = false;
  while (!is_finished()) {
    const uint64_t finished_before = finished_clusters();
    pool_.run(workers_.size(), [&](uint32_t number) {
      try {
        work(workers_[number]);
      } catch (...) {
        state_.end(LaunchResult::Ending::unsupported);
        throw;
      }
    });
    if (is_finished()) break;
    changed |= std::ranges::any_of(workers_, &Worker::changed);
    if (std::ranges::none_of(workers_, &Worker::moved)) return changed ? State::polling : State::stalled;
    progress_.show(finished_clusters() * state_.launch.cluster.count());
    const auto now = std::chrono::steady_clock::now();
    if (finished_clusters() != finished_before) last_finish = now;
    if (now - last_finish > polling_interval && std::ranges::any_of(workers_, &Worker::polled)) return State::polling;
  }
  return State::finished;
}

bool CpuExecution::polls_host_memory() const {
  return std::ranges::any_of(workers_, [](const Worker& worker) { return worker.footprints.has_polled_host_memory(); });
}

const Site* CpuExecution::waiting_place() const {
  const Deadlock all = waiters();
  return all.waiters.empty() ? nullptr : all.waiters.front().threads.site;
}

bool CpuExecution::is_stalled_for_good() const {
  using Reason = Deadlock::Waiters::Reason;
  // A loop that tests an mbarrier may be looking at other memory too.
  const bool reads_flags =
      std::ranges::any_of(workers_, [](const Worker& worker) { return worker.footprints.has_strong_reads(); });
  return std::ranges::none_of(waiters().waiters, [&](const Deadlock::Waiters& each) {
    return each.reason == Reason::spinning || (reads_flags && each.reason < Reason::spinning);
  });
}

Deadlock CpuExecution::waiters() const {
  std::vector<const Block*> resident;
  for (const Worker& worker : workers_) {
    for (size_t i = 0; i < worker.resident; ++i) {
      for (const auto& block : worker.clusters[i]->blocks()) resident.push_back(block.get());
    }
  }
  std::ranges::sort(resident, {}, &Block::index);
  Deadlock deadlock{.blocks_not_started =
                        ((cluster_count_ - finished_clusters()) * state_.launch.cluster.count()) - resident.size()};
  if (cluster_count_ != state_.launch.clusters().count()) deadlock.blocks_not_started = 0;
  for (const Block* block : resident) block->add_waiters(deadlock);
  std::ranges::stable_sort(deadlock.waiters, {}, &Deadlock::Waiters::reason);
  return deadlock;
}

void CpuExecution::end_as_deadlock() {
  const Deadlock deadlock = waiters();
  if (!deadlock.waiters.empty()) state_.report({deadlock.waiters.front().threads, deadlock});
  state_.end(LaunchResult::Ending::deadlock);
}

LaunchResult CpuExecution::take_result() {
  progress_.clear();
  Counters counters(state_.program.tallies.size());
  for (Worker& worker : workers_) {
    for (const auto& cluster : worker.clusters) {
      for (const auto& block : cluster->blocks()) {
        block->retire();
        counters.add(block->counters());
      }
    }
    worker.footprints.flush();
    if (&worker != workers_.data()) workers_.front().footprints.absorb(worker.footprints);
  }
  if (profile::Collector* collector = state_.options.collector)
    collector->on_launch(state_.launch, state_.program.tallies, counters.counts());
  LaunchResult result = state_.finish();
  result.footprints = workers_.front().footprints.take(state_.bitmaps);
  std::erase_if(result.footprints,
                [&](const Footprint& footprint) { return footprint.allocation->base == state_.grid_workspace(); });
  for (const Footprint& footprint : result.footprints) {
    if (!footprint.allocation->freed) footprint.allocation->definedness.extend_prefix();
  }
  return result;
}

}  // namespace warpgrind::cpu
