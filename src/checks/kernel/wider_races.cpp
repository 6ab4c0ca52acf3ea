// data-race in words, where one side is an agent, the life of a block, or another grid of the family.
#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"
#include "model/family.h"

namespace warpgrind::checks {
namespace {

using race::Race;
using Doer = AccessSite::Doer;

const Launch& launch_of(uint64_t block, const Launch& root) {
  return root.family != nullptr ? root.family->owner_of(block)
                                : root;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

Text block_text(uint64_t block, const Launch& root) {
  const Launch& own = launch_of(block, root);
  return "block " + coordinates(own.grid.at(block - own.first_block));
}

Text who(const Race::Side& side, const Launch& root) {
  const Launch& own = launch_of(side.block, root);
  const Text actor = side.access->is_by_agent()
                         ? compose("{} of {}", agent_noun(*side.access), block_text(side.block, root))
                         : thread_text(own, side.block - own.first_block, side.thread);
  return root.family != nullptr ? compose("{} of `{}`", actor, kernel_name(own)) : actor;
}

std::string_view how_to_wait(const AccessSite& agents, bool is_shared) {
  if (agents.doer == Doer::product) return "`wgmma.commit_group` and `wgmma.wait_group`";
  if (agents.writes() == is_shared) return "a wait on its mbarrier, for the phase that it completes";
  return is_shared ? "`cp.async.bulk.commit_group` and `cp.async.bulk.wait_group.read`"
                   : "`cp.async.bulk.commit_group` and `cp.async.bulk.wait_group`";
}

void explain_lifetime(const Race& race, const Text& what, const Launch& launch, Finding& finding) {
  const AccessSite& access = *race.first.access;
  const bool is_early = race.sort == Race::Sort::before_start;
  finding.message = compose("{} is {} when its block may {}", what, access.writes() ? "written" : "read",
                            is_early ? "not have started" : "have exited");
  finding.label += compose(" of {}, which nothing {}", block_text(race.owner, launch),
                           is_early ? "shows to be running" : "keeps from exiting first");
  if (is_early) {
    finding.help = "call `cluster.sync()` before the first access to another block's shared memory";
  } else if (race.first.block == race.owner) {
    finding.help = compose("before the block exits, put {}", how_to_wait(access, true));
  } else {
    finding.help =
        "call `cluster.sync()` after the last access to another block's shared memory, so that no block exits before "
        "it";
  }
}

void explain_agent(const Race& race, const Text& what, Finding& finding) {
  const AccessSite& first = *race.first.access;
  const AccessSite& second = *race.second.access;
  const bool is_shared = finding.subject.space == Subject::Space::shared;
  if (race.sort == Race::Sort::no_proxy_fence) {
    finding.message = compose("{} is written by a thread and then used by {}, with no proxy fence in between", what,
                              agent_noun(second));
    finding.label += ", and need not see that write";
    finding.notes.emplace_back(
        "bulk copies and `wgmma` reach memory by another path than threads, which barriers do not order");
    finding.help =
        "let each thread that writes call `fence.proxy.async` (`cuda::ptx::fence_proxy_async()`) before the barrier";
  } else if (first.is_mbarrier != second.is_mbarrier) {
    finding.message = compose("{} is initialised while {} may be signalling it", what,
                              agent_noun(first.is_by_agent() ? first : second));
    finding.label += " with nothing ordering the two";
    finding.help = "initialise the mbarrier once, and let all that use it meet at a barrier before any copy starts";
  } else if (first.is_by_agent()) {
    finding.message = compose("{} is {} while {} may still be {} it", what, second.writes() ? "overwritten" : "read",
                              agent_noun(first), first.writes() ? "writing" : "reading");
    finding.label += ", and nothing has waited for that";
    finding.help = compose("before this, put {}; if another thread waits, it must then meet this one at a barrier",
                           how_to_wait(first, is_shared));
  } else {
    finding.message =
        compose("{} is {} by {} while a thread may still be {} it", what, second.writes() ? "overwritten" : "read",
                agent_noun(second), first.writes() ? "writing" : "reading");
    finding.label += " with nothing ordering the two";
    finding.help =
        first.writes()
            ? "let each thread that writes call `fence.proxy.async`, and then meet at a barrier before this starts"
            : "let the threads that read arrive at a barrier or an mbarrier, and wait for it before this starts";
  }
}

void explain_relatives(const Race& race, const Text& what, const Launch& root, Finding& finding) {
  const Launch& first = launch_of(race.first.block, root);
  const Launch& second = launch_of(race.second.block, root);
  const auto descends = [&](uint32_t member, uint32_t ancestor) {
    while (member > ancestor) member = root.family->member(member).parent;
    return member == ancestor;
  };
  const bool is_own_child = descends(second.member, first.member) || descends(first.member, second.member);
  finding.message =
      compose("{} is {} by {} with nothing ordering them", what,
              race.first.access->writes() && race.second.access->writes() ? "written" : "read and written",
              is_own_child ? "a grid and its child" : "two child grids");
  finding.label += " with nothing ordering the two";
  finding.help = is_own_child
                     ? "a parent cannot wait for its child: use the child's results in a kernel launched into "
                       "`cudaStreamTailLaunch`; input from other threads needs `__syncthreads()` before the launch, "
                       "and from other blocks a `__threadfence()` on both sides of the counter that tells of it"
                     : "launch both from one block into one stream, or the later one into `cudaStreamTailLaunch`";
  add_launch(second.member > first.member ? second : first, finding);
}

}  // namespace

bool reaches_beyond_threads(const Race& race, const Launch& launch) {
  return race.is_with_lifetime() || race.first.access->is_by_agent() || race.second.access->is_by_agent() ||
         &launch_of(race.first.block, launch) != &launch_of(race.second.block, launch);
}

Finding explain_wider_race(const Race& race, const Launch& launch) {
  Finding finding{.kind = race.sort == Race::Sort::same_value ? Kind::same_value_race : Kind::data_race,
                  .stack = stack_of(race.second.access->site)};
  if (!race.is_with_lifetime()) finding.related.push_back({"", stack_of(race.first.access->site), Role::other_access});
  const Name name = introduce(*race.object, finding);
  const auto deed = [&](const Race::Side& side) {
    const Text element = element_text(*race.object, name.bare(), static_cast<int64_t>(race.offset), *side.access);
    return compose("{} {} `{}`", who(side, launch), verb_for(*side.access), element);
  };
  const Text what = name.after(noun_for(*race.object));
  finding.label = deed(race.second);
  if (!race.second.access->is_by_agent()) finding.subject.action = action_of(*race.second.access);
  if (race.is_with_lifetime()) {
    explain_lifetime(race, what, launch, finding);
  } else {
    finding.related[0].message = deed(race.first) + " here";
    if (!race.first.access->is_by_agent() && !race.second.access->is_by_agent()) {
      explain_relatives(race, what, launch, finding);
      return finding;
    }
    explain_agent(race, what, finding);
  }
  add_launch(launch_of(race.second.block, launch), finding);
  return finding;
}

}  // namespace warpgrind::checks
