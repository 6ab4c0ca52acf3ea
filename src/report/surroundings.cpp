#include "report/surroundings.h"

#include <algorithm>

#include "support/text.h"

namespace warpgrind {
namespace {

constexpr uint32_t longest_statement = 20;

bool ends_statement(std::string_view code) {
  code = trimmed(code);
  return code.empty() || code.starts_with('#') || code.ends_with(';') || code.ends_with('{') || code.ends_with('}');
}

std::string joined(const std::vector<std::string>& all, Surroundings::Lines lines) {
  std::string text;
  for (uint32_t line = std::max(lines.first, 1U); line <= lines.last && line <= all.size(); ++line)
    text += all[line - 1] + '\n';
  return text;
}

}  // namespace

Surroundings::Surroundings(const Frame& frame, SourceFiles& files)
    : frame_(frame), text_(files.lines(frame.file)), code_(files.code_lines(frame.file)) {}

Frame Surroundings::at(uint32_t line, size_t offset) const {
  return {frame_.function, frame_.file, line, static_cast<uint32_t>(offset + 1)};
}

std::string Surroundings::code(Lines lines) const { return joined(code_, lines); }
std::string Surroundings::text(Lines lines) const { return joined(text_, lines); }

// The outermost block around the line that follows a `)`, with the line on which it opens.
Surroundings::Lines Surroundings::function() const {
  Lines lines{frame_.line, frame_.line};
  int depth = 0;
  int function_depth = -1;
  bool follows_parameters = false;
  for (uint32_t line = 1; line <= code_.size(); ++line) {
    for (const char c : code(line)) {
      if (c == '{' && function_depth < 0 && follows_parameters) {
        if (line > frame_.line) return {frame_.line, frame_.line};
        function_depth = depth;
        lines.first = statement(line).first;
      }
      depth += (c == '{') - (c == '}');
      follows_parameters = c == ')' || (follows_parameters && c != ';' && c != '{' && c != '}');
      if (c != '}' || depth != function_depth) continue;
      if (line >= frame_.line) return {lines.first, line};
      function_depth = -1;
    }
  }
  return {frame_.line, frame_.line};
}

Surroundings::Lines Surroundings::statement(uint32_t line) const {
  Lines lines{line, line};
  while (lines.first > 1 && line - lines.first < longest_statement && !ends_statement(code(lines.first - 1)))
    --lines.first;
  while (lines.last - line < longest_statement && !ends_statement(code(lines.last))) ++lines.last;
  return lines;
}

}  // namespace warpgrind
