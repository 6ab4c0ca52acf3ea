// barrier-divergence, warp-mask, deadlock, and a copy that was not waited for.
#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"

namespace warpgrind::checks {
namespace {

// `thread (0,0,0) waits`, `thread (0,0,0) and 31 others wait`
Text group_text(const Launch& launch, const Threads& threads, std::string_view verb) {
  if (threads.count == 1) return compose("{} {}s", thread_text(launch, threads), verb);
  return compose("{} and {} {}", thread_text(launch, threads), counted(threads.count - 1, "other"), verb);
}

Text waiters_text(const Launch& launch, const Deadlock::Waiters& waiters) {
  using enum Deadlock::Waiters::Reason;
  if (waiters.reason == spinning)
    return group_text(launch, waiters.threads, "spin") + " here, and nothing can still end the loop";
  const Text who = group_text(launch, waiters.threads, "wait");
  const Deadlock::Mbarrier& state = waiters.mbarrier;
  switch (waiters.reason) {
    case byte_count:
      return compose("{} here for {}, and {} came", who, counted(state.expected_bytes, "byte"), state.arrived_bytes);
    case mbarrier:
      return compose("{} here for the phase of parity {}, which has {} of its {}", who, state.parity ? 1 : 0,
                     state.expected_arrivals - std::min(state.expected_arrivals, state.missing_arrivals),
                     counted(state.expected_arrivals, "arrival"));
    case cluster_barrier: return who + " here for the rest of the cluster";
    case warpgroup: return who + " here for the rest of the warpgroup";
    default: return who + (waiters.reason == block_barrier ? " at this barrier" : " here for other lanes");
  }
}

void explain_mbarrier(const Deadlock::Waiters& waiters, Finding& finding) {
  const Deadlock::Mbarrier& state = waiters.mbarrier;
  if (waiters.reason == Deadlock::Waiters::Reason::mbarrier) {
    finding.notes.push_back(compose("this mbarrier has completed {}", counted(state.completed_phases, "phase")));
    finding.help =
        "check the count that the mbarrier is initialised with, and the parity: the first wait takes 0, and each phase "
        "flips it";
    return;
  }
  if (state.expected_at != nullptr)
    finding.related.push_back({"the bytes are announced here", stack_of(state.expected_at)});
  finding.help =
      "`expect_tx` must give exactly the bytes of all copies that signal this mbarrier in one phase; with a tensor map "
      "that is the whole box";
}

}  // namespace

Finding explain(const BarrierDivergence& fault, const Threads& threads, const Launch& launch) {
  Finding finding{.kind = Kind::barrier_divergence,
                  .message = "threads of one block wait at different `__syncthreads()` calls",
                  .label = group_text(launch, threads, "wait") + " here",
                  .stack = stack_of(threads.site),
                  .help =
                      "every thread must reach the same call: move it out of the branch, and give a loop around it the "
                      "same number of turns in all threads"};
  const bool passed_by = fault.problem == BarrierDivergence::Problem::passed_by;
  if (passed_by) finding.message = "some threads of a block pass by a `__syncthreads()` at which the others wait";
  if (fault.problem == BarrierDivergence::Problem::different_turns) {
    finding.message = "threads of one block reach a `__syncthreads()` in different turns of its loop";
    finding.help = "move the call out of the branch, so that every thread reaches it in the same turns";
  }
  for (const Threads& other : fault.others) {
    const Text text = passed_by ? group_text(launch, other, "skip") + " it on the way to this access"
                                : group_text(launch, other, "wait") + " here";
    finding.related.push_back({text, stack_of(other.site)});
  }
  return finding;
}

Finding explain(const BadWarpMask& fault, const Threads& threads, const Launch& launch) {
  Finding finding{.kind = Kind::warp_mask, .stack = stack_of(threads.site)};
  if (fault.problem == BadWarpMask::Problem::leaves_out_caller) {
    finding.message = "the mask of a warp-level call leaves out threads that make the call";
    finding.label = compose("{} is not in the mask {:#010x}", thread_text(launch, threads), fault.mask);
    finding.notes.push_back(compose("the mask leaves out the calling {}", lanes_text(fault.culprits)));
    finding.help =
        "the mask must name every lane that takes part; for a whole warp it is `0xffffffff`, with eight `f`s";
    return finding;
  }
  if (fault.problem == BadWarpMask::Problem::needs_whole_warp) {
    finding.message = "a tensor-core operation is done by only a part of a warp";
    finding.label = compose("{} here without {}", group_text(launch, threads, "arrive"), lanes_text(fault.culprits));
    finding.help = "each of the 32 lanes holds a part of the matrix: launch whole warps, and let no lane return early";
    return finding;
  }
  finding.message = "the mask of a warp-level call names threads that never make the call";
  finding.label = compose("{} here for {}, named in the mask {:#010x}", group_text(launch, threads, "wait"),
                          lanes_text(fault.culprits), fault.mask);
  if (fault.elsewhere != nullptr) {
    finding.related.push_back(
        {compose("lane {} waits here instead", first_lane(fault.culprits)), stack_of(fault.elsewhere)});
  }
  finding.help =
      "move the call out of the branch, or take its mask from `__ballot_sync(0xffffffff, condition)` before the branch";
  return finding;
}

Finding explain(const Deadlock& fault, const Threads& threads, const Launch& launch) {
  constexpr size_t max_places = 8;
  const bool spins = fault.waiters.front().reason == Deadlock::Waiters::Reason::spinning;
  Finding finding{
      .kind = Kind::deadlock,
      .message = compose("no thread of `{}` can go on", kernel_name(launch)),
      .label = waiters_text(launch, fault.waiters.front()),
      .stack = stack_of(threads.site),
      .help = spins
                  ? "check that whatever the loop waits for is done on every path, and is reset before it is used again"
                  : "check that each barrier gets as many threads as it expects"};
  if (fault.waiters.front().reason <= Deadlock::Waiters::Reason::mbarrier)
    explain_mbarrier(fault.waiters.front(), finding);
  for (size_t i = 1; i < std::min(max_places, fault.waiters.size()); ++i) {
    finding.related.push_back({waiters_text(launch, fault.waiters[i]), stack_of(fault.waiters[i].threads.site)});
  }
  if (fault.blocks_not_started != 0 && fault.waiters.front().reason > Deadlock::Waiters::Reason::mbarrier) {
    finding.notes.push_back(compose("{} cannot start, since the device holds only {} at once",
                                    counted(fault.blocks_not_started, "block"), launch.resident_blocks));
    finding.help =
        "a block may wait only for blocks that are running: split the kernel in two, or use a cooperative launch";
  }
  return finding;
}

Finding explain(const ReadOfCopyInFlight& fault, const Threads& threads, const Launch& launch) {
  Finding finding{
      .kind = Kind::data_race, .label = thread_text(launch, threads) + " reads here", .stack = stack_of(threads.site)};
  finding.related.push_back({"the copy starts here", stack_of(fault.copy), Role::other_access});
  finding.message = phrase_for(*fault.object, finding) + " is read while an asynchronous copy may still be writing it";
  finding.help =
      "wait for the copy first; if another thread started it, that thread must wait and then meet this one at a "
      "barrier";
  return finding;
}

}  // namespace warpgrind::checks
