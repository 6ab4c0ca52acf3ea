#include "checks/kernel/watcher.h"

#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "checks/api/checks.h"
#include "checks/exemptions.h"
#include "checks/kernel/explain.h"
#include "checks/kernel/observers.h"
#include "checks/kernel/phrases.h"
#include "checks/wording.h"
#include "model/family.h"
#include "model/library_code.h"

namespace warpgrind::checks {
namespace {

// Faults with the same key are one mistake, so only the first is put into words.
using FaultKey = std::tuple<const Site*, size_t, uint64_t, uint64_t>;

FaultKey key_of(const Fault& fault) {
  uint64_t detail = 0;
  uint64_t object = 0;
  const Site* place = fault.threads.site;
  if (const auto* bad = std::get_if<BadAccess>(&fault.what)) {
    // A read and a write of one object in one statement, as in `x[i] += 1`, are one mistake.
    place = innermost_of_user(place);
    detail = static_cast<uint64_t>(bad->problem);
    if (bad->object != nullptr && bad->object->kind != MemoryKind::heap) object = bad->object->base;
  }
  if (const auto* use = std::get_if<UndefinedUse>(&fault.what)) {
    detail = use->origin;
    // One buffer that is left unwritten is one mistake, however many reads and calls lead from it to a line.
    const MemoryObject* source = origin_of(use->origin).object.get();
    if (const Site* site = fault.threads.site; site != nullptr && site->line != 0 && !is_library_file(site->file) &&
                                               source != nullptr && !source->allocated_at.empty()) {
      return {nullptr, fault.what.index(), std::hash<std::string_view>()(site->file) + site->line, source->base};
    }
  }
  if (const auto* inner = std::get_if<BadInnerIndex>(&fault.what)) {
    place = innermost_of_user(place);
    detail = inner->extent;
    if (inner->object != nullptr) object = std::hash<std::string>()(inner->object->source.name);
  }
  if (const auto* matrix = std::get_if<MisalignedMatrix>(&fault.what)) detail = matrix->alignment;
  if (const auto* operand = std::get_if<BadOperand>(&fault.what)) detail = static_cast<uint64_t>(operand->problem);
  // One missing wait lets every accumulator be read too early.
  if (const auto* early = std::get_if<EarlyAccumulatorRead>(&fault.what)) place = early->product;
  if (const auto* mask = std::get_if<BadWarpMask>(&fault.what)) detail = static_cast<uint64_t>(mask->problem);
  return {place, fault.what.index(), detail, object};
}

bool may_follow_from_race(const Origin& origin) {
  return origin.cause == Origin::Cause::unwritten_memory && origin.object && origin.object->kind != MemoryKind::local;
}

// A killed program must lose nothing, so each mistake goes to the sink when it is first seen, and its repeats are
// counted at the end. The use of a value that a race may explain is only held there until then.
class LaunchChecks final : public LaunchWatcher {
 public:
  LaunchChecks(FindingSink& sink, const Launch& launch, const KernelFacts& facts) : sink_(sink), launch_(launch) {
    if (std::optional<Finding> finding = check_registers(facts, launch)) sink.report(std::move(*finding));
    for (const auto observe : all_observers) observers.add(observe({launch, facts, sink}));
  }
  LaunchChecks(const LaunchChecks&) = delete;
  LaunchChecks& operator=(const LaunchChecks&) = delete;
  ~LaunchChecks() override { report_the_rest(); }

