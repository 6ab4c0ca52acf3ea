#include "report/lessons.h"

#include <fmt/core.h>

#include "support/text.h"

namespace warpgrind {
namespace {

constexpr std::string_view page =
#include "lessons_page.inc"
    ;

}  // namespace

Lesson lesson_on(Kind kind) {
  const std::string heading = fmt::format("\n## {}\n", name_of(kind));
  const size_t start = page.find(heading);
  if (start == std::string_view::npos) return {};
  std::string_view section = page.substr(start + heading.size());
  section = trimmed(section.substr(0, section.find("\n## ")));

  Lesson lesson{.gist = std::string(section.substr(0, section.find('\n')))};
  bool in_code = false;
  for (const std::string_view line : split(section, '\n')) {
    if (line.starts_with("```")) {
      in_code = !in_code;
    } else {
      lesson.text += fmt::format("{}{}\n", in_code && !line.empty() ? "    " : "", line);
    }
  }
  return lesson;
}

}  // namespace warpgrind
