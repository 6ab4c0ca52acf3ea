// A source that is being mended in steps. Each change is also kept as an edit of the original.
#pragma once

#include <string>
#include <vector>

#include "finding/finding.h"

namespace warpgrind::source {

class Draft {
 public:
  Draft(std::string path, std::string text);

  const std::string& text() const { return text_; }
  // As `code_only` gives it.
  const std::string& code() const { return code_; }
  Frame place_of(size_t offset) const;
  // For bytes within one line. The text stays as it is until `apply`; changes come in order and do not overlap.
  Edit replace(size_t begin, size_t end, std::string with);
  void apply();

 private:
  struct Change {
    size_t begin = 0;
    size_t end = 0;
    std::string with;
  };

  const std::string path_;
  const std::string original_;
  std::vector<size_t> line_starts_;  // In the original.
  std::string text_;
  std::string code_;
  std::vector<size_t> origins_;  // For each byte of the text, and for its end: the offset in the original.
  std::vector<Change> pending_;
};

}  // namespace warpgrind::source
