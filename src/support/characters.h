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

// Whether a byte-order mark says UTF-16 or UTF-32, which compilers refuse.
bool is_wide_text(std::string_view bytes);
// A file's text as UTF-8, with no byte-order mark and with LF for CRLF. Bytes that are not UTF-8 stay as they are,
// since a program prints its Latin-1 strings unchanged.
std::string text_of_file(std::string_view bytes);

// nvcc writes `?` for each byte of a file's name that is not UTF-8. So it is told a character from Unicode's private
// use area for each such byte, which the second function turns back.
std::string path_with_escapes(std::string_view path);
std::string path_with_escapes_undone(std::string_view path);

std::vector<Character> characters_of(std::string_view text);
std::string valid_utf8(std::string_view text);
// Valid UTF-8 in which control characters and those that reorder text are spelled out, as `<U+001B>`.
std::string printable(std::string_view text);
// How many terminal cells printable text takes.
size_t display_width(std::string_view text);
// Printable text, with its lines kept, that is safe as the content or a quoted attribute of XML and HTML.
std::string escaped_for_markup(std::string_view text);

}  // namespace warpgrind
