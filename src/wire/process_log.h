// A checked process's end of the wire to the command line.
#pragma once

#include <sys/types.h>

#include <mutex>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "finding/finding.h"
#include "wire/settings.h"
#include "wire/wire.h"

namespace warpgrind {

// Safe from any thread. It holds no descriptor and uses an absolute path, so the program may close descriptors and
// change directory; the child of a fork gets a log of its own once it has something to say. Where nobody collects
// logs, each finding is printed to stderr in brief.
class ProcessLog final : public FindingSink {
 public:
  explicit ProcessLog(Settings settings);
  ProcessLog(const ProcessLog&) = delete;
  ProcessLog& operator=(const ProcessLog&) = delete;
  ~ProcessLog() override;

  const Settings& settings() const { return settings_; }

  // Host frames come with absolute addresses. A finding with the identity and the stacks of an earlier one only adds
  // its count.
  void report(Finding finding) override;
  void note(Gap gap) override;
  Ticket hold(Finding finding) override;
  void withdraw(Ticket ticket) override;
  bool wants(Kind kind) const override { return !settings_.skipped_kinds.contains(kind); }
  bool may_hide(Kind kind) const override { return !wants(kind) || settings_.suppressed_kinds.contains(kind); }
  bool allows_exemptions() const override { return settings_.exemptions; }

  // The headlines of the errors since the last time that are sure to be shown, a line each.
  std::string take_errors();

  // False in the child of a fork until it has something to say, and in that of a `vfork`.
  bool belongs_to_this_process() const;

  void note_allocation(std::span<const uintptr_t> return_addresses);
  void kernel_ran();
  void set_unawaited_launches(uint64_t count);
  void answer(Answer answer);
  void hand_in(Measurements measurements);
  // Something that the user should know but that is no fault, such as why `cudaMalloc` ran out of memory. Said once.
  void remark(std::string text);
  // Names a check that this process cannot make, for the summary and `checks_skipped`.
  void skip_check(std::string name);
  void pass_on(BuildRemarks remarks);
  // warpgrind itself cannot do its job, so the run ends as `not-checked`. Ending the process is up to the caller.
  void own_failure(std::string text);
  // After the last checks at exit. Gives the status to exit with, which differs only where nobody collects findings.
  int end(int exit_status);

  // Makes `fork` safe while another thread reports. For one log of a process, which must never be destroyed.
  void survive_forks();

 private:
  LogHeader& header();
  void open_log();
  void close_log();
  void append(const Record& record);
  void append_once(const Record& record);
  // Gives the number of the record at `place`, and whether the caller is to append it. Counts a repeat otherwise.
  std::pair<size_t, bool> number_for(std::string place, uint64_t count);
  size_t enter(std::string place, Finding finding);
  void tell_allocating_calls();
  void add_to_count(size_t number, uint64_t count);

  const Settings settings_;
  std::set<uintptr_t> allocating_returns_;
  Stack untold_calls_;          // Those of them that no record has yet.
  std::recursive_mutex mutex_;  // A signal handler may report while its thread is in here.
  pid_t owner_ = 0;             // The process that the members below belong to.
  std::string path_;            // Empty where there is no log.
  LogHeader* header_ = nullptr;
  std::unordered_map<std::string, size_t> number_at_place_;
  std::set<std::string> said_;
  std::string recent_errors_;
  int status_if_uncollected_ = 0;
};

}  // namespace warpgrind
