#include "report/excerpt.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "support/characters.h"

namespace warpgrind {
namespace {

constexpr size_t tab_width = 4;
constexpr size_t max_shown_characters = 160;
constexpr size_t comfortable_width = 120;
constexpr size_t min_alike_to_join = 4;

// A source line as it is printed, cut down around `focus` where it is too long.
class ShownLine {
 public:
  ShownLine(std::string_view line, size_t focus) {
    const std::vector<Character> characters = characters_of(line);
    if (characters.size() > max_shown_characters && focus > max_shown_characters / 2) {
      first_ = std::min(focus, characters.size()) - max_shown_characters / 4;
      text_ = "...";
    }
    const size_t end = std::min(characters.size(), first_ + max_shown_characters);
    cells_.push_back(text_.size());
    for (size_t i = first_; i < end; ++i) {
      const std::string shown = characters[i].code == '\t' ? std::string(tab_width - cells_.back() % tab_width, ' ')
                                                           : printable(characters[i].bytes);
      text_ += shown;
      cells_.push_back(cells_.back() + display_width(shown));
    }
    if (end < characters.size()) text_ += "...";
  }

  const std::string& text() const { return text_; }
  size_t cell_of(size_t character) const {
    return cells_[std::min(character - std::min(character, first_), cells_.size() - 1)];
  }

 private:
  size_t first_ = 0;
  std::string text_;
  std::vector<size_t> cells_;  // Where each character from `first_` on starts, and where the last one ends.
};

// Such as "`a` is declared here" and "`b` is declared here".
bool are_alike(const Label& a, const Label& b) {
  const auto predicate = [](const std::string& text) { return text.substr(std::min(text.find("` is "), text.size())); };
  return a.mark == b.mark && !predicate(a.text).empty() && predicate(a.text) == predicate(b.text);
}

std::string marks_under(const ShownLine& line, std::span<const Label> labels) {
  std::string row;
  for (const Label& label : labels) {
    const size_t from = std::max(label.location.column, 1U) - 1;
    const size_t start = line.cell_of(from);
    const size_t end = std::max(line.cell_of(from + label.location.length), start + 1);
    row.resize(std::max(row.size(), end), ' ');
    row.replace(start, end - start, end - start, label.mark);
  }
  return row;
}

class Excerpt {
 public:
  Excerpt(size_t gutter, Palette paint) : gutter_(gutter), paint_(paint) {}

  void add_file(std::span<Label> labels) {
    const Location head = labels.front().location;
    const std::string column = head.column != 0 ? fmt::format(":{}", head.column) : "";
    const std::string_view arrow = text_.empty() ? "-->" : ":::";
    if (!text_.empty()) add_row("", "");
    text_ +=
        fmt::format("{:{}}{} {}:{}{}\n", "", gutter_, paint_(blue, arrow), printable(head.file), head.line, column);
    add_row("", "");
    std::ranges::stable_sort(labels, {}, [](const Label& label) { return label.location.line; });
    for (size_t start = 0, end = 0; start < labels.size(); start = end) {
      const uint32_t line = labels[start].location.line;
      while (end < labels.size() && labels[end].location.line == line) ++end;
      if (start > 0 && labels[start - 1].location.line + 1 < line) text_ += paint_(blue, "...") + '\n';
      add_line(labels.subspan(start, end - start));
    }
  }

  const std::string& text() const { return text_; }

 private:
  void add_row(std::string_view number, const std::string& content) {
    text_ += paint_(blue, fmt::format("{:>{}} |", number, gutter_)) + (content.empty() ? "" : " ") + content + '\n';
  }

  void add_line(std::span<const Label> labels) {
    const Location& first = labels.front().location;
    const ShownLine line(first.text, first.column);
    add_row(std::to_string(first.line), line.text());
    for (size_t start = 0, end = 0; start < labels.size(); start = end) {
      while (end < labels.size() && are_alike(labels[start], labels[end])) ++end;
      if (end < start + min_alike_to_join) end = start + 1;
      std::string text = printable(labels[start].text);
      if (end - start > 1) text += ", and so are the others";
      add_marks(marks_under(line, labels.subspan(start, end - start)), text, labels[start].ink);
    }
  }

  void add_marks(const std::string& row, const std::string& text, Ink ink) {
    const std::string indent(row.find_first_not_of(' '), ' ');
    const std::string marks = row.substr(indent.size());
    if (text.empty()) return add_row("", indent + paint_(ink, marks));
    if (gutter_ + 4 + row.size() + display_width(text) <= comfortable_width) {
      return add_row("", indent + paint_(ink, marks + ' ' + text));
    }
    add_row("", indent + paint_(ink, marks));
    add_row("", indent + paint_(ink, text));
  }

  size_t gutter_;
  Palette paint_;
  std::string text_;
};

}  // namespace

std::string render_excerpt(std::vector<Label> labels, size_t gutter, Palette paint) {
  Excerpt excerpt(gutter, paint);
  for (auto start = labels.begin(); start != labels.end();) {
    const std::string file = start->location.file;
    const auto end =
        std::stable_partition(start, labels.end(), [&](const Label& label) { return label.location.file == file; });
    excerpt.add_file({start, end});
    start = end;
  }
  return excerpt.text();
}

}  // namespace warpgrind
