#include "report/patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t context_lines = 3;
using Lines = std::vector<std::string>;  // Each with its ending.

Lines lines_of(std::string_view text) {
  Lines lines;
  for (size_t at = 0; at < text.size(); at += lines.back().size())
    lines.emplace_back(text.substr(at, std::min(text.find('\n', at), text.size()) + 1 - at));
  return lines;
}

// As git quotes a name. `patch` needs the tab where a name has blanks.
std::string header_name(const std::string& name) {
  const auto is_odd = [](char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; };
  if (std::ranges::none_of(name, is_odd)) return contains(name, " ") ? name + '\t' : name;
  std::string quoted;
  for (const char c : name) quoted += is_odd(c) ? fmt::format("\\{:03o}", c) : std::string(1, c);
  return '"' + quoted + '"';
}

// Nothing where the file no longer holds what an edit replaces. Of edits that overlap, the first is taken.
std::optional<Lines> edited(Lines lines, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return std::pair(edit.line, edit.column); });
  const Lines original = lines;
  size_t done_up_to = 0;
  for (size_t i = 0; i < edits.size(); ++i) {
    const Edit& edit = edits[i];
    if (edit.line - 1 >= lines.size()) return std::nullopt;
    const std::string& old = original[edit.line - 1];
    const std::vector<Character> characters = characters_of(old);
    const size_t index = edit.column - 1 + (edit.line == 1 && old.starts_with("\uFEFF") ? 1 : 0);
    const size_t at = index < characters.size() ? characters[index].bytes.data() - old.data() : old.size();
    if (!std::string_view(old).substr(at).starts_with(edit.from)) return std::nullopt;
    if (i > 0 && edits[i - 1].line == edit.line && (at < done_up_to || edits[i - 1] == edit)) continue;
    std::string& line = lines[edit.line - 1];
    line.replace(line.size() - (old.size() - at), edit.from.size(),
                 old.ends_with("\r\n") ? replaced(edit.to, "\n", "\r\n") : edit.to);
    done_up_to = at + edit.from.size();
  }
  return lines;
}

std::string marked(char mark, const std::string& text) {
  std::string lines;
  for (const std::string& line : lines_of(text)) lines += mark + line;
  return text.empty() || text.ends_with('\n') ? lines : lines + "\n\\ No newline at end of file\n";
}

std::string hunks(const Lines& before, const Lines& after) {
  std::string text;
  size_t added = 0;
  for (size_t line = 0; line < before.size(); ++line) {
    if (before[line] == after[line]) continue;
    size_t last = line;
    for (size_t next = line; next < before.size() && next <= last + (2 * context_lines); ++next) {
      if (before[next] != after[next]) last = next;
    }
    const size_t begin = line - std::min(line, context_lines);
    const size_t end = std::min(before.size(), last + context_lines + 1);
    std::string body;
    size_t count = 0;
    for (size_t at = begin; at < end; ++at) {
      body += before[at] == after[at] ? marked(' ', before[at]) : marked('-', before[at]) + marked('+', after[at]);
      count += lines_of(after[at]).size();
    }
    text += fmt::format("@@ -{},{} +{},{} @@\n{}", begin + 1, end - begin, begin + added + 1, count, body);
    added += count - (end - begin);
    line = last;
  }
  return text;
}

}  // namespace

Patch patch_for(const Report& report) {
  std::map<std::string, std::vector<Edit>> by_file;
  for (const Entry& entry : report.entries) {
    for (const Edit& edit : entry.finding.edits) by_file[edit.file].push_back(edit);
  }
  Patch patch;
  if (by_file.empty()) patch.notes.emplace_back("`--fix` has no repair that is certain, so the patch is empty");
  for (const auto& [path, edits] : by_file) {
    const std::string bytes = read_file(path).value_or("");
    const Lines before = lines_of(bytes);
    const std::optional<Lines> after = edited(before, edits);
    const std::string_view obstacle = path.starts_with('/') ? "it lies outside the current directory"
                                      : is_wide_text(bytes) ? "a patch cannot hold UTF-16; save it as UTF-8"
                                      : !after              ? "it has changed since it was checked"
                                                            : "";
    if (!obstacle.empty()) {
      patch.notes.push_back(fmt::format("the patch leaves out {}: {}", path, obstacle));
    } else if (after) {
      patch.text +=
          fmt::format("--- {}\n+++ {}\n{}", header_name("a/" + path), header_name("b/" + path), hunks(before, *after));
    }
  }
  return patch;
}

}  // namespace warpgrind
