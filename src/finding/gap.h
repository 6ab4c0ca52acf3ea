// What a run did not check. Every limit that it reached and every exemption that it applied is counted as a gap.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "finding/kind.h"

namespace warpgrind {

// The public names of these reasons appear in stored reports: add freely, never rename.
enum class GapReason : uint8_t {
  interrupted,
  killed,
  launch_ended,
  launch_cut_short,
  unawaited_launches,

  swap_seed,
  last_ticket,
  widened_atomic,
  tile_padding,
  selection_in_place,
  library_flags,
  group_scratch,
  replicated_scalar,
  flag_between_streams,
  flag_to_host,
  results_of_faulty_launch,
  crash_after_overrun,

  explained_by_hidden_race,
  too_many_unordered,
  merged_stream_uses,
  unseen_thread_order,
  origins_exhausted,
  freed_memory_forgotten,
  unfinished_at_exit,
  assumed_alignment,
  stack_frame_size,
  register_count,
  accumulator_in_memory,
  pending_launches,
  unchecked_on_gpu,
  unsampled_blocks,
  operator_on_host,
  machine_code,

  assumed_occupancy,
  carried_on_after_fault,
};

struct GapFacts {
  enum class Sort : uint8_t {
    ending,      // Part of the program never ran, so the run cannot be clean.
    exemption,   // Code that is wrong on paper was let pass, because it has the shape of a working idiom.
    limit,       // Something could not be known.
    assumption,  // The program was told a guess, which hides no mistake.
  };

  GapReason reason;
  std::string_view name;
  Sort sort;
  Kind kind;  // What it can hide. The gap is left out where the user has left out that kind.
  std::string_view description;
};

std::span<const GapFacts> all_gaps();
const GapFacts& facts_of(GapReason reason);
// Null for a name that this version does not know.
const GapFacts* gap_named(std::string_view name);

}  // namespace warpgrind
