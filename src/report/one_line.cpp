#include "report/one_line.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

std::string line_at(const std::optional<Location>& location, std::string_view level, std::string text) {
  const std::string place =
      location ? fmt::format("{}:{}:{}", location->file, std::max(location->line, 1U), std::max(location->column, 1U))
               : "warpgrind";
  return printable(fmt::format("{}: {}: {}", place, level, replaced(std::move(text), "\n", " "))) + '\n';
}

}  // namespace

std::string render_like_gcc(const Entry& entry) {
  const Finding& finding = entry.finding;
  const std::optional<Location> place = first_location_of(entry);
  std::string text =
      line_at(place, name_of(finding.severity), fmt::format("{} [{}]", finding.message.str(), name_of(finding.kind)));
  if (!finding.label.empty()) text += line_at(place, "note", finding.label.str());
  for (size_t i = 1; i < entry.spot.callers.size(); ++i) {
    const Frame& caller = entry.spot.callers[i];
    if (caller != entry.spot.callers[i - 1])
      text += line_at(Location{caller.file, caller.line, caller.column}, "note", "called from here");
  }
  for (size_t i = 0; i < finding.related.size(); ++i) {
    const std::optional<Location>& related = entry.related_spots[i].location;
    if (related) text += line_at(related, "note", finding.related[i].message.str());
  }
  for (const Text& note : finding.notes) text += line_at(place, "note", note.str());
  if (!finding.help.empty()) text += line_at(place, "note", "help: " + finding.help.str());
  return text;
}

std::string warnings_like_gcc(std::string_view compiler_output) {
  std::string text;
  for (const std::string_view line : split(compiler_output, '\n')) {
    // nvcc writes `prog.cu(19): warning #550-D: text`.
    const size_t close = line.find("): warning");
    const size_t open = line.rfind('(', close);
    const size_t words = close == std::string_view::npos ? close : line.find(": ", close + 2);
    if (words != std::string_view::npos && open != std::string_view::npos) {
      text += fmt::format("{}:{}:1: warning{}\n", line.substr(0, open), line.substr(open + 1, close - open - 1),
                          line.substr(words));
    } else if (contains(line, ": warning: ")) {
      text += fmt::format("{}\n", line);
    }
  }
  return text;
}

}  // namespace warpgrind
