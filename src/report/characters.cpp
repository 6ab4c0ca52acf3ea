#include "report/characters.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <clocale>
#include <cwchar>

namespace warpgrind {
namespace {

constexpr char32_t replacement = 0xFFFD;

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const Character invalid{text.substr(0, 1), replacement};
  const size_t size = std::countl_one(lead);
  if (size == 0) return {text.substr(0, 1), lead};
  if (size == 1 || size > 4 || size > text.size()) return invalid;
  char32_t code = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return invalid;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<char32_t, 5> smallest = {0, 0, 0x80, 0x800, 0x10000};
  if (code < smallest[size] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return invalid;
  return {text.substr(0, size), code};
}

std::string_view valid_bytes(const Character& c) { return c.code == replacement ? "\uFFFD" : c.bytes; }

bool needs_spelling_out(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  return code < ' ' || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) || within(0xFFFE, 0xFFFF);
}

}  // namespace

std::vector<Character> characters_of(std::string_view text) {
  std::vector<Character> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().bytes.size())) characters.push_back(first_character(text));
  return characters;
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  for (const Character& c : characters_of(text)) valid += valid_bytes(c);
  return valid;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const Character& c : characters_of(text)) {
    if (needs_spelling_out(c.code)) {
      shown += fmt::format("<U+{:04X}>", static_cast<uint32_t>(c.code));
    } else {
      shown += valid_bytes(c);
    }
  }
  return shown;
}

size_t display_width(std::string_view text) {
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(unicode);
  size_t width = 0;
  for (const Character& c : characters_of(text)) {
    const int cells = wcwidth(static_cast<wchar_t>(c.code));
    width += cells < 0 ? 1 : cells;
  }
  uselocale(previous);
  return width;
}

}  // namespace warpgrind
