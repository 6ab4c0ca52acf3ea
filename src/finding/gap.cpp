#include "finding/gap.h"

#include <algorithm>
#include <array>

namespace warpgrind {
namespace {

using enum GapReason;
using enum GapFacts::Sort;

// No option leaves this kind out.
constexpr Kind any_kind = Kind::unsupported;

constexpr auto facts = std::to_array<GapFacts>({
    {interrupted, "interrupted", ending, any_kind, "a signal stopped the run before the program had ended"},
    {killed, "killed", ending, any_kind, "the program crashed, aborted or was killed"},
    {launch_ended, "launch-ended", ending, any_kind,
     "a deadlock, a failed assertion, a trap or an endless recursion ended a launch before all its threads had run"},
    {launch_cut_short, "launch-cut-short", ending, any_kind,
     "a launch went on and on after its faults, so it was stopped"},
    {unawaited_launches, "unawaited-launches", ending, any_kind,
     "a process was killed or replaced before the GPU had told what came of its last launches"},

    {swap_seed, "swap-seed", exemption, Kind::data_race,
     "a plain read only starts or skips an `atomicCAS` loop on the same address, so it counts as atomic"},
    {last_ticket, "last-ticket", exemption, Kind::data_race,
     "a thread tested or awaited a word atomically, and then read or reset that word with a plain access"},
    {widened_atomic, "widened-atomic", exemption, Kind::data_race,
     "an atomic on an address that was rounded down to a word counts as one on the byte that was meant"},
    {tile_padding, "tile-padding", exemption, Kind::uninitialized_value,
     "Thrust or CUB branches on the unset end of one of its own tiles, and discards the outcome"},
    {selection_in_place, "selection-in-place", exemption, Kind::data_race,
     "in a selection of Thrust or CUB, such as `unique`, a block overwrites what earlier blocks have read"},
    {library_flags, "library-flags", exemption, Kind::data_race,
     "Thrust, CUB or libcu++ uses `volatile` accesses to global memory in place of atomic ones"},
    {group_scratch, "group-scratch", exemption, Kind::data_race,
     "cooperative groups or Triton let threads store at once into shared memory that the program cannot name"},
    {replicated_scalar, "replicated-scalar", exemption, Kind::data_race,
     "Triton has every thread of a program load a scalar that one of them stores, and only stores of scalars take the "
     "value"},
    {flag_between_streams, "flag-between-streams", exemption, Kind::stream_race,
     "a kernel read a flag that other work had set, so all of that work counts as finished"},
    {flag_to_host, "flag-to-host", exemption, Kind::stream_race,
     "the host and a kernel exchanged a flag, so their other accesses count as ordered"},
    {results_of_faulty_launch, "results-of-faulty-launch", exemption, Kind::unwritten_result,
     "a fault kept a launch from writing a buffer, so the unwritten bytes of that buffer are no further finding"},
    {crash_after_overrun, "crash-after-overrun", exemption, Kind::host_memory_error,
     "host code crashed, or the allocator complained, where an earlier overrun may have done the damage"},

    {explained_by_hidden_race, "explained-by-hidden-race", limit, Kind::uninitialized_value,
     "a value was unset only because of a race, and races were left out of this run"},
    {too_many_unordered, "too-many-unordered", limit, Kind::data_race,
     "so many threads touched the same bytes that not all of their accesses could be compared with a later one"},
    {merged_stream_uses, "merged-stream-uses", limit, Kind::stream_race,
     "hundreds of unfinished uses of one buffer were merged, and later work waited for only some of them"},
    {unseen_thread_order, "unseen-thread-order", limit, Kind::stream_race,
     "a host thread came from a library or runs OpenMP tasks, so it counts as ordered with all other threads"},
    {origins_exhausted, "origins-exhausted", limit, Kind::uninitialized_value,
     "unset values came from more than 65,000 places, so later findings do not tell where theirs came from"},
    {freed_memory_forgotten, "freed-memory-forgotten", limit, Kind::use_after_free,
     "the addresses of pinned or managed memory that was freed long ago were given out again"},
    {unfinished_at_exit, "unfinished-at-exit", limit, any_kind,
     "the program exited while work was still running, which was checked only so far"},
    {assumed_alignment, "assumed-alignment", limit, Kind::misaligned_access,
     "an access needs more alignment than its shared variable is declared with, which a GPU may or may not give it"},
    {stack_frame_size, "stack-frame-size", limit, Kind::stack_overflow,
     "PTX does not tell the size of a frame, so a GPU may run out of stack in a recursion that fits here"},
    {register_count, "register-count", limit, Kind::invalid_launch,
     "a large kernel was launched with large blocks, and the number of registers that it needs is unknown"},
    {accumulator_in_memory, "accumulator-in-memory", limit, Kind::data_race,
     "a `wgmma` result went through a pointer into a local variable before its wait, so an early read there is not "
     "seen"},
    {pending_launches, "pending-launches", limit, Kind::invalid_launch,
     "a grid launched more children than the limit on pending launches, so on a GPU some fail unless others end in "
     "time"},
    {unchecked_on_gpu, "unchecked-on-gpu", limit, Kind::out_of_bounds,
     "on a GPU, the bounds of textures, surfaces, tensor copies, `wgmma` and some shared arrays are checked only in "
     "the sample"},

    {unsampled_blocks, "unsampled-blocks", limit, Kind::data_race,
     "these blocks ran only on the GPU, which checks their bounds, but not their races, barriers or unset values"},
    {operator_on_host, "operator-on-host", limit, any_kind,
     "a framework's own operator holds no PTX, so it ran on the host, and only the memory that it used was checked"},
    {machine_code, "machine-code", limit, any_kind,
     "a framework's own kernel holds no PTX, so it ran on the GPU as it is, with no check of its accesses"},

    {assumed_occupancy, "assumed-occupancy", assumption, any_kind,
     "the program asked how many blocks fit, and the answer takes each thread to need 32 registers"},
    {carried_on_after_fault, "carried-on-after-fault", assumption, any_kind,
     "a kernel faulted and later calls succeeded, where on a GPU they fail; `--sticky-errors` checks that path"},
});

static_assert(std::ranges::all_of(facts,
                                  [](const GapFacts& row) { return &row == &facts[static_cast<size_t>(row.reason)]; }));

}  // namespace

std::span<const GapFacts> all_gaps() { return facts; }

const GapFacts& facts_of(GapReason reason) { return facts[static_cast<size_t>(reason)]; }

const GapFacts* gap_named(std::string_view name) {
  const auto* row = std::ranges::find(facts, name, &GapFacts::name);
  return row != facts.end() ? row : nullptr;
}

}  // namespace warpgrind
