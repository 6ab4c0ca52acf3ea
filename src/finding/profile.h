// What `warpgrind profile` and `--coverage` count, as plain values. docs/profile.md defines each count.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.h"

namespace warpgrind {

// Their names appear in stored reports: add freely, never rename.
// clang-format off
#define WARPGRIND_COUNTS(COUNT) \
  COUNT(warp_executions) COUNT(active_lanes) COUNT(instructions) COUNT(thread_instructions) \
  COUNT(global_load_requests) COUNT(global_load_sectors) COUNT(global_load_fewest_sectors) \
  COUNT(global_store_requests) COUNT(global_store_sectors) COUNT(global_store_fewest_sectors) \
  COUNT(shared_load_requests) COUNT(shared_load_wavefronts) COUNT(shared_load_fewest_wavefronts) \
  COUNT(shared_store_requests) COUNT(shared_store_wavefronts) COUNT(shared_store_fewest_wavefronts) \
  COUNT(local_load_requests) COUNT(local_store_requests) COUNT(global_bytes_loaded) COUNT(global_bytes_stored) \
  COUNT(atomic_requests) COUNT(atomic_lanes) COUNT(global_atomic_collisions) COUNT(shared_atomic_collisions) \
  COUNT(branches) COUNT(divergent_branches) COUNT(barriers) COUNT(float_operations) COUNT(double_operations)
// clang-format on

struct Counts {
#define WARPGRIND_MEMBER(name) uint64_t name = 0;
  WARPGRIND_COUNTS(WARPGRIND_MEMBER)
#undef WARPGRIND_MEMBER

  uint64_t sectors() const { return global_load_sectors + global_store_sectors; }
  uint64_t fewest_sectors() const { return global_load_fewest_sectors + global_store_fewest_sectors; }
  uint64_t wavefronts() const { return shared_load_wavefronts + shared_store_wavefronts; }
  uint64_t fewest_wavefronts() const { return shared_load_fewest_wavefronts + shared_store_fewest_wavefronts; }
  uint64_t local_requests() const { return local_load_requests + local_store_requests; }
  // In sectors. A wavefront and an atomic's lane count as one, and a request to local memory as four.
  uint64_t traffic() const { return sectors() + wavefronts() + atomic_lanes + (4 * local_requests()); }

  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;
};

struct NamedCount {
  std::string_view name;
  uint64_t Counts::* member;
};
#define WARPGRIND_NAMED(name) NamedCount{#name, &Counts::name},
inline constexpr std::array named_counts = {WARPGRIND_COUNTS(WARPGRIND_NAMED)};
#undef WARPGRIND_NAMED

inline constexpr uint32_t sector_bytes = 32;
inline constexpr uint32_t bank_count = 32;
inline constexpr uint32_t bank_bytes = 4;
inline constexpr uint32_t bank_row_bytes = bank_count * bank_bytes;

// One warp's request, from the most wasteful access of a line.
struct SampleRequest {
  bool is_store = false;
  uint32_t width = 0;
  std::string array;             // Empty where it is not known.
  std::vector<int64_t> offsets;  // By lane, from a multiple of 128; -1 for an inactive one. Empty for no request.
  uint64_t cost = 0;             // Its sectors or wavefronts, and the fewest that would do.
  uint64_t fewest = 0;
  uint64_t waste = 0;  // Of all requests of that access.

  bool operator==(const SampleRequest&) const = default;
};

struct LineProfile {
  std::string file;
  uint32_t line = 0;
  Counts counts;
  SampleRequest global;
  SampleRequest shared;
  std::string text;

  bool operator==(const LineProfile&) const = default;
};

struct LaunchShape {
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t shared_bytes = 0;
  uint64_t launches = 0;
  // The report fills these in.
  uint32_t blocks_per_multiprocessor = 0;
  uint32_t occupancy_percent = 0;
  std::string limiter;
  uint32_t idle_multiprocessors = 0;

  uint64_t blocks() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  uint32_t threads() const { return block[0] * block[1] * block[2]; }
  bool operator==(const LaunchShape&) const = default;
};

struct KernelProfile {
  std::string name;
  std::string symbol;
  uint64_t launches = 0;
  uint64_t warps = 0;
  Stack script_frames;     // Of its first launch, if Python made that. They lead to source in a string.
  uint32_t registers = 0;  // 0 where `ptxas` could not be asked.
  uint32_t spilled_bytes = 0;
  std::vector<LaunchShape> shapes;  // The first few.
  std::vector<LineProfile> lines;   // By file and line.

  Counts total() const;
  // Only to `shapes`.
  void add_launches(const LaunchShape& shape);
  bool operator==(const KernelProfile&) const = default;
};

struct CopyProfile {
  Stack stack;
  std::string direction;  // Such as `to the device`.
  uint64_t calls = 0;
  uint64_t bytes = 0;
  uint64_t unused_bytes = 0;  // Of copies to the device of which nothing was read.

  bool operator==(const CopyProfile&) const = default;
};

struct SpeedAdvice {
  std::string kind;
  std::string kernel;
  std::string file;
  uint32_t line = 0;
  std::string text;  // Of that line.
  std::string message;
  std::string help;
  uint64_t saved_bytes = 0;

  bool operator==(const SpeedAdvice&) const = default;
};

struct ProfileChange {
  std::string kernel;
  std::string count;
  uint64_t before = 0;
  uint64_t after = 0;

  bool operator==(const ProfileChange&) const = default;
};

struct Profile {
  uint32_t architecture = 0;
  bool has_unoptimized_code = false;
  std::vector<KernelProfile> kernels;
  std::vector<CopyProfile> copies;
  std::vector<SpeedAdvice> advice;
  std::vector<ProfileChange> changes;

  // Adds the counts of another process.
  void absorb(Profile other);
  bool operator==(const Profile&) const = default;
};

struct CoveredLine {
  std::string file;
  uint32_t line = 0;
  uint64_t threads = 0;
  std::vector<std::array<uint64_t, 2>> branches;  // The threads that jumped, and those that did not.

  void absorb(const CoveredLine& other);
  bool operator==(const CoveredLine&) const = default;
};

// All that one process has counted.
struct Measurements {
  Profile profile;
  std::vector<CoveredLine> coverage;
};

inline constexpr size_t most_launch_shapes = 8;

}  // namespace warpgrind
