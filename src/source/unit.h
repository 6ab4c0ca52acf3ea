// A source together with the headers of the user's that it includes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "source/scan.h"

namespace warpgrind::source {

struct SourceFile {
  struct Header {
    Include include;
    size_t index = 0;  // In the unit.
  };

  std::string path;         // As a compiler would spell it.
  std::string text;         // See `compilable_text`.
  bool unreadable = false;  // To a compiler, as it is saved.
  std::vector<Header> headers;
};

// The source comes first; empty where it cannot be read. Headers are followed whatever condition they stand under,
// beside their includer and in `include_folders`.
std::vector<SourceFile> read_unit(const std::string& path, const std::vector<std::string>& include_folders);

bool mentions(const std::vector<SourceFile>& unit, std::string_view word);

// Whether the unit must be compiled as CUDA, whatever its name says.
bool needs_cuda(const std::vector<SourceFile>& unit);

}  // namespace warpgrind::source
