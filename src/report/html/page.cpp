#include "report/html/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/html/listing.h"
#include "report/html/markup.h"
#include "report/html/pictures.h"
#include "report/html/profile.h"
#include "report/summary.h"
#include "report/watches.h"
#include "support/text.h"

namespace warpgrind {
namespace html {
namespace {

constexpr std::string_view style =
#include "page.css.inc"
    ;
constexpr std::string_view script =
#include "page.js.inc"
    ;

constexpr uint32_t lines_around_finding = 1;
constexpr uint32_t lines_around_in_source = 400;
// The page of a whole class should stay small enough to open.
constexpr size_t max_sources = 50;

using AnnotationsByFile = std::vector<std::vector<Annotation>>;

void annotate(AnnotationsByFile& by_file, const Spot& spot, std::string html, std::string_view look) {
  if (!spot.location) return;
  auto file = std::ranges::find(by_file, spot.location->file, [](const auto& in) { return in.front().location.file; });
  if (file == by_file.end()) file = by_file.emplace(file);
  file->push_back({*spot.location, std::move(html), look});
}

std::string list_of(const std::vector<std::string>& texts, std::string_view look) {
  std::string items;
  for (const std::string& text : texts) items += "<li>" + prose(text) + "</li>";
  return items.empty() ? "" : fmt::format(R"(<ul class="{}">{}</ul>)", look, items);
}

std::string call_stack(const Stack& stack) {
  if (stack.size() < 2) return {};
  std::string items;
  for (const Frame& frame : stack) {
    items += fmt::format("<li><code>{}</code> <small>{}:{}</small></li>", escaped(frame.function), escaped(frame.file),
                         frame.line);
  }
  return "<details><summary>call stack</summary><ol>" + items + "</ol></details>";
}

std::string card(const Entry& entry, size_t number, bool names_command, SourceFiles& files) {
  const Finding& finding = entry.finding;
  const std::string_view severity = name_of(finding.severity);
  AnnotationsByFile by_file;
  std::vector<std::string> notes;
  const auto place = [&](const Spot& spot, const std::string& text, std::string_view look) {
    annotate(by_file, spot, prose(text), look);
    if (!spot.location && !text.empty()) notes.push_back(text);
  };
  place(entry.spot, finding.label.str(), severity);
  for (size_t i = 0; i < finding.related.size(); ++i)
    place(entry.related_spots[i], finding.related[i].message.str(), "related");
  for (const Text& note : finding.notes) notes.push_back(note.str());
  if (names_command && !entry.command.empty()) notes.push_back("in `" + entry.command + '`');

  std::string listings;
  for (const std::vector<Annotation>& in_file : by_file) {
    const Location& first = in_file.front().location;
    listings += fmt::format(R"(<p class="file">{}:{}</p>{})", escaped(first.file), first.line,
                            listing_of(in_file, lines_around_finding, files));
  }
  const std::string times =
      finding.count > 1 && !is_found_in_source(finding.kind) ? fmt::format("{} times", finding.count) : "";
  return fmt::format(R"(<article id="finding-{0}" class="{1}" data-kind="{2}" data-run="{3}">
<p class="tags"><a class="tag {1}" href="#finding-{0}">{1}: {2}</a> <b>{3}</b> <small>{4}</small></p><h3>{5}</h3>
<div class="body"><div>{6}</div>{7}</div>{8}{9}{10}</article>
)",
                     number, severity, name_of(finding.kind), escaped(entry.run), times, prose(finding.message.str()),
                     listings, pictures_of(entry), list_of(notes, "notes"),
                     finding.help.empty() ? "" : R"(<p class="help"><b>help</b> )" + prose(finding.help.str()) + "</p>",
                     call_stack(finding.stack));
}

std::string card(const Watch& watch) {
  std::string rows;
  for (const WatchRow& row : rows_of(watch)) {
    rows += fmt::format("<tr><td>{}</td><td>{}</td></tr>", escaped(row.place),
                        row.is_code ? "<code><b>" + escaped(row.text) + "</b></code>" : prose(row.text));
  }
  return fmt::format(R"(<section class="watch"><h3>{}</h3><table>{}</table></section>)", prose(title_of(watch)), rows);
}

std::map<Kind, size_t> count_kinds(const Report& report) {
  std::map<Kind, size_t> counts;
  for (const Entry& entry : report.entries) ++counts[entry.finding.kind];
  return counts;
}

std::string filters(const Report& report) {
  if (report.entries.empty()) return {};
  std::string controls;
  for (const auto& [kind, count] : count_kinds(report)) {
    controls += fmt::format(R"(<label><input type="checkbox" value="{0}" checked> {0} <small>{1}</small></label>)",
                            name_of(kind), count);
  }
  if (!report.runs.empty()) {
    controls += R"(<select aria-label="program"><option value="">all programs</option>)";
    for (const Run& run : report.runs)
      controls += fmt::format(R"(<option value="{0}">{0}</option>)", escaped(run.name));
    controls += "</select>";
  }
  return R"(<nav hidden>)" + controls +
         R"(<input type="search" placeholder="search" aria-label="search the findings"><output></output></nav>)";
}

std::string table_of_runs(const Report& report) {
  if (report.runs.empty()) return {};
  const std::map<Kind, size_t> totals = count_kinds(report);
  std::map<std::pair<std::string, Kind>, std::vector<size_t>> numbers;
  for (size_t i = 0; i < report.entries.size(); ++i) {
    numbers[{report.entries[i].run, report.entries[i].finding.kind}].push_back(i + 1);
  }
  std::string rows = "<tr><th>program</th><th>outcome</th><th>exit</th><th>kernels</th>";
  for (const auto& [kind, total] : totals) {
    rows += fmt::format("<th><span>{} <small>{}</small></span></th>", name_of(kind), total);
  }
  for (const Run& run : report.runs) {
    rows += fmt::format(R"(</tr><tr><td>{0}</td><td class="{1}">{1}</td>)", escaped(run.name), name_of(run.outcome));
    rows += fmt::format(R"(<td class="{}">{}</td><td>{}</td>)", run.program_exit == 0 ? "" : "errors", exit_text(run),
                        run.kernels_run);
    for (const auto& [kind, total] : totals) {
      const std::vector<size_t>& found = numbers[{run.name, kind}];
      rows +=
          found.empty() ? "<td></td>" : fmt::format(R"(<td><a href="#finding-{}">{}</a></td>)", found[0], found.size());
    }
  }
  return R"(<div class="runs"><table>)" + rows + "</tr></table></div>";
}

std::string sources(const Report& report, SourceFiles& files) {
  AnnotationsByFile by_file;
  for (size_t i = 0; i < report.entries.size(); ++i) {
    const Entry& entry = report.entries[i];
    const Finding& finding = entry.finding;
    const auto link = [&](const std::string& text) {
      return fmt::format(R"(<a href="#finding-{}">{}</a> {})", i + 1, name_of(finding.kind), prose(text));
    };
    annotate(by_file, entry.spot, link(finding.message.str()), name_of(finding.severity));
    for (size_t j = 0; j < finding.related.size(); ++j) {
      annotate(by_file, entry.related_spots[j], link(finding.related[j].message.str()), "related");
    }
  }
  if (by_file.empty() || by_file.size() > max_sources) return {};
  std::string html = "<h2>Source</h2>";
  for (const std::vector<Annotation>& in_file : by_file) {
    html += fmt::format(R"(<details class="source"{}><summary>{}</summary>{}</details>)",
                        by_file.size() <= 3 ? " open" : "", escaped(in_file.front().location.file),
                        listing_of(in_file, lines_around_in_source, files));
  }
  return html;
}

}  // namespace
}  // namespace html

std::string render_html(const Report& report) {
  using namespace html;
  SourceFiles files;
  std::string cards;
  for (size_t i = 0; i < report.entries.size(); ++i)
    cards += card(report.entries[i], i + 1, report.processes > 1, files);
  for (const Watch& watch : report.watches) cards += card(watch);
  if (report.profile) cards += section_of(*report.profile, files);
  std::string circumstances = circumstances_of(report);
  circumstances.erase(0, circumstances.find_first_not_of("; "));
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>warpgrind: {0}</title><style>{1}</style></head><body>
<header><p><b>warpgrind {2}</b> <code>{3}</code></p><h1 class="{4}">{0}</h1><p>{5}</p>{6}{7}</header>
<main>{8}{9}
{10}{11}</main><script>{12}</script></body></html>
)",
                     escaped(verdict_of(report)), style, tool_version(), escaped(report.command),
                     name_of(outcome_of(report)), prose(circumstances), list_of(report.failures, "failures"),
                     list_of(report.notes, "notes"), table_of_runs(report), filters(report), cards,
                     sources(report, files), script);
}

}  // namespace warpgrind
