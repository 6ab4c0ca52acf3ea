// Every text on the page passes through one of these, so that users' text stays text.
#pragma once

#include <string>
#include <string_view>

#include "support/characters.h"

namespace warpgrind::html {

inline std::string escaped(std::string_view text) { return escaped_for_markup(text); }
// Escaped, with what stands in backticks as code.
std::string prose(std::string_view text);

}  // namespace warpgrind::html
