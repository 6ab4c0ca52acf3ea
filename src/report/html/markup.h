// Every text on the page passes through one of these, so that users' text stays text.
#pragma once

#include <string>
#include <string_view>

namespace warpgrind::html {

// Safe as content and inside a quoted attribute.
std::string escaped(std::string_view text);
// Escaped, with what stands in backticks as code.
std::string prose(std::string_view text);

}  // namespace warpgrind::html
