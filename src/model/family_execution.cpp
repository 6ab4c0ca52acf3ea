// Decides which member of a family runs next.
#include <algorithm>
#include <list>
#include <set>

#include "model/family.h"

namespace warpgrind {
namespace {

class FamilyExecution final : public Execution {
 public:
  FamilyExecution(Launch root, const KernelFacts& facts, KernelWatcher& watcher, StartMember start)
      : family_(std::move(root)), watcher_(watcher.watch(family_.member(0).launch, facts)), start_(std::move(start)) {}

  State advance() override {
    while (result_.ending == LaunchResult::Ending::completed) {
      bool polls = false;
      bool has_finished_some = false;
      for (auto next = running_.begin(); next != running_.end();) {
        const State state = next->execution->advance();
        polls |= state == State::polling;
        has_finished_some |= state == State::finished;
        enrol_newcomers();
        next = state == State::finished ? finish(next) : std::next(next);
      }
      if (!ready_.empty()) {
        const uint32_t number = ready_.extract(ready_.begin()).value();
        running_.push_back({number, start_(family_.member(number).launch, *watcher_)});
      } else if (running_.empty()) {
        break;
      } else if (!has_finished_some) {
        return polls ? State::polling : State::stalled;
      }
    }
    return State::finished;
  }

  bool polls_host_memory() const override {
    return std::ranges::any_of(running_, [](const Running& each) { return each.execution->polls_host_memory(); });
  }
  const Site* waiting_place() const override {
    return running_.empty() ? nullptr : running_.front().execution->waiting_place();
  }
  bool is_stalled_for_good() const override {
    return std::ranges::all_of(running_, [](const Running& each) { return each.execution->is_stalled_for_good(); });
  }
  void end_as_deadlock() override {
    for (const Running& each : running_) each.execution->end_as_deadlock();
  }
  void report_timeout() override {
    if (!running_.empty()) running_.back().execution->report_timeout();
  }

  LaunchResult take_result() override {
    while (!running_.empty()) finish(running_.begin());
    watcher_.reset();
    for (auto& [base, footprint] : footprints_) result_.footprints.push_back(std::move(footprint));
    return std::move(result_);
  }

 private:
  struct Running {
    uint32_t number = 0;
    std::unique_ptr<Execution> execution;
  };
  struct Progress {
    uint32_t obstacles = 0;
    // Its own threads count as one, and so does each child.
    uint32_t incomplete = 1;
    uint32_t incomplete_tails = 0;
    std::vector<uint32_t> followers;
    std::optional<uint32_t> first_tail;
  };

  void enrol_newcomers() {
    for (uint32_t number = progress_.size(); number < family_.size(); ++number) {
      const Family::Member& member = family_.member(number);
      Progress& own = progress_.emplace_back();
      Progress& parent = progress_[member.parent];
      ++parent.incomplete;
      if (member.is_tail && parent.incomplete_tails++ == 0) {
        parent.first_tail = number;
        ++own.obstacles;
      }
      for (const uint32_t earlier : member.after) {
        if (progress_[earlier].incomplete == 0) continue;
        progress_[earlier].followers.push_back(number);
        ++own.obstacles;
      }
      if (own.obstacles == 0) ready_.insert(number);
    }
  }

  void clear_obstacle(uint32_t number) {
    if (--progress_[number].obstacles == 0) ready_.insert(number);
  }

  void count_down(uint32_t number) {
    while (true) {
      Progress& own = progress_[number];
      if (--own.incomplete == own.incomplete_tails && own.first_tail)
        clear_obstacle(*std::exchange(own.first_tail, std::nullopt));
      if (own.incomplete != 0 || number == 0) return;
      for (const uint32_t follower : own.followers) clear_obstacle(follower);
      number = family_.member(number).parent;
    }
  }

  std::list<Running>::iterator finish(std::list<Running>::iterator running) {
    absorb(running->execution->take_result());
    enrol_newcomers();
    count_down(running->number);
    return running_.erase(running);
  }

  void absorb(LaunchResult part) {
    if (result_.ending == LaunchResult::Ending::completed) result_.ending = part.ending;
    for (const auto flag :
         {&LaunchResult::illegal_address, &LaunchResult::misaligned_address, &LaunchResult::may_have_missed_others,
          &LaunchResult::has_fences, &LaunchResult::is_device_lost})
      result_.*flag |= part.*flag;
    for (auto& buffer : part.missed) {
      if (std::ranges::count(result_.missed, buffer) == 0) result_.missed.push_back(std::move(buffer));
    }
    result_.output += part.output;
    result_.assertion_output += part.assertion_output;
    if (result_.printed_at == nullptr) result_.printed_at = part.printed_at;
    for (Footprint& footprint : part.footprints) footprints_[footprint.allocation->base].absorb(footprint);
  }

  Family family_;
  std::unique_ptr<LaunchWatcher> watcher_;
  StartMember start_;
  std::deque<Progress> progress_{1};
  std::set<uint32_t> ready_{0};
  std::list<Running> running_;
  std::map<Address, Footprint> footprints_;
  LaunchResult result_;
};

}  // namespace

std::unique_ptr<Execution> run_family(Launch root, const KernelFacts& facts, KernelWatcher& watcher,
                                      StartMember start) {
  return std::make_unique<FamilyExecution>(std::move(root), facts, watcher, std::move(start));
}

}  // namespace warpgrind
