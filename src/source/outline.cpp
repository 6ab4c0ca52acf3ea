#include "source/outline.h"

#include <fmt/core.h>

#include "support/text.h"

namespace warpgrind::source {

// Each field ends in a zero byte, which neither a name nor a path can hold.
std::string encode_outline(const Outline& outline) {
  std::string bytes;
  const auto append = [&](const auto&... fields) { ((bytes += fmt::format("{}{}", fields, '\0')), ...); };
  for (const Symbol& s : outline) {
    append(static_cast<int>(s.role), s.name, s.place.function, s.place.file, s.place.line, s.place.column, s.end_line,
           s.end_column);
  }
  return bytes;
}

Outline decode_outline(std::string_view bytes) {
  constexpr size_t fields_per_symbol = 8;
  const std::vector<std::string_view> fields = split(bytes, '\0');
  Outline outline;
  for (size_t first = 0; first + fields_per_symbol < fields.size(); first += fields_per_symbol) {
    const auto text = [&](size_t i) { return std::string(fields[first + i]); };
    const auto number = [&](size_t i) { return static_cast<uint32_t>(std::strtoul(text(i).c_str(), nullptr, 10)); };
    outline.push_back({static_cast<Symbol::Role>(number(0)), text(1), Frame{text(2), text(3), number(4), number(5)},
                       number(6), number(7)});
  }
  return outline;
}

}  // namespace warpgrind::source
