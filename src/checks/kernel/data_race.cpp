// data-race and same-value-race in words, with the cure that fits the two threads.
#include <algorithm>

#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"
#include "memory/origin.h"
#include "model/family.h"
#include "model/library_code.h"

namespace warpgrind::checks {

using race::Race;
using race::RaceGroup;

namespace {

using Distance = Race::Distance;

bool same_line(const Site* a, const Site* b) {
  for (; a != nullptr && b != nullptr; a = a->caller, b = b->caller) {
    if (a->line != b->line || a->file != b->file) return false;
  }
  return a == b;
}

bool same_lines(const Race& a, const Race& b) {
  const auto alike = [](const Race::Side& x, const Race::Side& y) { return same_line(x.access->site, y.access->site); };
  const auto are_alike = [](const Race& x, const Race& y) {
    return x.is_with_lifetime()
               ? x.sort == y.sort && (x.object->base == y.object->base || x.first.access->is_by_agent())
               : !y.is_with_lifetime() &&
                     (x.object->base == y.object->base || (x.sort == y.sort && x.sort == Race::Sort::no_proxy_fence));
  };
  return are_alike(a, b) && ((alike(a.first, b.first) && alike(a.second, b.second)) ||
                             (alike(a.first, b.second) && alike(a.second, b.first)));
}

// One access of the source becomes several where its loop is written out.
bool is_same(const AccessSite& a, const AccessSite& b) { return a.site == b.site && a.action == b.action; }

bool both_write(const Race& race) { return race.first.access->writes() && race.second.access->writes(); }

// The side that writes, where only one does.
const AccessSite* writer_of(const Race& race) {
  return race.first.access->writes() ? race.first.access : race.second.access;
}

bool may_signal(const KernelFacts& facts) {
  return std::ranges::any_of(facts.accesses,
                             [](const AccessSite* access) { return access->atomic || access->is_volatile; });
}

using Groups = std::span<const RaceGroup* const>;
using Sort = Race::Sort;

bool is_stale(const Race& race) { return race.sort == Sort::stale_cache || race.sort == Sort::stale_if_restricted; }

bool races_with_itself(const AccessSite& write, Groups races) {
  return std::ranges::any_of(races, [&](const RaceGroup* group) {
    return !group->example.is_with_lifetime() && is_same(*group->example.first.access, write) &&
           is_same(*group->example.second.access, write);
  });
}

// A missing wait or barrier often lets an access outlast its block too.
bool races_in_other_ways(const Race& with_lifetime, Groups races) {
  return std::ranges::any_of(races, [&](const RaceGroup* group) {
    const Race& other = group->example;
    const bool tells_more = with_lifetime.sort == Sort::after_exit
                                ? other.sort == Sort::before_start || (!other.is_with_lifetime() && !other.is_mild())
                                : !other.is_with_lifetime() && !other.is_mild();
    const auto is_it = [&](const Race::Side& side) {
      return same_line(side.access->site, with_lifetime.first.access->site);
    };
    return tells_more && (is_it(other.first) || is_it(other.second));
  });
}

// The races of two source lines.
struct LinePair {
  Race example;
  uint64_t count = 0;
  bool many_writers = false;               // The write races with itself too, so a barrier alone is no cure.
  bool needs_block_barrier = false;        // Another race of the launch lies between warps, so one barrier cures both.
  std::vector<const Site*> further_steps;  // See `join_lockstep_pairs`.
};

bool counts_on_lockstep(const Race& race) {
  return race.distance() == Distance::same_warp && race.sort == Sort::unordered && race.first.access->is_volatile &&
         race.second.access->is_volatile;
}

// In a run of `volatile` steps that count on a warp's lanes keeping pace, each races with most others: one mistake.
void join_lockstep_pairs(std::vector<LinePair>& line_pairs) {
  std::vector<LinePair> joined;
  for (const LinePair& lines : line_pairs) {
    const Race& race = lines.example;
    const auto first = std::ranges::find_if(joined, [&](const LinePair& known) {
      return counts_on_lockstep(race) && counts_on_lockstep(known.example) &&
             known.example.object->base == race.object->base;
    });
    if (first == joined.end()) {
      joined.push_back(lines);
      continue;
    }
    first->count += lines.count;
    for (const Site* site : {race.first.access->site, race.second.access->site}) {
      const auto is_it = [&](const Site* known) { return same_line(known, site); };
      if (!is_it(first->example.first.access->site) && !is_it(first->example.second.access->site) &&
          std::ranges::none_of(first->further_steps, is_it))
        first->further_steps.push_back(site);
    }
  }
  line_pairs = std::move(joined);
}

Text cure_across_blocks(const Race& race, const KernelFacts& facts, Clue& clue) {
  const AccessSite& a = *race.first.access;
  const AccessSite& b = *race.second.access;
  if (race.object->kind == MemoryKind::shared || race.object->kind == MemoryKind::dynamic_shared)
    return "`__syncthreads()` does not span the blocks of a cluster: call `cluster.sync()` between the two accesses";
  if (a.atomic || b.atomic) {
    return "blocks run in any order and `__syncthreads()` does not span them: make both accesses atomic, or do the "
           "plain one in a kernel or `cudaMemset` of its own";
  }
  if (may_signal(facts) &&
      (facts.orders_memory || std::ranges::any_of(facts.accesses, &AccessSite::atomic) || !both_write(race))) {
    clue.sort = Clue::Sort::missing_fence;
    return "if an atomic is meant to order the two, call `__threadfence()` before it in the first thread and after it "
           "in the second; otherwise split the kernel in two";
  }
  if (both_write(race)) return "give each thread an element of its own, or combine the values with an atomic";
  return "`__syncthreads()` does not span blocks: write to a second buffer, or do the second access in a second kernel";
}

// As in `if (left > 0) atomicSub(&left, 1)`.
bool reads_before_atomic(const AccessSite& read, const AccessSite& update) {
  if (!update.atomic || read.atomic || read.writes()) return false;
  const Site* const first = users_frame(read.site);
  const Site* const second = users_frame(update.site);
  return first != nullptr && second != nullptr && first->function == second->function && first->line <= second->line;
}

Text cure(const LinePair& lines, const KernelFacts& facts, Clue& clue) {
  const Race& race = lines.example;
  const AccessSite& a = *race.first.access;
  const AccessSite& b = *race.second.access;
  if (race.sort == Sort::unfenced)
    return "call `__threadfence()` in the reading thread too, between its atomic and the read";
  if (race.sort == Sort::half_fenced_lock)
    return "call `__threadfence()` right after taking the lock, in every place that takes it";
  if (race.sort == Sort::volatile_lock)
    return "take the lock with `while (atomicCAS(lock, 0, 1) != 0) {}`, so that the test and the store are one step";
  if (race.sort == Sort::stale_cache)
    return "read it without `__ldg`, and not through a `const __restrict__` pointer; or write to a second buffer";
  if (race.sort == Sort::stale_if_restricted)
    return "remove `__restrict__` from these parameters, or give the kernel two separate buffers";
  if (race.sort == Sort::same_value)
    return "the result does not suffer, but the race is formally undefined: let one thread write, or use `atomicExch`";
  if (!lines.further_steps.empty()) {
    return "in each step, read into a variable, call `__syncwarp()`, write, and call it again; or pass the values with "
           "`__shfl_down_sync`";
  }
  if (a.atomic && b.atomic) {
    return a.width != b.width ? "use atomics of one size on the same bytes"
           : a.scope == Scope::cluster || b.scope == Scope::cluster
               ? "an atomic of cluster scope does not cover other clusters: use device scope"
               : "an atomic of block scope does not cover other blocks: drop `_block`, or use device scope";
  }
  if (a.is_volatile && b.is_volatile && race.distance() != Distance::same_warp && facts.has_locks()) {
    return "`volatile` orders nothing: let both threads hold the same lock, with `__threadfence()` after it is taken "
           "and before it is released";
  }
  if (lines.many_writers && same_line(a.site, b.site)) {
    return compose(
        "several threads update the same element: use an atomic such as `atomicAdd`, or give each thread its own{}",
        std::ranges::any_of(facts.accesses, &AccessSite::atomic)
            ? "; a lock needs a `__threadfence()` after it is taken and before it is released"
            : "");
  }
  if (race.distance() == Distance::other_block) return cure_across_blocks(race, facts, clue);
  if (reads_before_atomic(a, b) || reads_before_atomic(b, a)) {
    return "go by the value that the atomic returns, in place of the plain read; or, if all threads are to read before "
           "any updates, call `__syncthreads()` in between, where every thread reaches it";
  }
  if (lines.many_writers) {
    return "let one thread do the write, with `__syncthreads()` between it and the reads; or use an atomic";
  }
  const bool within_warp = race.distance() == Distance::same_warp && !lines.needs_block_barrier;
  const std::string_view barrier = within_warp ? "__syncwarp()" : "__syncthreads()";
  if (same_line(a.site, b.site) && both_write(race))
    return "give each thread an element of its own, or let only one thread write";
  if (same_line(a.site, b.site)) {
    return compose("read into a variable, call `{0}`, write, and call `{0}` again before the next read", barrier);
  }
  if (!within_warp) clue.sort = Clue::Sort::missing_barrier;
  return compose(
      "call `{}` between the two accesses, where every thread reaches it; in a loop, also between the end of one turn "
      "and the next",
      barrier);
}

// The coordinate that an index seems to lack: the threads differ only in it, and the object has an element for each.
std::string_view ignored_coordinate(const LinePair& lines, const Launch& launch) {
  const Race& race = lines.example;
  const uint64_t threads = launch.grid.count() * launch.block.count();
  const uint64_t elements = race.object->size / element_size(*race.object, *race.first.access);
  if ((launch.cluster.count() > 1 && race.distance() == Distance::other_block) ||
      !(both_write(race) || lines.many_writers) || !same_line(race.first.access->site, race.second.access->site) ||
      race.sort == Sort::volatile_lock || is_stale(race) || launch.block.x == 1 || elements < threads / 2 ||
      lines.count < launch.block.x / 2) {
    return {};
  }
  if (race.first.block != race.second.block) return race.first.thread == race.second.thread ? "blockIdx" : "";
  return launch.block.at(race.first.thread).x == launch.block.at(race.second.thread).x ? "threadIdx.y" : "";
}

Text headline(const Race& race, const Text& what) {
  if (race.sort == Sort::stale_cache)
    return compose("{} is read through the read-only cache after the same kernel has written it", what);
  if (race.sort == Sort::stale_if_restricted)
    return compose("{} is written through one parameter and read through another, despite `__restrict__`", what);
  if (race.sort == Sort::half_fenced_lock)
    return compose("{} is guarded by a lock that one of its holders takes with no fence wide enough", what);
  if (race.sort == Sort::volatile_lock)
    return compose("{} serves as a lock, but two threads can find it free at the same time", what);
  if (race.sort == Sort::same_value)
    return compose("several threads write the same value to {} with nothing ordering them", what);
  if (race.sort == Sort::unfenced)
    return compose("{} is handed to another thread with a fence on the giving side only", what);
  if (race.first.access->atomic && race.second.access->atomic) {
    const bool same_size = race.first.access->width == race.second.access->width;
    return compose("{} is accessed by atomics {}", what,
                   same_size ? "whose scope does not cover both threads" : "of different sizes");
  }
  const std::string_view how = both_write(race) ? "written" : "read and written";
  if (race.distance() == Distance::other_block)
    return compose("{} is {} by different blocks with nothing ordering them", what, how);
  return compose("{} is {} with no barrier in between", what, both_write(race) ? "written by two threads" : how);
}

void add_proviso(const Race& race, const Launch& launch, Finding& finding) {
  const std::vector<Kernel::Parameter>& parameters = launch.kernel->parameters;
  for (const Race::Side& side : {race.first, race.second}) {
    const auto parameter = std::ranges::find(parameters, side.access->parameter, &Kernel::Parameter::offset);
    finding.proviso.restricted_parameters.push_back(parameter - parameters.begin());
  }
  finding.proviso.declaration = {{.host_address = launch.host_function}};
}

Finding tell(const LinePair& lines, const KernelFacts& facts, const Launch& launch) {
  const Race& race = lines.example;
  Finding finding{.kind = race.sort == Sort::same_value ? Kind::same_value_race : Kind::data_race,
                  .stack = stack_of(race.second.access->site),
                  .count = lines.count};
  if (race.sort == Sort::unfenced) finding.severity = Severity::warning;
  finding.related.push_back({"", stack_of(race.first.access->site), Role::other_access});
  const Name name = introduce(*race.object, finding);
  finding.subject.action = action_of(*race.second.access);
  finding.related[0].subject = {finding.subject.space, name.bare(), action_of(*race.first.access)};
  const auto side = [&](const Race::Side& who) {
    const Text element = element_text(*race.object, name.bare(), static_cast<int64_t>(race.offset), *who.access);
    return PictureSide{thread_text(launch, who.block, who.thread).str(),
                       compose("{} `{}`", verb_for(*who.access), element)};
  };
  const auto points_into_it = [&](Address word) { return word - race.object->base < race.object->size; };
  finding.clue.is_passed_twice = std::ranges::count_if(words_of(launch.arguments), points_into_it) > 1;
  OrderPicture picture{side(race.first), side(race.second)};
  finding.message = headline(race, name.after(noun_for(*race.object)));
  finding.related[0].message = compose("{} {} here", picture.first.who, picture.first.what);
  finding.label = compose("{} {} with nothing ordering it against that {}", picture.second.who, picture.second.what,
                          race.first.access->writes() ? "write" : "read");
  for (const Site* step : lines.further_steps)
    finding.related.push_back({"this step races too", stack_of(step), Role::same_mistake});
  if (is_stale(race)) {
    finding.label =
        compose("{} {}, and may get the value from before that write", picture.second.who, picture.second.what);
    finding.help = cure(lines, facts, finding.clue);
    if (race.sort == Sort::stale_if_restricted) add_proviso(race, launch, finding);
    return finding;
  }
  if (race.distance() == Distance::same_warp) {
    finding.notes.emplace_back(
        "the two threads share a warp, but its lanes need not run in step, even with `volatile`");
  }
  finding.help = cure(lines, facts, finding.clue);
  if (const std::string_view ignored = ignored_coordinate(lines, launch); !ignored.empty()) {
    finding.clue.sort = Clue::Sort::none;
    finding.help = compose("if each thread is to have its own element, the index lacks `{}`; if not, {}", ignored,
                           race.sort == Sort::same_value ? "let one thread write" : "use an atomic");
  }
  const bool across = race.distance() == Distance::other_block;
  picture.since = across ? "the launch" : "the last barrier";
  picture.missing = lines.many_writers                                          ? "an atomic"
                    : across && finding.subject.space == Subject::Space::shared ? "`cluster.sync()`"
                    : across                                                    ? "a second kernel"
                    : race.distance() == Distance::same_warp                    ? "`__syncwarp()`"
                                                                                : "`__syncthreads()`";
  finding.picture.order = std::move(picture);
  return finding;
}

}  // namespace

// Threads that update an element in place, as in `x[0] += 1`, would find it unset in any order.
bool excuse_early_reads(Groups races, size_t earlier_origins) {
  bool any = false;
  for (const RaceGroup* group : races) {
    const Race& race = group->example;
    if (race.is_mild() || race.sort == Sort::no_proxy_fence ||
        same_line(race.first.access->site, race.second.access->site))
      continue;
    for (const auto& [reader, writer] : {std::pair(race.first, race.second), std::pair(race.second, race.first)}) {
      if (reader.access->action == AccessSite::Action::write || writer.access->action != AccessSite::Action::write)
        continue;
      if (races_with_itself(*writer.access, races)) continue;
      const Site* read = reader.access->site;
      any |= excuse_unwritten_reads(*race.object, earlier_origins, [&](const Site& site) {
        return site.line == read->line && site.file == read->file;
      });
    }
  }
  return any;
}

std::vector<Finding> explain(Groups races, const KernelFacts& facts, const Launch& launch) {
  std::vector<LinePair> line_pairs;
  for (const RaceGroup* group : races) {
    auto lines = std::ranges::find_if(line_pairs,
                                      [&](const LinePair& known) { return same_lines(known.example, group->example); });
    if (lines == line_pairs.end()) lines = line_pairs.insert(lines, {group->example});
    if (is_better_example(group->example, lines->example)) lines->example = group->example;
    lines->count += group->count;
  }
  join_lockstep_pairs(line_pairs);
  const bool spans_warps = std::ranges::any_of(line_pairs, [](const LinePair& lines) {
    return lines.example.distance() != Distance::same_warp && lines.example.distance() != Distance::other_block;
  });
  for (LinePair& lines : line_pairs) lines.needs_block_barrier = spans_warps;
  // Threads that read an element and then all write it back have made one mistake, not two.
  std::vector<const AccessSite*> explained_writes;
  for (LinePair& lines : line_pairs) {
    if (both_write(lines.example) || lines.example.is_mild()) continue;
    const AccessSite* write = writer_of(lines.example);
    lines.many_writers = races_with_itself(*write, races);
    if (lines.many_writers) explained_writes.push_back(write);
  }
  // A write that races harmfully is not also called harmless.
  const auto is_harmful = [&](const AccessSite& write) {
    return std::ranges::any_of(line_pairs, [&](const LinePair& lines) {
      const Race& race = lines.example;
      return !race.is_mild() && (is_same(*race.first.access, write) || is_same(*race.second.access, write));
    });
  };
  std::vector<Finding> findings;
  for (const LinePair& lines : line_pairs) {
    const Race& race = lines.example;
    const auto is_both_sides = [&](const AccessSite* write) {
      return is_same(*race.first.access, *write) && is_same(*race.second.access, *write);
    };
    if (std::ranges::any_of(explained_writes, is_both_sides)) continue;
    if (race.sort == Sort::same_value && is_harmful(*writer_of(race))) continue;
    if (race.is_with_lifetime() && races_in_other_ways(race, races)) continue;
    if (reaches_beyond_threads(race, launch)) {
      findings.push_back(explain_wider_race(race, launch));
      findings.back().count = lines.count;
      continue;
    }
    const Launch& own = launch.family != nullptr ? launch.family->owner_of(race.first.block) : launch;
    LinePair within = lines;
    within.example.first.block -= own.first_block;
    within.example.second.block -= own.first_block;
    add_launch(own, findings.emplace_back(tell(within, facts, own)));
  }
  return findings;
}

}  // namespace warpgrind::checks
