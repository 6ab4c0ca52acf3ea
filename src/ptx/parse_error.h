#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace warpgrind::ptx {

// `what()` reads "line 12: expected `;`, found `}`".
class ParseError : public std::runtime_error {
 public:
  ParseError(uint32_t line, const std::string& message)
      : std::runtime_error("line " + std::to_string(line) + ": " + message), line_(line) {}

  // In the PTX text, from 1.
  uint32_t line() const { return line_; }

 private:
  uint32_t line_;
};

}  // namespace warpgrind::ptx
