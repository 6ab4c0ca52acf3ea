#include "report/html/profile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "report/html/markup.h"
#include "report/profile/wording.h"

namespace warpgrind::html {
namespace {

constexpr uint32_t longest_gap = 12;

// The lanes that want each word, by its offset.
std::map<int64_t, std::vector<size_t>> lanes_by_word(const SampleRequest& request) {
  std::map<int64_t, std::vector<size_t>> words;
  for (size_t lane = 0; lane < request.offsets.size(); ++lane) {
    // A wild address may be anything.
    if (request.offsets[lane] < 0 || request.offsets[lane] > INT64_MAX / 2) continue;
    for (uint32_t at = 0; at < std::min(request.width, sector_bytes); at += bank_bytes)
      words[(request.offsets[lane] + at) / bank_bytes * bank_bytes].push_back(lane);
  }
  return words;
}

std::string word_cell(const std::vector<size_t>& lanes) {
  return fmt::format(R"(<i class="used" title="lanes {}">{}{}</i>)", fmt::join(lanes, ", "), lanes[0],
                     lanes.size() > 1 ? "+" : "");
}

std::string picture_of_sectors(const SampleRequest& request) {
  const auto words = lanes_by_word(request);
  std::string boxes;
  for (auto word = words.begin(); word != words.end();) {
    const int64_t start = word->first / sector_bytes * sector_bytes;
    boxes += fmt::format(R"(<span title="bytes {} to {}">)", start, start + sector_bytes - 1);
    for (int64_t at = 0; at < sector_bytes; at += bank_bytes)
      boxes += word != words.end() && word->first - start == at ? word_cell((word++)->second) : "<i></i>";
    boxes += "</span>";
  }
  return fmt::format(
      R"(<figure><figcaption>Sectors of one warp's {}: {}, where {} would do. Each box is a sector, with the lanes that use its words.</figcaption><div class="sectors">{}</div></figure>)",
      request.is_store ? "store" : "load", request.cost, request.fewest, boxes);
}

std::string picture_of_banks(const SampleRequest& request) {
  std::array<std::string, bank_count> banks;
  for (const auto& [offset, lanes] : lanes_by_word(request))
    banks[static_cast<uint64_t>(offset) % bank_row_bytes / bank_bytes] += word_cell(lanes);
  std::string columns;
  for (size_t bank = 0; bank < bank_count; ++bank)
    columns += fmt::format("<span><small>{}</small>{}</span>", bank, banks[bank].empty() ? "<i></i>" : banks[bank]);
  return fmt::format(
      R"(<figure><figcaption>Wavefronts of one warp's {}: {}, where {} would do. Each column is a bank, which serves one word at a time.</figcaption><div class="banks">{}</div></figure>)",
      request.is_store ? "store" : "load", request.cost, request.fewest, columns);
}

std::string row_of(std::string_view number, const Cells& cells, std::string_view code) {
  std::string row = fmt::format("<small>{}</small><code>{}</code>", number, escaped(code));
  for (const std::string& cell : cells) row += "<span>" + escaped(cell) + "</span>";
  return row;
}

std::string listing_of(const KernelProfile& kernel, SourceFiles& files) {
  uint64_t most = 1;
  for (const LineProfile& line : kernel.lines) most = std::max(most, line.counts.traffic());
  std::string rows;
  const LineProfile* previous = nullptr;
  for (const LineProfile& line : kernel.lines) {
    const std::vector<std::string>& texts = files.lines(line.file);
    if (previous == nullptr || previous->file != line.file) {
      rows += fmt::format(R"(<div class="row heading">{}</div>)", row_of("", headings_of_counts(), line.file));
    } else if (line.line > previous->line && line.line - previous->line <= longest_gap && line.line <= texts.size() &&
               texts[line.line - 1] == line.text) {
      for (uint32_t number = previous->line + 1; number < line.line; ++number)
        rows += fmt::format(R"(<div class="row">{}</div>)", row_of(std::to_string(number), {}, texts[number - 1]));
    }
    previous = &line;
    const std::string row = fmt::format(R"( class="row" style="--cost:{}%">{})", 50 * line.counts.traffic() / most,
                                        row_of(std::to_string(line.line), cells_of(line.counts), line.text));
    const std::string pictures = (line.global.offsets.empty() ? "" : picture_of_sectors(line.global)) +
                                 (line.shared.offsets.empty() ? "" : picture_of_banks(line.shared));
    rows += pictures.empty() ? "<div" + row + "</div>"
                             : fmt::format("<details{}><summary{}</summary>{}</details>",
                                           line.counts.traffic() == most ? " open" : "", row, pictures);
  }
  return R"(<div class="costs">)" + rows + "</div>";
}

std::string card_of(const SpeedAdvice& advice) {
  return fmt::format(
      R"(<section class="watch advice"><p><b>advice: {}</b> <small>{}:{}</small></p><h3>{}</h3><p><code>{}</code></p><p class="help"><b>help</b> {}</p></section>)",
      escaped(advice.kind), escaped(advice.file), advice.line, prose(advice.message), escaped(advice.text),
      prose(advice.help));
}

}  // namespace

std::string section_of(const Profile& profile, SourceFiles& files) {
  std::string html = "<h2>Profile</h2>";
  for (const SpeedAdvice& advice : profile.advice) html += card_of(advice);
  std::string changes;
  for (const ProfileChange& change : profile.changes) {
    if (!is_telling(change)) continue;
    changes += "<tr>";
    for (const std::string& cell : cells_of(change)) changes += "<td>" + escaped(cell) + "</td>";
    changes += "</tr>";
  }
  if (!changes.empty())
    html +=
        R"(<section class="watch"><h3>Changes</h3><table><tr><td>kernel</td><td>count</td><td>before</td><td>after</td><td></td></tr>)" +
        changes + "</table></section>";
  for (const KernelProfile& kernel : profile.kernels) {
    html += fmt::format(R"(<section class="watch kernel"><h3><code>{}</code></h3>)", escaped(kernel.name));
    for (const std::string& fact : facts_of(kernel, profile.architecture))
      html += "<p><small>" + escaped(fact) + "</small></p>";
    html += listing_of(kernel, files) + "</section>";
  }
  std::string copies;
  for (const CopyProfile& copy : profile.copies) copies += "<p>" + escaped(fact_of(copy)) + "</p>";
  return html + (copies.empty() ? "" : R"(<section class="watch"><h3>Copies</h3>)" + copies + "</section>");
}

}  // namespace warpgrind::html
