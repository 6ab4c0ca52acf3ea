// Connects the race detector to a launch. A killed program must lose no race, so each is held at the sink when it is
// first seen. Later blocks may show a better example, so the final wording waits for the end.
#include <algorithm>
#include <utility>

#include "checks/exemptions.h"
#include "checks/kernel/explain.h"
#include "checks/kernel/observers.h"
#include "checks/kernel/phrases.h"
#include "race/detector.h"

namespace warpgrind::checks {
namespace {

using race::RaceGroup;
using race::Races;

// A race explains unset values, so it is looked for also where only those are wanted.
bool needs_races(const FindingSink& sink) {
  constexpr std::array kinds = {Kind::data_race, Kind::same_value_race, Kind::uninitialized_value,
                                Kind::unwritten_result};
  return std::ranges::any_of(kinds, [&](Kind kind) { return sink.wants(kind); });
}

race::ExemptionRule exemption_rule(const FindingSink& sink) {
  if (!sink.allows_exemptions()) return {};
  return [](const AccessSite& access, bool global) { return exemption_for(access, global); };
}

class RaceObserver final : public LaunchObserver {
 public:
  explicit RaceObserver(const ObservedLaunch& observed)
      : sink_(observed.sink),
        launch_(observed.launch),
        facts_(observed.facts),
        detector_(launch_, facts_, exemption_rule(sink_), [this](const Races& races) { hold(races); }) {}

  bool needs_every_access() const override { return false; }
  std::unique_ptr<BlockObserver> observe_blocks() override { return detector_.observe_blocks(); }

  void flush() override {
    GapCounts gaps;
    detector_.flush([&](const Races& races) { report(races, gaps); }, gaps);
    hand_in(gaps, sink_, launch_);
  }

 private:
  std::vector<const RaceGroup*> unexempt(const Races& races, GapCounts& gaps) const {
    std::vector<const RaceGroup*> groups;
    for (const auto& [key, group] : races.groups()) {
      const auto reason = sink_.allows_exemptions() ? exemption_for(group.example, launch_) : std::nullopt;
      reason ? gaps.add(*reason, group.example.second.access->site, group.count) : groups.push_back(&group);
    }
    return groups;
  }

  std::vector<Finding> in_words(std::span<const RaceGroup* const> groups) const {
    return explain(groups, facts_, launch_);
  }

  // This and the next run under the detector's lock.
  void hold(const Races& races) {
    GapCounts uncounted;
    const std::vector<FindingSink::Ticket> outdated = std::exchange(held_, {});
    for (Finding& finding : in_words(unexempt(races, uncounted))) held_.push_back(sink_.hold(std::move(finding)));
    for (const FindingSink::Ticket ticket : outdated) sink_.withdraw(ticket);
  }

  void report(const Races& races, GapCounts& gaps) {
    const std::vector<const RaceGroup*> groups = unexempt(races, gaps);
    for (Finding& finding : in_words(groups)) sink_.report(std::move(finding));
    for (const FindingSink::Ticket ticket : std::exchange(held_, {})) sink_.withdraw(ticket);
    if (excuse_early_reads(groups, earlier_origins_) && !sink_.wants(Kind::data_race))
      gaps.add(GapReason::explained_by_hidden_race, nullptr);
  }

  FindingSink& sink_;
  const Launch& launch_;
  const KernelFacts& facts_;
  const size_t earlier_origins_ = origin_count();
  race::RaceDetector detector_;
  std::vector<FindingSink::Ticket> held_;
};

}  // namespace

std::unique_ptr<LaunchObserver> observe_races(const ObservedLaunch& observed) {
  if (observed.facts.accesses.empty() || !needs_races(observed.sink)) return nullptr;
  if (observed.facts.accesses.size() <= race::Record::max_accesses) return std::make_unique<RaceObserver>(observed);
  Finding finding = explain(NotModelled{"races in a kernel with this many memory instructions"}, {}, observed.launch);
  add_launch(observed.launch, finding);
  observed.sink.report(std::move(finding));
  return nullptr;
}

}  // namespace warpgrind::checks
