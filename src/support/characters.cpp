#include "support/characters.h"

#include <fmt/core.h>
#include <iconv.h>
#include <utf8proc.h>

#include <array>

#include "support/text.h"

namespace warpgrind {
namespace {

constexpr char32_t replacement = 0xFFFD;

constexpr char32_t first_escape = 0xEF00;

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), text.size(), &code);
  return size > 0 ? Character{text.substr(0, size), static_cast<char32_t>(code)}
                  : Character{text.substr(0, 1), replacement};
}

const char* charset_of_mark(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : nullptr;
}

std::string to_utf8(std::string_view bytes, const char* charset) {
  std::string text(2 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8//IGNORE", charset);
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  return {text.data(), out};
}

std::string_view valid_bytes(const Character& c) { return c.code == replacement ? "\uFFFD" : c.bytes; }

bool needs_spelling_out(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  return code < ' ' || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) || within(0xFFFE, 0xFFFF);
}

}  // namespace

bool is_wide_text(std::string_view bytes) { return charset_of_mark(bytes) != nullptr; }

std::string text_of_file(std::string_view bytes) {
  if (bytes.starts_with("\uFEFF")) bytes.remove_prefix(3);
  return replaced(is_wide_text(bytes) ? to_utf8(bytes, charset_of_mark(bytes)) : std::string(bytes), "\r\n", "\n");
}

std::string path_with_escapes(std::string_view path) {
  std::string escaped;
  for (const Character& c : characters_of(path)) {
    std::array<utf8proc_uint8_t, 4> bytes;
    const bool is_stray = c.code == replacement && c.bytes.size() == 1;
    const auto size =
        utf8proc_encode_char(is_stray ? first_escape + static_cast<uint8_t>(c.bytes[0]) : c.code, bytes.data());
    escaped.append(bytes.begin(), bytes.begin() + size);
  }
  return escaped;
}

std::string path_with_escapes_undone(std::string_view path) {
  std::string plain;
  for (const Character& c : characters_of(path)) {
    const bool is_escape = c.code >= first_escape + 0x80 && c.code <= first_escape + 0xFF;
    plain += is_escape ? std::string(1, static_cast<char>(c.code - first_escape)) : std::string(c.bytes);
  }
  return plain;
}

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
  size_t width = 0;
  for (const Character& c : characters_of(text)) width += utf8proc_charwidth(c.code);
  return width;
}

std::string escaped_for_markup(std::string_view text) {
  std::string markup;
  for (const std::string_view line : split(text, '\n'))
    markup += printable(replaced(std::string(line), "\t", "    ")) + '\n';
  markup.pop_back();
  return replaced(replaced(replaced(replaced(markup, "&", "&amp;"), "<", "&lt;"), ">", "&gt;"), "\"", "&quot;");
}

}  // namespace warpgrind