  bool on_fault(const Fault& fault) override {
    if (std::holds_alternative<TimedOut>(fault.what)) report_the_rest();
    const auto* use = std::get_if<UndefinedUse>(&fault.what);
    if (use != nullptr && is_poison(use->origin)) return false;
    if (use != nullptr && use->use == UndefinedUse::Use::branch && excuses_branch(use->origin)) return false;
    const bool counts_threads = !std::holds_alternative<Deadlock>(fault.what) &&
                                !std::holds_alternative<BarrierDivergence>(fault.what) &&
                                !std::holds_alternative<TimedOut>(fault.what);
    const uint64_t count = counts_threads ? fault.threads.count : 1;
    const std::lock_guard lock(mutex_);
    const auto [entry, is_first] = repeats_.try_emplace(key_of(fault));
    Unreported& rest = entry->second;
    if (!is_first) {
      // The device tells of an inner index only once for each resident block.
      if (!std::holds_alternative<BadInnerIndex>(fault.what)) rest.finding.count += count;
      return rest.is_shown;
    }
    in_order_seen_.push_back(&rest);
    const Launch& own = launch_of(fault.threads);
    Threads threads = fault.threads;
    threads.block -= own.first_block;
    rest.finding = std::visit([&](const auto& what) { return explain(what, threads, own); }, fault.what);
    add_launch(own, rest.finding);
    rest.finding.count = count;
    rest.is_shown = !sink_.may_hide(rest.finding.kind);
    if (use != nullptr) rest.origin = use->origin;
    if (use != nullptr && may_follow_from_race(origin_of(use->origin))) {
      rest.ticket = sink_.hold(rest.finding);
    } else {
      sink_.report(rest.finding);
      rest.finding.count = 0;
    }
    return rest.is_shown;
  }

  bool admits(const Launch& child, const Threads& threads) override {
    const uint32_t plain_limit = child.architecture->shared_per_block;
    std::optional<Finding> finding = check_launch(
        child, child.dynamic_shared_bytes, plain_limit - std::min(plain_limit, child.kernel->static_shared_bytes));
    if (!finding) finding = check_clusters(child, child.kernel->required_cluster, false);
    if (!finding) return true;
    finding->stack = stack_of(threads.site);
    add_launch(launch_of(threads), *finding);
    sink_.report(std::move(*finding));
    return false;
  }

  void on_gap(GapReason reason, const Site* site) override {
    const std::lock_guard lock(mutex_);
    gaps_.add(reason, site);
  }

  bool excuses_branch(OriginId origin) override {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = is_padding_.try_emplace(origin);
    if (is_new) entry->second = sink_.allows_exemptions() && is_tile_padding(origin_of(origin), launch_);
    if (entry->second) gaps_.add(GapReason::tile_padding, nullptr);
    return entry->second;
  }

 private:
  struct Unreported {
    Finding finding;
    bool is_shown = true;
    std::optional<OriginId> origin;
    FindingSink::Ticket ticket = FindingSink::no_ticket;
  };

  const Launch& launch_of(const Threads& threads) const {
    return launch_.family != nullptr ? launch_.family->owner_of(threads.block) : launch_;
  }

  void report_the_rest() {
    observers.flush();
    const std::lock_guard lock(mutex_);
    for (Unreported* each : in_order_seen_) {
      Unreported& rest = *each;
      if (rest.finding.count != 0 && !(rest.origin && is_poison(*rest.origin))) sink_.report(rest.finding);
      sink_.withdraw(std::exchange(rest.ticket, FindingSink::no_ticket));
      rest.finding.count = 0;
    }
    hand_in(gaps_, sink_, launch_);
  }

  FindingSink& sink_;
  const Launch& launch_;

  std::mutex mutex_;
  std::map<FaultKey, Unreported> repeats_;
  // The keys hold addresses, and of findings that fold into one, the first is shown.
  std::vector<Unreported*> in_order_seen_;
  std::map<OriginId, bool> is_padding_;
  GapCounts gaps_;
};

class KernelChecks final : public KernelWatcher {
 public:
  explicit KernelChecks(FindingSink& sink) : sink_(sink) {}

  std::unique_ptr<LaunchWatcher> watch(const Launch& launch, const KernelFacts& facts) override {
    return std::make_unique<LaunchChecks>(sink_, launch, facts);
  }

 private:
  FindingSink& sink_;
};

}  // namespace

std::unique_ptr<KernelWatcher> watch_kernels(FindingSink& sink) { return std::make_unique<KernelChecks>(sink); }

}  // namespace warpgrind::checks
