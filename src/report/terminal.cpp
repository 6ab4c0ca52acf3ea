#include "report/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "report/excerpt.h"
#include "report/one_line.h"
#include "report/profile/text.h"
#include "report/summary.h"
#include "report/symbolizer.h"
#include "report/watches.h"
#include "support/characters.h"
#include "support/text.h"

namespace warpgrind {
namespace {

constexpr size_t max_callers_shown = 5;

std::string place_of(const Frame& frame) { return fmt::format("{}:{}", frame.file, frame.line); }

std::string in_function(const Frame& frame) {
  return frame.function.empty() ? "" : fmt::format(" in `{}`", plain_function_name(frame.function));
}

// How the program got to the finding's line, and into which library it went from there.
std::vector<std::string> call_notes(const Entry& entry) {
  std::vector<std::string> notes;
  const Stack& stack = entry.finding.stack;
  const Stack& callers = entry.spot.callers;
  const auto own = callers.empty() ? stack.end() : std::ranges::find(stack, callers.front());
  if (own != stack.begin()) {
    const std::string library = plain_function_name(std::prev(own)->function);
    if (!library.empty() && (callers.empty() || contains(library, "::"))) {
      notes.push_back(fmt::format("this happens inside `{}`", library));
    }
  }
  size_t shown = 0;
  for (size_t i = 1; i < callers.size(); ++i) {
    if (shown++ == max_callers_shown) {
      notes.push_back(fmt::format("and from {}", counted(callers.size() - i, "more caller")));
      break;
    }
    size_t repeats = 1;
    for (; i + 1 < callers.size() && callers[i + 1] == callers[i]; ++i) ++repeats;
    notes.push_back(fmt::format("called from {}{}{}", place_of(callers[i]), in_function(callers[i]),
                                repeats > 1 ? fmt::format(", {} times over", repeats) : ""));
  }
  return notes;
}

std::string related_text(const Related& related, const Spot& spot, const Spot& main_spot) {
  if (spot.callers.size() < 2 || std::ranges::count(main_spot.callers, spot.callers[1]) > 0)
    return related.message.str();
  return fmt::format("{} (called from {})", related.message.str(), place_of(spot.callers[1]));
}

// Keeps the lines of a text such as a compiler's message, each behind `indent` blanks.
std::string hanging(std::string_view text, size_t indent) {
  std::string block;
  for (const std::string_view line : split(text.substr(0, text.find_last_not_of('\n') + 1), '\n')) {
    block += std::string(block.empty() || line.empty() ? 0 : indent, ' ');
    block += printable(replaced(std::string(line), "\t", " ")) + '\n';
  }
  return block;
}

// CTest counts each such line that goes on with a capitalised word as a defect of that name.
std::string sanitizer_line(std::string_view words) {
  std::string title = replaced(std::string(words), "-", " ");
  title[0] = static_cast<char>(std::toupper(title[0]));
  return "========= " + title + '\n';
}

// The findings to show, in order. Where not all fit, warnings give way to errors.
std::vector<const Entry*> shown_entries(const Report& report, size_t limit) {
  std::vector<const Entry*> shown;
  shown.reserve(report.entries.size());
  for (const Entry& entry : report.entries) shown.push_back(&entry);
  if (limit == 0 || shown.size() <= limit) return shown;
  std::ranges::stable_sort(shown, {}, [](const Entry* entry) { return entry->finding.severity; });
  shown.resize(limit);
  return shown;
}

std::string render(const Entry& entry, Palette paint, bool names_command) {
  const Finding& finding = entry.finding;
  const Ink ink = ink_of(finding.severity);
  std::vector<Label> labels;
  std::vector<std::string> notes;
  const auto place = [&](const Spot& spot, Label label) {
    if (spot.location) {
      label.location = *spot.location;
      const bool words_first = !labels.empty() && labels[0].text.empty() && labels[0].location == label.location;
      if (words_first) {
        labels[0].text = std::move(label.text);
      } else if (labels.empty() || labels[0].text != label.text || labels[0].location != label.location) {
        labels.push_back(std::move(label));
      }
    } else if (label.text.ends_with(" here") && entry.spot.location) {
      notes.push_back(label.text.substr(0, label.text.rfind(' ')) + " inside a library");
    } else if (!label.text.empty()) {
      notes.push_back(std::move(label.text));
    }
  };
  place(entry.spot, {.text = finding.label.str(), .mark = '^', .ink = ink});
  for (size_t i = 0; i < finding.related.size(); ++i) {
    place(entry.related_spots[i], {.text = related_text(finding.related[i], entry.related_spots[i], entry.spot)});
  }
  for (std::string& note : call_notes(entry)) notes.push_back(std::move(note));
  for (const Text& note : finding.notes) notes.push_back(note.str());
  if (finding.count > 1 && !is_found_in_source(finding.kind))
    notes.push_back(fmt::format("this happened {} times", finding.count));
  if (!entry.run.empty()) notes.push_back("in the run " + entry.run);
  if (names_command) notes.push_back(fmt::format("in the process `{}`", entry.command));

  size_t gutter = 2;
  for (const Label& label : labels) gutter = std::max(gutter, std::to_string(label.location.line).size());
  std::string text = paint(ink, fmt::format("{}[{}]", name_of(finding.severity), name_of(finding.kind))) +
                     paint(bold, ": " + printable(finding.message.str())) + '\n';
  const std::string margin(gutter + 1, ' ');
  const bool has_footer = !notes.empty() || !finding.help.empty();
  text += render_excerpt(labels, gutter, paint);
  if (!labels.empty() && has_footer) text += paint(blue, margin + '|') + '\n';
  const auto add_footer = [&](Ink word_ink, std::string_view word, std::string_view words) {
    text += margin + paint(blue, "=") + ' ' + paint(word_ink, word) + ": " + hanging(words, margin.size() + 8);
  };
  for (const std::string& note : notes) add_footer(bold, "note", note);
  if (!finding.help.empty()) add_footer(cyan, "help", finding.help.str());
  return text;
}

std::string render(const Watch& watch, Palette paint) {
  const std::vector<WatchRow> rows = rows_of(watch);
  size_t width = 0;
  for (const WatchRow& row : rows) width = std::max(width, display_width(printable(row.place)));
  std::string text =
      paint(cyan, watch.is_trace ? "trace" : "watch") + paint(bold, ": " + printable(title_of(watch))) + '\n';
  for (const WatchRow& row : rows) {
    const std::string place = printable(row.place);
    const std::string words = printable(replaced(row.text, "\t", " "));
    text += paint(blue, "  " + place + std::string(width - display_width(place), ' ') + " |") + ' ' +
            (row.is_code ? paint(bold, words) : words) + '\n';
  }
  return text;
}

}  // namespace

std::string render_entry(const Entry& entry, bool colour) { return render(entry, Palette{colour}, false); }

std::string render_terminal(const Report& report, const TerminalStyle& style) {
  const Palette paint{style.colour};
  std::string text;
  const std::vector<const Entry*> shown = shown_entries(report, style.print_limit);
  for (const Entry* entry : shown) {
    if (style.sanitizer_log) text += sanitizer_line(name_of(entry->finding.kind));
    const bool names_command = !entry->command.empty() && entry->command != report.command && entry->run.empty();
    text += style.like_gcc ? render_like_gcc(*entry) : render(*entry, paint, names_command) + '\n';
  }
  for (const Watch& watch : report.watches) text += render(watch, paint) + '\n';
  if (report.profile)
    text +=
        style.like_gcc ? render_advice_like_gcc(*report.profile) : render_profile(*report.profile, paint, style.quiet);
  const auto add_line = [&](Ink ink, std::string_view word, std::string_view words) {
    text += paint(bold, "warpgrind: ") + (word.empty() ? "" : paint(ink, word) + ": ") + hanging(words, 2);
  };
  if (const size_t hidden = report.entries.size() - shown.size(); hidden > 0) {
    add_line(bold, "note", counted(hidden, "more finding") + " not shown; `--print-limit 0` shows all");
  }
  if (!style.quiet) {
    for (const std::string& note : report.notes) add_line(bold, "note", note);
  }
  for (const std::string& failure : report.failures) {
    if (style.sanitizer_log) text += sanitizer_line("not checked");
    add_line(red, "not checked", failure);
  }
  if (!report.runs.empty() && !style.quiet)
    text += (text.empty() || text.ends_with("\n\n") ? "" : "\n") + run_table(report) + '\n';
  // A run that never began has nothing to sum up.
  const bool began = report.processes > 0 || !report.entries.empty() || report.failures.empty();
  const bool is_incomplete = outcome_of(report) == Outcome::incomplete;
  if (is_incomplete && style.sanitizer_log) text += sanitizer_line("incomplete");
  if ((began && !style.quiet) || report.timed_out || is_incomplete) {
    const bool is_clean = outcome_of(report) == Outcome::clean;
    text += paint(bold, "warpgrind: ") + paint(is_clean ? green : red, verdict_of(report)) +
            printable(circumstances_of(report)) + '\n';
  }
  if (style.sanitizer_log) {
    text += fmt::format("========= ERROR SUMMARY: {}\n", counted(count_of(report, Severity::error), "error"));
  }
  return text;
}

}  // namespace warpgrind
