#include "wire/process_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <new>
#include <tuple>

#include "attach/this_process.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/exit_status.h"

namespace warpgrind {
namespace {

constexpr size_t max_remarks = 100;

// A recursion would make a new stack for each of its paths, so each frame counts once, in no particular order.
void add_stack(std::string& key, const Stack& stack) {
  const auto position = [](const Frame* frame) {
    return std::tie(frame->host_address, frame->line, frame->column, frame->file);
  };
  std::vector<const Frame*> frames;
  for (const Frame& frame : stack) frames.push_back(&frame);
  if (!frames.empty()) std::ranges::sort(frames.begin() + 1, frames.end(), {}, position);
  frames.erase(std::ranges::unique(frames, {}, position).begin(), frames.end());
  for (const Frame* each : frames) {
    const Frame& frame = *each;
    key += frame.file;
    for (const uint64_t number : {uint64_t{frame.line}, uint64_t{frame.column}, frame.host_address}) {
      key.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
  }
  key += '|';
}

// Equal for findings that are repeats of one another.
std::string place_of(const Finding& finding) {
  std::string key = {static_cast<char>(finding.kind), static_cast<char>(finding.severity)};
  add_stack(key, finding.stack);
  for (const Related& related : finding.related) add_stack(key, related.stack);
  return key + without_numbers(finding.message);
}

void print_briefly(Finding finding) {
  for (size_t i = 0; i < finding.related.size(); ++i) {
    finding.message = replaced(finding.message, buffer_name_marker(i), "buffer");
  }
  std::string text = fmt::format("warpgrind: {}[{}]: {}", finding.severity == Severity::error ? "error" : "warning",
                                 name_of(finding.kind), finding.message);
  for (const Frame& frame : finding.stack) {
    if (!frame.file.empty()) text += fmt::format(", at {}:{}", frame.file, frame.line);
  }
  std::erase_if(text, [](unsigned char c) { return c < ' '; });
  write_all(STDERR_FILENO, text + " (`warpgrind run` gives the full report)\n");
}

Settings settings_of_this_process() {
  restart_with_bounded_stack();
  const std::optional<std::string> text = inherited_settings();
  if (!text) {
    restart_under_warpgrind();
    return {};
  }
  if (std::optional<Settings> settings = decode_settings(*text)) return *settings;
  write_all(STDERR_FILENO, "warpgrind: this program was built by another version of warpgrind: build it again\n");
  _exit(exit_not_checked);
}

}  // namespace

ProcessLog& ProcessLog::get() {
  static ProcessLog* const log = [] {
    auto* made = new ProcessLog(settings_of_this_process());
    // The child's thread has another id, so it cannot unlock a recursive mutex.
    pthread_atfork([] { get().mutex_.lock(); }, [] { get().mutex_.unlock(); },
                   [] { new (&get().mutex_) std::recursive_mutex; });
    return made;
  }();
  return *log;
}

ProcessLog::ProcessLog(Settings settings) : settings_(std::move(settings)) { open_stream(); }

ProcessLog::~ProcessLog() { close_stream(); }

void ProcessLog::add_to_count(size_t number, uint64_t count) {
  if (Tally& counts = tally(); number < counts.repeats.size()) {
    counts.repeats[number] += count;
  } else {
    append(Repeat{number, count});
  }
}

std::pair<size_t, bool> ProcessLog::number_for(std::string place, uint64_t count) {
  tally();
  const auto [entry, is_new] = number_at_place_.try_emplace(std::move(place), number_at_place_.size());
  if (!is_new) add_to_count(entry->second, count);
  return {entry->second, is_new};
}

size_t ProcessLog::enter(std::string place, Finding finding) {
  const std::scoped_lock lock(mutex_);
  const auto [number, is_new] = number_for(std::move(place), finding.count);
  // Only the command line can tell whether a proviso holds.
  if (!is_new || (path_.empty() && finding.proviso != Proviso())) return number;
  if (finding.severity == Severity::error) {
    const int status = finding.kind == Kind::unsupported ? exit_not_checked : exit_errors;
    status_if_uncollected_ = std::max(status_if_uncollected_, status);
  }
  relate_to_modules(finding.stack);
  relate_to_modules(finding.proviso.declaration);
  for (Related& related : finding.related) relate_to_modules(related.stack);
  append(finding);
  return number;
}

void ProcessLog::report(Finding finding) {
  if (!wants(finding.kind)) return;
  std::string place = place_of(finding);
  enter(std::move(place), std::move(finding));
}

FindingSink::Ticket ProcessLog::hold(Finding finding) {
  if (!wants(finding.kind)) return no_ticket;
  // A printed line cannot be withdrawn, so it stands for the finding that follows it too.
  std::string place = (path_.empty() ? "" : "held") + place_of(finding);
  finding.count = 1;
  return enter(std::move(place), std::move(finding));
}

void ProcessLog::withdraw(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  if (ticket != no_ticket && owner_ == getpid()) add_to_count(ticket, UINT64_MAX);
}

void ProcessLog::note(Gap gap) {
  const GapFacts& facts = facts_of(gap.reason);
  if (!wants(facts.kind)) return;
  std::string place(facts.name);
  add_stack(place, gap.stack);
  const std::scoped_lock lock(mutex_);
  if (!number_for(std::move(place), gap.count).second) return;
  relate_to_modules(gap.stack);
  append(gap);
}

void ProcessLog::kernel_ran() {
  const std::scoped_lock lock(mutex_);
  ++tally().kernels_run;
}

void ProcessLog::remark(std::string text) { append_once(Remark{std::move(text)}); }

void ProcessLog::skip_check(std::string name) { append_once(SkippedCheck{std::move(name)}); }

void ProcessLog::own_failure(std::string text) {
  const std::scoped_lock lock(mutex_);
  tally();
  status_if_uncollected_ = exit_not_checked;
  append(OwnFailure{std::move(text)});
}

int ProcessLog::end(int exit_status) {
  const std::scoped_lock lock(mutex_);
  if (owner_ != getpid()) return exit_status;
  tally_->ended = 1;
  return path_.empty() && status_if_uncollected_ != 0 ? status_if_uncollected_ : exit_status;
}

Tally& ProcessLog::tally() {
  if (owner_ != getpid()) {
    close_stream();
    open_stream();
  }
  return *tally_;
}

void ProcessLog::open_stream() {
  owner_ = getpid();
  void* mapping = MAP_FAILED;
  if (!settings_.stream_folder.empty()) {
    // Names sort by starting time.
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    path_ = fmt::format("{}/{:020}-{}", settings_.stream_folder, now, owner_);
    const Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file && posix_fallocate(file.get(), 0, sizeof(Tally)) == 0) {
      mapping = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    }
  }
  if (mapping == MAP_FAILED) path_.clear();
  tally_ = path_.empty() ? new Tally : new (mapping) Tally;
  append(ProcessStart{static_cast<uint64_t>(owner_), static_cast<uint64_t>(getppid()), current_directory(),
                      own_command_line()});
}

void ProcessLog::close_stream() {
  if (path_.empty()) {
    delete tally_;
  } else {
    munmap(tally_, sizeof(Tally));
  }
  number_at_place_.clear();
  said_.clear();
  status_if_uncollected_ = 0;
}

void ProcessLog::append(const Record& record) {
  const int programs_errno = errno;
  if (!path_.empty()) {
    const Descriptor file(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file || !write_all(file.get(), encode(record))) tally_->write_error = errno;
  } else if (const auto* finding = std::get_if<Finding>(&record)) {
    print_briefly(*finding);
  } else if (const auto* failure = std::get_if<OwnFailure>(&record)) {
    write_all(STDERR_FILENO, fmt::format("warpgrind: not checked: {}\n", failure->text));
  }
  errno = programs_errno;
}

void ProcessLog::append_once(const Record& record) {
  const std::scoped_lock lock(mutex_);
  tally();
  const bool has_room = said_.size() < max_remarks || std::holds_alternative<SkippedCheck>(record);
  if (has_room && said_.insert(encode(record)).second) append(record);
}

}  // namespace warpgrind
