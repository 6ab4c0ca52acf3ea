#pragma once

#include <string>
#include <string_view>

#include "finding/kind.h"

namespace warpgrind {

// The parameters of an ANSI "select graphic rendition" sequence.
using Ink = std::string_view;
inline constexpr Ink bold = "1";
inline constexpr Ink red = "1;31";
inline constexpr Ink green = "1;32";
inline constexpr Ink yellow = "1;33";
inline constexpr Ink blue = "1;34";
inline constexpr Ink cyan = "1;36";

constexpr Ink ink_of(Severity severity) { return severity == Severity::error ? red : yellow; }

struct Palette {
  bool colour = false;

  std::string operator()(Ink ink, std::string_view text) const {
    return colour ? "\x1b[" + std::string(ink) + 'm' + std::string(text) + "\x1b[0m" : std::string(text);
  }
};

}  // namespace warpgrind
