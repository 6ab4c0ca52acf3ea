#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>
#include "finding/finding.h"

namespace warpgrind {

// The source files that findings point into, each read once.
class SourceFiles {
 public:
  // Without line endings; empty where the file cannot be read.
  const std::vector<std::string>& lines(const std::string& path);
  // The same lines as `code_only` gives them.
  const std::vector<std::string>& code_lines(const std::string& path);
  // For a frame in a file that `is_users`: whether that is a header library which the program in `source` only uses.
  // It lies in a folder such as `vendor`, or has a namespace and is included with `<>`.
  bool is_third_party(const Frame& frame, const std::string& source);
  // False for the headers of CUDA, of the system and of fetched dependencies, and for what the compiler generates.
  bool is_users(const std::string& path);

 private:
  bool is_in_library(const std::string& folder);

  std::map<std::string, std::vector<std::string>> lines_;
  std::map<std::string, std::vector<std::string>> code_lines_;
  std::map<std::string, bool> library_folders_;
};

// Without `.` and `..`, and relative where it lies below the current directory.
std::string display_path(std::string_view path);

}  // namespace warpgrind
