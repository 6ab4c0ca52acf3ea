// The user's code around a frame, for advice that must fit what it says.
#pragma once

#include <string>
#include <vector>

#include "finding/finding.h"
#include "report/source_files.h"

namespace warpgrind {

// Lines without their comments and the insides of their literals. All are empty where the file cannot be read.
class Surroundings {
 public:
  struct Lines {
    uint32_t first = 1;
    uint32_t last = 0;
  };

  Surroundings(const Frame& frame, SourceFiles& files);

  const Frame& frame() const { return frame_; }
  Frame at(uint32_t line, size_t offset = 0) const;
  std::string_view code(uint32_t line) const {
    return line - 1 < code_.size() ? std::string_view(code_[line - 1]) : "";
  }
  std::string code(Lines lines) const;
  // With comments and literals.
  std::string text(Lines lines) const;

  Lines file() const { return {1, static_cast<uint32_t>(code_.size())}; }
  Lines function() const;
  Lines statement(uint32_t line) const;
  Lines statement() const { return statement(frame_.line); }

 private:
  Frame frame_;
  const std::vector<std::string>& text_;
  const std::vector<std::string>& code_;
};

}  // namespace warpgrind
