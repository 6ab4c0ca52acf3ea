#include "cli/questions.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <stdexcept>

#include "support/text.h"

namespace warpgrind {
namespace {

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  text = trimmed(text);
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Missing coordinates are 0.
std::optional<Coordinates> coordinates_in(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  const std::vector<std::string_view> parts = split(text, ',');
  Coordinates coordinates{};
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<uint32_t> number = number_in<uint32_t>(parts[i]);
    if (!number || i == coordinates.size()) return std::nullopt;
    coordinates[i] = *number;
  }
  return coordinates;
}

}  // namespace

WatchedElement parse_watch(const std::string& text) {
  WatchedElement element{text};
  std::string_view rest = trimmed(text);
  // The name itself may end in a subscript, as `rows[r]` does.
  while (rest.ends_with(']') && contains(rest, "[")) {
    const size_t open = rest.rfind('[');
    const std::optional<uint64_t> index = number_in<uint64_t>(rest.substr(open + 1, rest.size() - open - 2));
    if (!index) break;
    element.indices.insert(element.indices.begin(), *index);
    rest = trimmed(rest.substr(0, open));
  }
  element.name = rest;
  if (rest.empty() || (element.indices.empty() && rest.find_first_of("[]") != std::string_view::npos))
    throw std::runtime_error(
        fmt::format("`--watch` takes a name with numbers as indices, such as `d_out[17]`, not `{}`", text));
  return element;
}

TracedThread parse_trace(const std::string& text) {
  const size_t second = text.rfind(':');
  const size_t first = second == std::string::npos || second == 0 ? std::string::npos : text.rfind(':', second - 1);
  if (first != std::string::npos && first != 0) {
    const std::optional<Coordinates> block = coordinates_in(text.substr(first + 1, second - first - 1));
    const std::optional<Coordinates> thread = coordinates_in(text.substr(second + 1));
    if (block && thread) return {text, std::string(trimmed(text.substr(0, first))), *block, *thread};
  }
  throw std::runtime_error(
      fmt::format("`--trace` takes KERNEL:BLOCK:THREAD, such as `blur:3,0,0:5,1,0`, not `{}`", text));
}

}  // namespace warpgrind
