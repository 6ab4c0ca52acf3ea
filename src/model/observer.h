// Observers follow the accesses and synchronisation of a launch, and cannot change what the program computes.
// An event covers a whole warp, and each has a default that does nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "memory/allocation.h"
#include "model/warp_access.h"

namespace warpgrind {

// An access to global memory that is about to happen.
class GlobalAccess {
 public:
  GlobalAccess(const WarpAccess& access, Allocation& allocation) : access_(access), allocation_(allocation) {}

  const WarpAccess& lanes() const { return access_; }
  const MemoryObject& object() const { return allocation_; }
  const std::byte* bytes() const { return allocation_.data; }
  std::shared_ptr<ShadowMemory> shadow() const { return {allocation_.shared_from_this(), &allocation_.shadow}; }

  // For a plain store: has the device carry out these lanes' part of it now. An observer that holds a lock meanwhile
  // knows that whoever takes the lock next finds the stored values in `bytes`.
  void store_now(const LaneSpan& run) const {
    constexpr uint32_t piece = 64;
    const uint32_t width = access_.site->value_width;
    const uint64_t size = run.extent(width).size();
    if (width < 4 || run.stride != width || !has_no_gap(run.lanes) || size % piece != 0)
      return copy_stored_values(access_, run, allocation_.data);
    const std::byte* from = access_.values[0] + size_t{first_lane(run.lanes)} * width;
    for (uint64_t at = 0; at < size; at += piece) std::memcpy(allocation_.data + run.offset + at, from + at, piece);
  }

 private:
  const WarpAccess& access_;
  Allocation& allocation_;
};

struct Launch;

// The blocks that an observer is to follow. Those of one cluster run on one thread, and all begin before any runs.
struct Seat {
  const Launch& launch;
  const void* cluster = nullptr;  // The same for the observers of one cluster.
  uint32_t rank = 0;
};

// One piece of an agent's work. Pieces end in the order of their numbers.
struct Errand {
  uint64_t agent = 0;  // Any name that is unique in the block.
  uint32_t number = 0;
};

// Barriers from here on belong to the cluster, and lower ones to the block.
inline constexpr uint64_t cluster_barrier = uint64_t{1} << 32;

// Follows one resident block after another, on one thread at a time.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  // Once, before all else.
  virtual void take_seat(const Seat& /*seat*/) {}
  // `shared` lists the block's shared objects; it is the same for every block of a launch.
  virtual void begin_block(uint64_t /*block*/, std::span<const MemoryObject* const> /*shared*/) {}
  virtual void end_block() {}
  // Comes before `end_block` where the launch has ended early, so that the block did not exit by itself.
  virtual void abandon_block() {}
  // The block gives way to others, and may never end.
  virtual void on_pause() {}

  // Both come before the data moves. Where the kernel orders memory, the device lets no other strong access come
  // between a strong access's event and its effect.
  virtual void on_global_access(const GlobalAccess& /*access*/) {}
  virtual void on_shared_access(const WarpAccess& /*access*/, uint32_t /*object*/) {}

  virtual void on_remote_access(const WarpAccess& /*access*/, uint32_t /*rank*/, uint32_t /*object*/) {}

  // After `end_block`. If not, the device may leave out the shared accesses of a later block that makes the very same
  // ones between the same barriers. Not asked where the launch's observer `needs_every_access`.
  virtual bool needs_repeated_shared_accesses() const { return true; }

  // Every thread that has not exited has met at a barrier.
  virtual void on_block_barrier() {}
  virtual void on_warp_barrier(uint32_t /*warp*/, LaneMask /*lanes*/) {}
  virtual void on_fence(uint32_t /*warp*/, LaneMask /*lanes*/, Scope /*scope*/) {}
  // A barrier of some threads, named by any number. Passing it orders a thread after the arrivals of completed phases.
  virtual void on_arrive(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask /*lanes*/) {}
  virtual void on_phase_complete(uint64_t /*barrier*/) {}
  virtual void on_pass(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask /*lanes*/) {}
  // These order memory only together with a fence.
  virtual void on_relaxed_arrive(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask /*lanes*/) {}
  virtual void on_relaxed_pass(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask /*lanes*/) {}

  // The accesses between these two are an agent's, which these lanes have started.
  virtual void begin_errand(Errand /*errand*/, uint32_t /*warp*/, LaneMask /*lanes*/) {}
  virtual void end_errand() {}
  // Its end counts towards the barrier's phase.
  virtual void on_errand_arrives(Errand /*errand*/, uint64_t /*barrier*/) {}
  // The lanes have waited for the agent's errands before this one.
  virtual void on_errands_awaited(Errand /*next*/, uint32_t /*warp*/, LaneMask /*lanes*/) {}
  virtual void on_proxy_fence(uint32_t /*warp*/, LaneMask /*lanes*/) {}

  // A thread has waited for the kernel before this one.
  virtual void on_dependency_wait() {}
  virtual void on_child_launch(uint32_t /*member*/, uint32_t /*warp*/, uint32_t /*lane*/) {}
};

// Follows one launch, and outlives its block observers. Safe to call from any thread.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;
  // If no observer does, the device leaves out the accesses that cannot race: those to memory that the launch only
  // reads, only updates atomically, or divides among its threads.
  virtual bool needs_every_access() const { return true; }
  // Called for each block that the device keeps resident.
  virtual std::unique_ptr<BlockObserver> observe_blocks() = 0;
  // Hands in what it has found so far: at the end of the launch, and when a time limit passes.
  virtual void flush() {}
};

// A list of observers that acts as one. With a single member it adds nothing to the cost of an event.
class Observers final : public LaunchObserver {
 public:
  // Takes null for none.
  void add(std::unique_ptr<LaunchObserver> observer);

  bool needs_every_access() const override;
  // Null where the list is empty.
  std::unique_ptr<BlockObserver> observe_blocks() override;
  void flush() override;

 private:
  std::vector<std::unique_ptr<LaunchObserver>> members_;
};

}  // namespace warpgrind
