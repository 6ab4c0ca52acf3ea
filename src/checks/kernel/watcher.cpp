#include "checks/kernel/watcher.h"

#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "checks/kernel/explain.h"
#include "checks/kernel/phrases.h"
#include "checks/kernel/race/detector.h"
#include "model/library_code.h"

namespace warpgrind::checks {
namespace {

// Faults with the same key are one mistake, so only the first is put into words.
using FaultKey = std::tuple<const Site*, size_t, uint64_t, uint64_t>;

// `site` itself where all of it is library code.
const Site* innermost_of_user(const Site* site) {
  for (const Site* frame = site; frame != nullptr; frame = frame->caller) {
    if (frame->line != 0 && !is_library_file(frame->file)) return frame;
  }
  return site;
}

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
  if (const auto* mask = std::get_if<BadWarpMask>(&fault.what)) detail = static_cast<uint64_t>(mask->problem);
  return {place, fault.what.index(), detail, object};
}

bool may_follow_from_race(const Origin& origin) {
  return origin.cause == Origin::Cause::unwritten_memory && origin.object && origin.object->kind != MemoryKind::local;
}

class LaunchChecks final : public LaunchWatcher {
 public:
  LaunchChecks(FindingSink& sink, const Launch& launch, const KernelFacts& facts) : sink_(sink), launch_(launch) {
    if (facts.accesses.empty() || (!sink.wants(Kind::data_race) && !sink.wants(Kind::same_value_race))) return;
    if (facts.accesses.size() > Record::max_accesses) {
      on_fault({{}, NotModelled{"races in a kernel with this many memory instructions"}});
      return;
    }
    races_.emplace(launch.block.count(), facts, [this, &facts, earlier_origins = origin_count()](const Races& races) {
      for (Finding& finding : explain(races, facts, launch_)) {
        add_launch(launch_, finding);
        sink_.report(std::move(finding));
      }
      if (sink_.wants(Kind::data_race)) excuse_early_reads(races, facts, launch_, earlier_origins);
    });
  }

  // A fault is reported at once, so that a killed program loses nothing, and its repeats are counted at the end.
  // Only the use of a value that a race may explain waits for the races.
  ~LaunchChecks() override { report_the_rest(); }

  void on_fault(const Fault& fault) override {
    if (std::holds_alternative<TimedOut>(fault.what)) report_the_rest();
    if (const auto* use = std::get_if<UndefinedUse>(&fault.what); use != nullptr && is_poison(use->origin)) return;
    const bool counts_threads = !std::holds_alternative<Deadlock>(fault.what) &&
                                !std::holds_alternative<BarrierDivergence>(fault.what) &&
                                !std::holds_alternative<TimedOut>(fault.what);
    const uint64_t count = counts_threads ? fault.threads.count : 1;
    const std::lock_guard lock(mutex_);
    const auto [entry, is_first] = repeats_.try_emplace(key_of(fault));
    if (!is_first) {
      entry->second.finding.count += count;
      return;
    }
    Finding& finding = entry->second.finding =
        std::visit([&](const auto& what) { return explain(what, fault.threads, launch_); }, fault.what);
    add_launch(launch_, finding);
    finding.count = count;
    if (const auto* use = std::get_if<UndefinedUse>(&fault.what)) {
      entry->second.origin = use->origin;
      if (races_ && may_follow_from_race(origin_of(use->origin))) return;
    }
    sink_.report(finding);
    finding.count = 0;
  }

  std::unique_ptr<BlockWatcher> watch_blocks() override { return races_ ? races_->watch_blocks() : nullptr; }
  bool is_flooded() const override { return races_ && races_->is_flooded(); }

 private:
  struct Unreported {
    Finding finding;
    std::optional<OriginId> origin;
  };

  void report_the_rest() {
    if (races_) races_->flush();
    const std::lock_guard lock(mutex_);
    for (auto& [key, rest] : repeats_) {
      if (rest.finding.count != 0 && !(rest.origin && is_poison(*rest.origin))) sink_.report(rest.finding);
      rest.finding.count = 0;
    }
  }

  FindingSink& sink_;
  const Launch& launch_;
  std::optional<RaceDetector> races_;
  std::mutex mutex_;
  std::map<FaultKey, Unreported> repeats_;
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
