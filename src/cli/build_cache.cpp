#include "cli/build_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "cli/installation.h"
#include "cli/nvcc_steps.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/text.h"
#include "wire/wire.h"

namespace warpgrind {
namespace {

constexpr std::string_view entry_format = "warpgrind build 1";
constexpr std::string_view entry_ending = ".build";
constexpr size_t digest_length = 32;

std::string digest_of_file(const std::string& path) {
  const std::optional<std::string> bytes = read_file(path);
  return bytes ? digest(*bytes) : std::string(digest_length, '-');
}

int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

struct stat status_of(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

std::string identity_of(const std::string& program) {
  const struct stat status = status_of(program);
  return fmt::format("{} {} {}", real_path(program), status.st_size, nanoseconds(status.st_mtim));
}

Words include_folders(const NvccLine& line) {
  Words folders = line.values_of("-I");
  for (const std::string& source : line.sources()) folders.emplace_back(folder_of(source));
  return folders;
}

// What the build read, and the places where a new file would be found in preference to one of those.
std::set<std::string> deciding_files(const NvccLine& line, const Words& dependencies) {
  std::set<std::string> files(dependencies.begin(), dependencies.end());
  files.insert(line.inputs.begin(), line.inputs.end());
  for (const std::string_view ending : {".a", ".so"}) {
    for (const std::string& path : line.library_candidates(ending)) {
      if (!file_name_of(path).starts_with("libcu")) files.insert(path);
    }
  }
  for (const std::string& folder : include_folders(line)) {
    for (const std::string& path : dependencies) {
      files.insert(fmt::format("{}/{}", folder, file_name_of(path)));
      files.insert(fmt::format("{}/{}/{}", folder, file_name_of(folder_of(path)), file_name_of(path)));
    }
  }
  return files;
}

// Takes the next line off `text`.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

// Some kernels stamp files by the coarse clock and others by the fine one, so only the fine one is never behind a
// stamp. An edit in the first tick of a build may be stamped earlier than its start, but no compiler has read the file
// by then.
int64_t BuildCache::now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return nanoseconds(time);
}

BuildCache::BuildCache(std::string folder, uint64_t max_bytes) : folder_(std::move(folder)), max_bytes_(max_bytes) {
  if (!make_private_folder(folder_)) folder_.clear();
}

std::string BuildCache::entry_path(const BuildRequest& request) const {
  const NvccLine& line = request.line;
  Words key = {std::string(entry_format),
               current_directory(),
               identity_of(request.nvcc),
               identity_of(find_program(host_compiler_of(line))),
               identity_of(tool_path()),
               identity_of(library_folder() + "/libwarpgrind_start.a"),
               identity_of(library_folder() + "/warpgrind-source"),
               fmt::format("{} {} {}", static_cast<int>(request.mode.device), request.mode.is_debug(), line.language)};
  for (const Words* words : {&line.options, &line.inputs, &line.libraries, &line.link_options, &line.overridden}) {
    key.push_back(join_words(*words));
  }
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    key.emplace_back(environment_value(name));
  }
  // Going back and forth between versions of a source then hits too.
  for (const std::string& source : line.sources()) key.push_back(digest_of_file(source));
  return fmt::format("{}/{}{}", folder_, digest(join_words(key)), entry_ending);
}

std::optional<Build> BuildCache::fetch(const BuildRequest& request) const {
  if (folder_.empty()) return std::nullopt;
  const std::string path = entry_path(request);
  const std::string entry = read_file(path).value_or("");
  std::string_view rest = entry;
  const std::string_view checksum = take_line(rest);
  if (checksum != digest(rest)) return std::nullopt;
  for (std::string_view line; !(line = take_line(rest)).empty();) {
    if (line.substr(0, digest_length) != digest_of_file(std::string(line.substr(digest_length)))) return std::nullopt;
  }
  // The records end at the program's own header, which is none.
  Build result = take_remarks(rest);
  if (result.notes.empty()) return std::nullopt;
  result.compiler_output = result.notes.back();
  result.notes.pop_back();
  if (!write_file(request.line.output, rest) || chmod(request.line.output.c_str(), 0700) != 0) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return result;
}

void BuildCache::store(const BuildRequest& request, const Build& result, int64_t started) const {
  if (folder_.empty() || result.status != 0 || !result.dependencies) return;
  // What kept them from running may be mended by the next run.
  if (std::ranges::count(result.checks_skipped, source_checks_name) > 0) return;
  const std::string path = entry_path(request);
  std::string entry;
  for (const std::string& file : *result.dependencies) {
    if (!S_ISREG(status_of(file).st_mode) || file.starts_with(request.scratch)) return;
  }
  for (const std::string& file : deciding_files(request.line, *result.dependencies)) {
    entry += digest_of_file(file) + file + '\n';
    const struct stat status = status_of(file);
    if (contains(file, "\n") || (S_ISREG(status.st_mode) && nanoseconds(status.st_ctim) > started)) return;
  }
  entry += '\n';
  entry += encode_remarks(result) + encode(Remark{result.compiler_output});
  const std::optional<std::string> program = read_file(request.line.output);
  if (!program || entry.size() + program->size() > max_bytes_ / 2) return;
  entry += *program;

  std::string draft = fmt::format("{}/XXXXXX{}", folder_, entry_ending);
  const Descriptor file(mkostemps(draft.data(), entry_ending.size(), O_CLOEXEC));
  if (!file) return;
  if (!write_all(file.get(), digest(entry) + '\n' + entry) || std::rename(draft.c_str(), path.c_str()) != 0) {
    unlink(draft.c_str());
  }
  evict();
}

// Keeps the entries that were used last.
void BuildCache::evict() const {
  std::vector<std::pair<struct stat, std::string>> entries;
  for (const std::string& path : files_in(folder_)) {
    if (path.ends_with(entry_ending)) entries.emplace_back(status_of(path), path);
  }
  std::ranges::sort(entries, std::greater(), [](const auto& entry) { return nanoseconds(entry.first.st_mtim); });
  uint64_t total = 0;
  for (const auto& [status, path] : entries) {
    total += status.st_size;
    if (total > max_bytes_) unlink(path.c_str());
  }
}

Build build_cached(const BuildRequest& request, const BuildCache& cache) {
  if (std::optional<Build> known = cache.fetch(request)) return std::move(*known);
  const int64_t started = BuildCache::now();
  Build result = build(request);
  cache.store(request, result, started);
  return result;
}

}  // namespace warpgrind
