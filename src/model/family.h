// A grid that the host has launched, and all that descend from it by dynamic parallelism.
//
// Model. A grid is complete once its own threads have ended and all that they launched is complete. A child may start
// as soon as it is launched, and is after the complete work before it in its stream. A tail launch waits for its
// parent's threads, all the parent's other children, and its earlier tail launches. Device code cannot wait for a
// child, so here children run after their parent, or once it polls.
//
// Source. CUDA Programming Guide, "CUDA Dynamic Parallelism".
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "model/device.h"
#include "model/events.h"

namespace warpgrind {

// Safe to use from any thread.
class Family {
 public:
  // Nothing changes one once it has been added.
  struct Member {
    Launch launch;
    uint32_t parent = 0;
    uint32_t depth = 0;
    Threads launcher;  // Numbered within the parent.
    bool is_tail = false;
    std::vector<uint32_t> after;  // Siblings that are complete before it starts.
  };
  struct Configuration {
    std::shared_ptr<const Kernel> kernel;
    Dim3 grid;
    Dim3 block;
    uint32_t dynamic_shared_bytes = 0;
    std::vector<std::byte> arguments;
  };

  explicit Family(Launch root);
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;

  // What a thread of `parent` asks of the device runtime. The first gives 0 where the launch is refused.
  uint32_t launch(const Launch& parent, const Threads& launcher, uint64_t stream, Configuration configuration,
                  LaunchWatcher& watcher);
  void record_event(const Launch& parent, const Threads& caller, uint64_t event, uint64_t stream);
  void wait_for_event(const Launch& parent, const Threads& caller, uint64_t stream, uint64_t event);

  uint32_t size() const;
  const Member& member(uint32_t number) const;
  // Those that have been launched so far.
  std::vector<uint32_t> children_of(uint32_t number) const;
  // The one with this block, as faults and observers number them.
  const Launch& owner_of(uint64_t block) const;

 private:
  struct Children {
    std::vector<uint32_t> all;
    uint64_t tails = 0;
  };

  std::vector<uint32_t>& last_work_in(const Launch& parent, const Threads& caller, uint64_t stream);

  mutable std::mutex mutex_;
  std::deque<Member> members_;
  std::deque<Children> children_;
  std::map<std::array<uint64_t, 3>, std::vector<uint32_t>> streams_;
  std::map<uint64_t, std::vector<uint32_t>> events_;
};

// Runs a whole family as one launch. `start` is given each member in its turn.
using StartMember = std::function<std::unique_ptr<Execution>(const Launch&, LaunchWatcher&)>;
std::unique_ptr<Execution> run_family(Launch root, const KernelFacts& facts, KernelWatcher& watcher, StartMember start);

}  // namespace warpgrind
