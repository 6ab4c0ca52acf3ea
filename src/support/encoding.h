// Source files as editors save them. Everything that reads a user's source reads it through here, so that all agree
// on lines and columns.
#pragma once

#include <string>
#include <string_view>

namespace warpgrind {

// UTF-16 or UTF-32, which compilers refuse. Told by a byte-order mark, or by the zero bytes of ASCII characters.
bool is_wide_text(std::string_view bytes);

// The bytes that a compiler should see: wide text as UTF-8, no byte-order mark, no closing Ctrl-Z, and lines that end
// in LF. Other bytes stay as they are, since a program prints its Latin-1 strings unchanged.
std::string compilable_text(std::string_view bytes);

// The same text as valid UTF-8, to be shown. Bytes that are no UTF-8 are taken for Windows-1252.
std::string decode_text(std::string_view bytes);

// nvcc writes `?` for each byte of a file's name that is no UTF-8, as in an archive from Windows. Gives the one file
// that `path` then stands for, or else `path` itself.
std::string path_as_saved(std::string_view path);

}  // namespace warpgrind
