#include "report/html/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/html/markup.h"
#include "support/characters.h"

namespace warpgrind::html {
namespace {

using Marks = std::vector<const Annotation*>;

std::string marked(std::string_view text, const Marks& marks) {
  std::string html;
  std::string_view open;
  uint64_t column = 0;
  for (const Character& character : characters_of(text)) {
    ++column;
    const auto covering = std::ranges::find_if(marks, [&](const Annotation* mark) {
      return column >= mark->location.column && column - mark->location.column < mark->location.length;
    });
    const std::string_view look = covering == marks.end() ? "" : (*covering)->look;
    if (look != open && !open.empty()) html += "</mark>";
    if (look != open && !look.empty()) html += fmt::format(R"(<mark class="{}">)", look);
    open = look;
    html += escaped(character.bytes);
  }
  return open.empty() ? html : html + "</mark>";
}

}  // namespace

std::string listing_of(const std::vector<Annotation>& annotations, uint32_t context, SourceFiles& files) {
  const std::vector<std::string>& lines = files.lines(annotations.front().location.file);
  const bool is_unchanged = std::ranges::all_of(annotations, [&](const Annotation& a) {
    return a.location.line - 1 < lines.size() && valid_utf8(lines[a.location.line - 1]) == a.location.text;
  });
  std::map<uint32_t, Marks> shown;
  for (const Annotation& annotation : annotations) {
    const uint32_t line = annotation.location.line;
    shown[line].push_back(&annotation);
    if (!is_unchanged) continue;
    const size_t last = std::min<size_t>(line + context, lines.size() - (lines.back().empty() ? 1 : 0));
    for (uint32_t near = line - std::min(context, line - 1); near <= last; ++near) shown[near];
  }

  std::string html = R"(<div class="listing">)";
  uint32_t previous = 0;
  for (const auto& [number, marks] : shown) {
    html += fmt::format(R"(<div class="line{}"><span>{}</span><code>{}</code></div>)",
                        previous != 0 && number > previous + 1 ? " gap" : "", number,
                        marked(marks.empty() ? lines[number - 1] : marks.front()->location.text, marks));
    for (const Annotation* mark : marks) {
      if (!mark->html.empty()) html += fmt::format(R"(<p class="label {}">{}</p>)", mark->look, mark->html);
    }
    html += '\n';
    previous = number;
  }
  return html + "</div>";
}

}  // namespace warpgrind::html
