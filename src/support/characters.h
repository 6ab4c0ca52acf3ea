// Users' text stays text: whatever bytes a name or a line holds, they neither steer a terminal nor break a format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpgrind {

struct Character {
  std::string_view bytes;
  char32_t code = 0;  // U+FFFD for a byte that is no part of valid UTF-8.
};

std::vector<Character> characters_of(std::string_view text);
std::string valid_utf8(std::string_view text);
// Valid UTF-8 in which control characters and those that reorder text are spelled out, as `<U+001B>`.
std::string printable(std::string_view text);
// How many terminal cells printable text takes.
size_t display_width(std::string_view text);

}  // namespace warpgrind
