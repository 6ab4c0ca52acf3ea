#include "cpu/machine/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <string>

namespace warpgrind::cpu {
namespace {

constexpr std::chrono::seconds quiet_time{2};
constexpr std::chrono::milliseconds update_interval{250};
constexpr size_t longest_name = 32;

// A line that cannot be written is no loss.
void overwrite_line(const std::string& text) {
  const std::string line = "\r\x1b[K" + text;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace

ProgressLine::ProgressLine(const Launch& launch, bool enabled)
    : launch_(launch), enabled_(enabled), started_(Clock::now()), next_update_(started_ + quiet_time) {}

void ProgressLine::show(uint64_t blocks_done) {
  if (!enabled_ || Clock::now() < next_update_) return;
  next_update_ = Clock::now() + update_interval;
  shown_ = true;
  std::string name = launch_.kernel->name.substr(0, longest_name);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - started_).count();
  overwrite_line(fmt::format("warpgrind: {}: block {} of {}, {} s", name, blocks_done, launch_.grid.count(), seconds));
}

void ProgressLine::clear() {
  if (shown_) overwrite_line("");
  shown_ = false;
}

}  // namespace warpgrind::cpu
