// What a device can see going wrong by itself, as values. The checks put them into words.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "memory/allocation.h"
#include "memory/origin.h"
#include "model/lanes.h"
#include "model/warp_access.h"

namespace warpgrind {

// Threads of one block at one place.
struct Threads {
  const Site* site = nullptr;
  uint64_t block = 0;
  uint32_t first = 0;  // The lowest thread's index in its block.
  uint64_t count = 1;
};

struct TensorMap;

struct BadAccess {
  enum class Problem : uint8_t {
    out_of_bounds,
    misaligned,
    freed,
    host_memory,
    wild,
    left_its_kernel,  // It points to shared or local memory that this launch does not have.
    not_its_own,      // It points to another thread's local memory, or another block's shared memory.
    no_such_block,    // It points to the shared memory of a rank that the cluster does not have.
    read_only,
    wrong_space,
  };

  Problem problem = Problem::wild;
  const AccessSite* access = nullptr;
  Address address = 0;                   // Of the first thread.
  const MemoryObject* object = nullptr;  // Null for host memory and wild addresses. Valid during the event.
  const Allocation* allocation = nullptr;
  bool heap_ran_out = false;  // `malloc` has given null in this launch.
  const TensorMap* through = nullptr;
};

// An index of `a[i][j]`, other than the first, that is outside its dimension. The access itself goes ahead.
struct BadInnerIndex {
  int64_t index = 0;
  uint64_t extent = 0;
  uint32_t dimension = 0;                // From 0; only with an object.
  const MemoryObject* object = nullptr;  // Null where the array is reached through a pointer.
  bool follows_varying_index = false;
};

struct UndefinedUse {
  enum class Use : uint8_t { branch, address, output, argument };

  Use use = Use::branch;
  OriginId origin = poison;
};

struct ReadOfCopyInFlight {
  const Site* copy = nullptr;
  const MemoryObject* object = nullptr;
};

struct BarrierDivergence {
  enum class Problem : uint8_t { different_barriers, different_turns, passed_by };

  Problem problem = Problem::different_barriers;
  std::vector<Threads> others;  // Those that wait elsewhere, or that went on to access memory.
};

// The address or the stride of a tensor-core load or store.
struct MisalignedMatrix {
  bool is_stride = false;
  uint64_t bytes = 0;  // The stride, or the address's offset in its object.
  uint32_t alignment = 0;
  const MemoryObject* object = nullptr;
};

// What a bulk copy, a `wgmma` or a cluster's instruction is given.
struct BadOperand {
  enum class Problem : uint8_t {
    misaligned,
    odd_size,
    no_such_block,
    not_shared,
    not_a_tensor_map,
    misplaced_tensor_map,
    other_rank,
    misaligned_coordinate,
    negative_coordinate,
    part_of_warpgroup,
  };

  Problem problem = Problem::misaligned;
  int64_t given = 0;
  uint64_t needed = 0;
  const MemoryObject* object = nullptr;
};

struct EarlyAccumulatorRead {
  const Site* product = nullptr;
};

struct BadWarpMask {
  enum class Problem : uint8_t { leaves_out_caller, lane_never_arrives, needs_whole_warp };

  Problem problem = Problem::leaves_out_caller;
  LaneMask mask = 0;
  LaneMask culprits = 0;            // The callers left out, or the lanes that stay away.
  const Site* elsewhere = nullptr;  // Where the first of those that stay away waits.
};

struct Deadlock {
  // The phase that it is in.
  struct Mbarrier {
    uint32_t expected_arrivals = 0;
    uint32_t missing_arrivals = 0;
    uint64_t expected_bytes = 0;
    uint64_t arrived_bytes = 0;
    uint64_t completed_phases = 0;
    bool parity = false;
    const Site* expected_at = nullptr;
  };

  struct Waiters {
    enum class Reason : uint8_t {
      byte_count,
      mbarrier,
      spinning,
      cluster_barrier,
      warpgroup,
      block_barrier,
      warp_barrier
    };

    Reason reason = Reason::spinning;
    Threads threads;  // The count covers all blocks.
    Mbarrier mbarrier;
  };

  std::vector<Waiters> waiters;
  uint64_t blocks_not_started = 0;
};

struct BadPrintf {
  std::string problem;
  std::string help;
  std::vector<std::pair<std::string, std::string>> rewrites;  // Conversions of the format, and what each should be.
};

struct FailedAssertion {
  std::string condition;  // Empty for a trap.
};

struct StackOverflow {
  uint32_t depth = 0;            // Of a recursion.
  uint64_t allocated_bytes = 0;  // Otherwise, what `alloca` asks for.
};

struct BadHeapFree {
  Address address = 0;
  const Allocation* allocation = nullptr;
};

// A call through a pointer that holds no device function.
struct BadCall {
  Address callee = 0;
};

// The time limit passed while these threads were running.
struct TimedOut {};

struct BadTextureUse {
  enum class Problem : uint8_t { unknown_handle, destroyed, outside_surface };

  Problem problem = Problem::unknown_handle;
  bool surface = false;
  uint64_t handle = 0;
  // For an access outside a surface: the column in bytes, the row, and the slice or layer.
  std::array<int64_t, 3> coordinates{};
  std::array<int64_t, 3> extent{};
  uint32_t width = 0;
};

// A real GPU ended the launch for a fault that no check of ours caught first.
struct StoppedByGpu {
  enum class Cause : uint8_t { bad_address, misaligned, stack, trap, other };

  std::string reason;
  Cause cause = Cause::other;
};

struct TooManyLaunches {
  bool are_tails = false;  // Otherwise they are nested.
};

struct NotModelled {
  std::string what;
};

struct Fault {
  Threads threads;
  std::variant<BadAccess, UndefinedUse, ReadOfCopyInFlight, BarrierDivergence, BadWarpMask, Deadlock, BadPrintf,
               FailedAssertion, StackOverflow, BadHeapFree, BadCall, TimedOut, BadTextureUse, MisalignedMatrix,
               StoppedByGpu, BadInnerIndex, BadOperand, EarlyAccumulatorRead, TooManyLaunches, NotModelled>
      what;
};

}  // namespace warpgrind
