// The errors in the output of nvcc and of the tools that it starts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.h"

namespace warpgrind::source {

struct Diagnostic {
  std::string message;
  std::vector<std::string> lines;  // The tool's own words, without its excerpt of the source.
  Stack stack;                     // The error's place if it has one, then the instantiations that led there.
  // nvcc gives no column, but a caret under the line as it is after preprocessing.
  std::string excerpt;
  size_t caret = 0;

  std::string_view token() const;  // The word under the caret.
  // The text between the `index`th pair of quotes in the message, whichever quotes the tool uses.
  std::string quoted(size_t index = 0) const;
};

std::vector<Diagnostic> parse_diagnostics(std::string_view output);
// The warnings of nvcc's own front end, without their excerpts.
std::vector<Diagnostic> parse_warnings(std::string_view output);

// `f` for `ns::f<int>(float)`, and for its mangled name.
std::string plain_name(std::string_view symbol);

}  // namespace warpgrind::source
