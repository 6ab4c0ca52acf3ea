#include "wire/process_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <new>
#include <span>
#include <tuple>
#include <utility>

#include "support/files.h"
#include "support/own_process.h"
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
  std::string key = std::to_string(finding.identity());
  add_stack(key, finding.stack);
  for (const Related& related : finding.related) add_stack(key, related.stack);
  return key;
}

void print_briefly(const Finding& finding) {
  std::string text = fmt::format("warpgrind: {}[{}]: {}", finding.severity == Severity::error ? "error" : "warning",
                                 name_of(finding.kind), finding.message.str());
  for (const Frame& frame : finding.stack) {
    if (!frame.file.empty()) text += fmt::format(", at {}:{}", frame.file, frame.line);
  }
  std::erase_if(text, [](unsigned char c) { return c < ' '; });
  write_all(STDERR_FILENO, text + " (`warpgrind run` gives the full report)\n");
}

int relate_to_module(dl_phdr_info* module, size_t /*size*/, void* data) {
  Frame& frame = *static_cast<Frame*>(data);
  const uint64_t offset = frame.host_address - module->dlpi_addr;
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
    frame.module = *module->dlpi_name == '\0' ? own_executable() : real_path(module->dlpi_name);
    if (!frame.module.empty()) frame.host_address = offset;
    return 1;
  }
  return 0;
}

// Turns absolute host addresses into a file and an offset, which stay meaningful after the process has gone.
void relate_to_modules(Stack& stack) {
  for (Frame& frame : stack) {
    if (frame.host_address != 0 && frame.module.empty()) dl_iterate_phdr(relate_to_module, &frame);
  }
}

}  // namespace

void ProcessLog::survive_forks() {
  static std::recursive_mutex* const mutex = &mutex_;
  // The child's thread has another id, so it cannot unlock a recursive mutex.
  pthread_atfork([] { mutex->lock(); }, [] { mutex->unlock(); }, [] { new (mutex) std::recursive_mutex; });
}

ProcessLog::ProcessLog(Settings settings) : settings_(std::move(settings)) { open_log(); }

ProcessLog::~ProcessLog() { close_log(); }

void ProcessLog::add_to_count(size_t number, uint64_t count) {
  if (LogHeader& counts = header(); number < counts.repeats.size()) {
    counts.repeats[number] += count;
  } else {
    append(Repeat{number, count});
  }
}

std::pair<size_t, bool> ProcessLog::number_for(std::string place, uint64_t count) {
  header();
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
  tell_allocating_calls();
  append(finding);
  return number;
}

void ProcessLog::report(Finding finding) {
  if (!wants(finding.kind)) return;
  constexpr size_t longest_list = 4096;
  if (finding.severity == Severity::error && !may_hide(finding.kind) && finding.proviso == Proviso()) {
    const std::scoped_lock lock(mutex_);
    const std::string line = fmt::format("{}: {}\n", name_of(finding.kind), finding.message.str());
    if (recent_errors_.size() < longest_list && recent_errors_.find(line) == std::string::npos) recent_errors_ += line;
  }
  std::string place = place_of(finding);
  enter(std::move(place), std::move(finding));
}

std::string ProcessLog::take_errors() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(recent_errors_, {});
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
  if (ticket != no_ticket && owner_ == process_id()) add_to_count(ticket, UINT64_MAX);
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

void ProcessLog::hand_in(Measurements measurements) {
  for (CopyProfile& copy : measurements.profile.copies) relate_to_modules(copy.stack);
  const std::scoped_lock lock(mutex_);
  header();
  append(measurements);
}

void ProcessLog::answer(Answer answer) {
  relate_to_modules(answer.object.allocated_at);
  for (Step& step : answer.steps) {
    for (Stack* stack : {&step.stack, &step.launched_at, &step.object.allocated_at}) relate_to_modules(*stack);
  }
  const std::scoped_lock lock(mutex_);
  header();
  tell_allocating_calls();
  append(answer);
}

