#include "source/unit.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind::source {
namespace {

bool is_plain_file(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string resolve(const Include& include, const std::string& includer, const std::vector<std::string>& folders) {
  if (include.name.starts_with('/')) return include.name;
  std::string beside = includer.substr(0, includer.rfind('/') + 1) + include.name;
  if (include.quoted && is_plain_file(beside)) return beside;
  for (const std::string& folder : folders) {
    std::string path = folder + '/' + include.name;
    // A toolkit's headers need no mending, and there are thousands of them.
    if (is_plain_file(path)) return is_plain_file(folder + "/cuda_runtime.h") ? "" : path;
  }
  return {};
}

bool append_file(std::vector<SourceFile>& unit, const std::string& path) {
  const std::optional<std::string> bytes = is_plain_file(path) ? read_file(path) : std::nullopt;
  if (bytes)
    unit.push_back(
        {path, text_of_file(*bytes), is_wide_text(*bytes) || path_with_escapes(real_path(path)) != real_path(path)});
  return bytes.has_value();
}

}  // namespace

std::vector<SourceFile> read_unit(const std::string& path, const std::vector<std::string>& include_folders) {
  std::vector<SourceFile> unit;
  append_file(unit, path);
  std::map<std::string, size_t> index_of = {{real_path(path), 0}};
  for (size_t i = 0; i < unit.size(); ++i) {
    for (const Include& include : includes_of(unit[i].text)) {
      const std::string header = resolve(include, unit[i].path, include_folders);
      const std::string identity = real_path(header);
      if (!index_of.contains(identity)) {
        if (!append_file(unit, header)) continue;
        index_of[identity] = unit.size() - 1;
      }
      unit[i].headers.push_back({include, index_of[identity]});
    }
  }
  return unit;
}

bool mentions(const std::vector<SourceFile>& unit, std::string_view word) {
  return std::ranges::any_of(unit, [&](const SourceFile& file) { return contains(file.text, word); });
}

bool needs_cuda(const std::vector<SourceFile>& unit) {
  // A header follows its first includer, so one pass finds those that are certainly read.
  std::vector<bool> read(unit.size());
  for (size_t i = 0; i < unit.size(); ++i) {
    if (i > 0 && !read[i]) continue;
    if (holds_device_code(unit[i].text)) return true;
    for (const SourceFile::Header& header : unit[i].headers) {
      if (!header.include.guarded) read[header.index] = true;
    }
  }
  return false;
}

}  // namespace warpgrind::source
