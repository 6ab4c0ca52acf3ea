#include "report/profile/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/excerpt.h"
#include "report/profile/wording.h"
#include "support/characters.h"
#include "support/files.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t most_kernels = 10;
constexpr size_t most_lines = 10;
constexpr size_t most_copies = 6;
constexpr size_t most_advice = 10;

// The first `left` columns and the last are set to the left. One with nothing under its heading is left out.
std::string table_of(const std::vector<Cells>& rows, size_t left) {
  std::vector<std::string> lines(rows.size());
  for (size_t column = 0; column < rows[0].size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const Cells& row) { return row[column].empty(); })) continue;
    size_t width = 0;
    for (const Cells& row : rows) width = std::max(width, display_width(row[column]));
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string padding(width - display_width(rows[i][column]), ' ');
      lines[i] += "  " + (column + 1 == rows[0].size() ? rows[i][column]
                          : column < left              ? rows[i][column] + padding
                                                       : padding + rows[i][column]);
    }
  }
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return text;
}

// The `most` largest, in their order.
template <class Item, class Size>
std::vector<const Item*> largest(const std::vector<Item>& items, size_t most, Size size) {
  std::vector<const Item*> chosen;
  chosen.reserve(items.size());
  for (const Item& item : items) chosen.push_back(&item);
  std::ranges::stable_sort(chosen, std::greater(), [&](const Item* item) { return size(*item); });
  chosen.resize(std::min(most, chosen.size()));
  std::ranges::sort(chosen);
  return chosen;
}

std::string render(const KernelProfile& kernel, uint32_t architecture, Palette paint) {
  std::string text = paint(bold, printable(fmt::format("kernel `{}`", kernel.name))) + '\n';
  for (const std::string& fact : facts_of(kernel, architecture)) text += "  " + fact + '\n';
  std::vector<Cells> rows;
  const auto add_row = [&](std::string place, Cells cells, std::string source) {
    cells.insert(cells.begin(), std::move(place));
    rows.emplace_back(std::move(cells)).push_back(std::move(source));
  };
  add_row("line", headings_of_counts(), "source");
  const auto cost = [](const LineProfile& line) {
    return line.counts.traffic() + line.counts.divergent_branches +
           (line.counts.float_operations + line.counts.double_operations) / 32;
  };
  for (const LineProfile* line : largest(kernel.lines, most_lines, cost)) {
    if (cost(*line) != 0)
      add_row(fmt::format("{}:{}", file_name_of(line->file), line->line), cells_of(line->counts),
              std::string(trimmed(line->text)));
  }
  return text + (rows.size() > 1 ? '\n' + table_of(rows, 1) : "") + '\n';
}

std::string render(const SpeedAdvice& advice, Palette paint) {
  const size_t gutter = std::to_string(advice.line).size();
  const std::string indent(gutter, ' ');
  std::string text =
      paint(cyan, fmt::format("advice[{}]", advice.kind)) + paint(bold, ": " + printable(advice.message)) + '\n';
  if (const std::string_view code = trimmed(advice.text); !code.empty()) {
    const Location place{advice.file, advice.line, static_cast<uint32_t>(code.data() - advice.text.data() + 1),
                         static_cast<uint32_t>(characters_of(code).size()), advice.text};
    text += render_excerpt(
        {{place, advice.saved_bytes != 0 ? size_text(advice.saved_bytes) + " of traffic to save" : "", '^', cyan}},
        gutter, paint);
    text += fmt::format("{} {}\n", indent, paint(blue, "|"));
  } else {
    text += fmt::format("{}{} {}:{}\n", indent, paint(blue, "-->"), printable(advice.file), advice.line);
  }
  return text + fmt::format("{} {} {}: {}\n\n", indent, paint(blue, "="), paint(bold, "help"), advice.help);
}

}  // namespace

std::string render_profile(const Profile& profile, Palette paint, bool only_advice) {
  std::string text;
  for (const KernelProfile* kernel :
       largest(profile.kernels, most_kernels, [](const KernelProfile& each) { return each.total().traffic(); }))
    text += render(*kernel, profile.architecture, paint);
  if (profile.kernels.size() > most_kernels)
    text += counted(profile.kernels.size() - most_kernels, "more kernel") + " in `--json` and `--html`\n\n";
  if (!profile.copies.empty()) text += paint(bold, "copies") + '\n';
  for (const CopyProfile* copy : largest(profile.copies, most_copies, std::mem_fn(&CopyProfile::bytes)))
    text += "  " + printable(fact_of(*copy)) + '\n';
  if (!profile.copies.empty()) text += '\n';
  if (only_advice) text.clear();
  std::vector<Cells> changes = {{"kernel", "count", "before", "after", "change"}};
  for (const ProfileChange& change : profile.changes) {
    if (is_telling(change)) changes.push_back(cells_of(change));
  }
  if (changes.size() > 1) text += paint(bold, "changes") + '\n' + table_of(changes, 2) + '\n';
  for (const SpeedAdvice* advice : largest(profile.advice, most_advice, std::mem_fn(&SpeedAdvice::saved_bytes)))
    text += render(*advice, paint);
  return text;
}

std::string render_advice_like_gcc(const Profile& profile) {
  std::string text;
  for (const SpeedAdvice& advice : profile.advice)
    text += printable(fmt::format("{}:{}:1: note: {}; {} [{}]", advice.file, advice.line, advice.message, advice.help,
                                  advice.kind)) +
            '\n';
  return text;
}

}  // namespace warpgrind