void ProcessLog::note_allocation(std::span<const uintptr_t> return_addresses) {
  const std::scoped_lock lock(mutex_);
  for (const uintptr_t address : return_addresses) {
    if (allocating_returns_.insert(address).second) untold_calls_.push_back({.host_address = address - 1});
  }
}

// Put off until a report may name a buffer, so that a clean run writes nothing.
void ProcessLog::tell_allocating_calls() {
  if (untold_calls_.empty()) return;
  relate_to_modules(untold_calls_);
  append(AllocatingCalls{std::exchange(untold_calls_, {})});
}

void ProcessLog::kernel_ran() {
  const std::scoped_lock lock(mutex_);
  ++header().kernels_run;
}

void ProcessLog::set_unawaited_launches(uint64_t count) {
  const std::scoped_lock lock(mutex_);
  header().unawaited_launches = count;
}

// No handler runs at a `vfork`, so the remembered id would be the parent's.
bool ProcessLog::belongs_to_this_process() const { return owner_ == getpid(); }

void ProcessLog::remark(std::string text) { append_once(Remark{std::move(text)}); }

void ProcessLog::skip_check(std::string name) { append_once(SkippedCheck{std::move(name)}); }

void ProcessLog::pass_on(BuildRemarks remarks) { append_once(std::move(remarks)); }

void ProcessLog::own_failure(std::string text) {
  const std::scoped_lock lock(mutex_);
  header();
  status_if_uncollected_ = exit_not_checked;
  append(OwnFailure{std::move(text)});
}

int ProcessLog::end(int exit_status) {
  const std::scoped_lock lock(mutex_);
  if (owner_ != process_id()) return exit_status;
  header_->ended = 1;
  return path_.empty() && status_if_uncollected_ != 0 ? status_if_uncollected_ : exit_status;
}

LogHeader& ProcessLog::header() {
  if (owner_ != process_id()) {
    close_log();
    open_log();
  }
  return *header_;
}

void ProcessLog::open_log() {
  owner_ = process_id();
  void* mapping = MAP_FAILED;
  if (!settings_.log_folder.empty()) {
    // Names sort by starting time.
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    path_ = fmt::format("{}/{:020}-{}", settings_.log_folder, now, owner_);
    const Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file && posix_fallocate(file.get(), 0, sizeof(LogHeader)) == 0) {
      mapping = mmap(nullptr, sizeof(LogHeader), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    }
  }
  if (mapping == MAP_FAILED) path_.clear();
  header_ = path_.empty() ? new LogHeader : new (mapping) LogHeader;
  append(ProcessStart{static_cast<uint64_t>(owner_), static_cast<uint64_t>(getppid()), current_directory(),
                      own_command_line()});
}

void ProcessLog::close_log() {
  if (path_.empty()) {
    delete header_;
  } else {
    munmap(header_, sizeof(LogHeader));
  }
  number_at_place_.clear();
  said_.clear();
  status_if_uncollected_ = 0;
}

void ProcessLog::append(const Record& record) {
  const int programs_errno = errno;
  if (!path_.empty()) {
    const Descriptor file(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file || !write_all(file.get(), encode(record))) header_->write_error = errno;
  } else if (const auto* finding = std::get_if<Finding>(&record)) {
    print_briefly(*finding);
  } else if (const auto* failure = std::get_if<OwnFailure>(&record)) {
    write_all(STDERR_FILENO, fmt::format("warpgrind: not checked: {}\n", failure->text));
  }
  errno = programs_errno;
}

void ProcessLog::append_once(const Record& record) {
  const std::scoped_lock lock(mutex_);
  header();
  const bool has_room = said_.size() < max_remarks || !std::holds_alternative<Remark>(record);
  if (has_room && said_.insert(encode(record)).second) append(record);
}

}  // namespace warpgrind
