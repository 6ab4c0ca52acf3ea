#include "support/encoding.h"

#include <glob.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace warpgrind {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  const char* name = nullptr;
  size_t unit = 1;
};

Encoding wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return {"UTF-32LE", 4};
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return {"UTF-32BE", 4};
  if (bytes.starts_with("\xff\xfe")) return {"UTF-16LE", 2};
  if (bytes.starts_with("\xfe\xff")) return {"UTF-16BE", 2};
  const size_t units = std::min<size_t>(bytes.size() / 2, 2048);
  std::array<size_t, 2> zeros = {};
  for (size_t i = 0; i < 2 * units; ++i) zeros[i % 2] += bytes[i] == 0;
  if (3 * zeros[1] > units && 10 * zeros[0] < zeros[1]) return {"UTF-16LE", 2};
  if (3 * zeros[0] > units && 10 * zeros[1] < zeros[0]) return {"UTF-16BE", 2};
  return {};
}

// `substitute` words each unit that is invalid in `from`.
template <typename Substitute>
std::string to_utf8(std::string_view bytes, Encoding from, Substitute substitute) {
  iconv_t converter = iconv_open("UTF-8", from.name);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::string(bytes);
  std::string text;
  char* in = const_cast<char*>(bytes.data());
  size_t in_left = bytes.size();
  while (in_left > 0) {
    std::array<char, 4096> chunk;
    char* out = chunk.data();
    size_t out_left = chunk.size();
    const bool invalid = iconv(converter, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) && errno != E2BIG;
    text.append(chunk.data(), out);
    if (!invalid) continue;
    const size_t skipped = std::min(from.unit, in_left);
    text += substitute(std::string_view(in, skipped));
    in += skipped;
    in_left -= skipped;
  }
  iconv_close(converter);
  return text;
}

std::string replacement_character(std::string_view /*unit*/) { return "\uFFFD"; }

}  // namespace

bool is_wide_text(std::string_view bytes) { return wide_encoding(bytes).name != nullptr; }

std::string compilable_text(std::string_view bytes) {
  const Encoding wide = wide_encoding(bytes);
  const std::string narrow = wide.name != nullptr ? to_utf8(bytes, wide, replacement_character) : std::string(bytes);
  std::string_view rest = narrow;
  while (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  if (rest.ends_with('\x1a')) rest.remove_suffix(1);
  std::string text;
  text.reserve(rest.size());
  for (size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] != '\r') {
      text += rest[i];
    } else if (i + 1 == rest.size() || rest[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

std::string decode_text(std::string_view bytes) {
  return to_utf8(compilable_text(bytes), {"UTF-8"},
                 [](std::string_view byte) { return to_utf8(byte, {"WINDOWS-1252"}, replacement_character); });
}

std::string path_as_saved(std::string_view path) {
  std::string saved(path);
  if (path.find('?') == std::string_view::npos) return saved;
  std::string pattern;
  for (const char c : path) pattern += c == '?' ? "[?\x80-\xff]" : c == '/' ? "/" : std::string{'\\', c};
  glob_t found{};
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0 && found.gl_pathc == 1) saved = found.gl_pathv[0];
  globfree(&found);
  return saved;
}

}  // namespace warpgrind
