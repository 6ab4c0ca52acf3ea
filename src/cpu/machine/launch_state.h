#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "cpu/base/options.h"
#include "cpu/machine/footprints.h"
#include "cpu/machine/heap.h"
#include "cpu/machine/private_pointers.h"
#include "cpu/machine/texture_table.h"
#include "cpu/program/program.h"
#include "cpu/program/special_registers.h"
#include "memory/address_space.h"
#include "model/events.h"
#include "model/sample.h"

namespace warpgrind::cpu {

// The members of a family share the watcher of the first.
using AnyWatcher = std::variant<KernelWatcher*, LaunchWatcher*>;

// What all blocks of a launch share. Safe to use from any worker.
class LaunchState {
 public:
  LaunchState(Launch launch, const Program& program, const Options& options, AnyWatcher watcher,
              TextureTable& textures);

  const Launch launch;
  const Program& program;
  const Options& options;
  TextureTable& textures;
  AddressSpace& memory = AddressSpace::instance();
  Heap heap{launch, program.polls};
  PrivatePointers private_pointers;
  SharedBitmaps bitmaps;

  // As `AddressSpace::find`, but gives what this launch works on.
  Allocation* find(Address address) const;
  // For a sample: counts work, or turns of a loop that waits, against its bounds.
  void charge(int64_t turns, int64_t ops, int64_t polls = 0);

  LaunchWatcher& watcher() const { return *watcher_; }
  void report(Fault fault);
  void note_skipped_access() { illegal_address_.store(true, std::memory_order_relaxed); }
  // A fault has cost the launch a store to this buffer, or if null, perhaps to any.
  void note_missed_store(Allocation* buffer);
  void on_block_finished(uint64_t heap_credit);
  // The first reason stands.
  void end(LaunchResult::Ending reason);
  bool has_ended() const { return ending_.load(std::memory_order_relaxed) != LaunchResult::Ending::completed; }

  // For a time limit: safe in a signal handler. The first warp to notice reports where it is.
  void request_position() { position_wanted_.store(true, std::memory_order_relaxed); }
  bool is_position_wanted() const { return position_wanted_.load(std::memory_order_relaxed); }
  bool take_position_request() { return is_position_wanted() && position_wanted_.exchange(false); }

  bool has_faults() const { return has_faults_.load(std::memory_order_relaxed); }
  // Whether accesses that provably cannot race may be kept from the observers.
  bool takes_shortcuts() const {
    return options.optimize && options.fast_access && !needs_every_access_ && launch.inquiry == nullptr &&
           launch.sample == nullptr;
  }

  // Whether some observer needs to hear of this access to global memory.
  bool is_observed(const Allocation& allocation, const AccessSite& access) const;
  // Whether nothing in the launch can tell when its additions to this allocation arrive.
  bool only_sums_into(const Allocation& allocation) const;
  // Held across the event and the effect of a strong access, where the kernel orders memory.
  std::unique_lock<std::mutex> lock_for(const AccessSite& access);
  Allocation& parameters() { return parameters_; }
  // Zero unless the launch is cooperative.
  Address grid_workspace() const { return grid_workspace_ ? grid_workspace_->base : 0; }

  Position position(uint64_t block = 0, uint32_t warp = 0) const { return {launch, grid_workspace(), block, warp}; }

  void print(uint64_t block, std::string text, const Site* site);
  void print_assertion(const std::string& text);

  // Everything but the footprints. Ends the watching.
  LaunchResult finish();

 private:
  struct Printed {
    uint64_t block;
    std::string text;
  };

  void make_grid_workspace();

  AddressSpace::Pin pin_{memory};
  std::unique_ptr<LaunchWatcher> own_watcher_;
  LaunchWatcher* watcher_;
  // What one member of a family only reads, another may write.
  const bool needs_every_access_ = watcher_->observers.needs_every_access() || launch.family != nullptr;
  std::atomic<LaunchResult::Ending> ending_ = LaunchResult::Ending::completed;
  std::atomic<bool> position_wanted_ = false;
  Reach reach_{program.pointer_sources, launch.arguments};
  std::vector<const Allocation*> divided_;  // Each of their bytes is touched by one thread at most.
  Allocation parameters_;
  std::shared_ptr<Allocation> grid_workspace_;

  alignas(64) std::mutex strong_access_mutex_;
  std::atomic<uint64_t> faults_ = 0;  // Weighted, since a block last finished.
  std::atomic<uint64_t> shown_faults_ = 0;
  std::atomic<bool> has_faults_ = false;
  std::atomic<bool> may_have_missed_others_ = false;
  std::atomic<bool> illegal_address_ = false;
  std::atomic<bool> misaligned_address_ = false;
  std::mutex output_mutex_;
  std::deque<Printed> printed_;
  uint64_t printed_bytes_ = 0;
  LaunchResult result_;
};

}  // namespace warpgrind::cpu
