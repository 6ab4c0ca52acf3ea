// Findings that the user has decided to live with. docs/reference.md describes the file.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace warpgrind {

// Each field is a shell-style pattern; an empty one matches anything.
struct Suppression {
  std::string kind;
  std::string file;
  std::string function;
  std::string kernel;
  std::string origin;  // The file and line that it was read from.
};

// Throws `std::runtime_error` with the line at fault.
std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file_name);
// The kinds of which some finding may match.
std::set<Kind> kinds_matched_by(const std::vector<Suppression>& suppressions);

// Removes and counts the findings that match, and adds a note for each suppression that matched none.
void suppress(Report& report, const std::vector<Suppression>& suppressions);
// A file that suppresses the findings of `report`, each as narrowly as can survive an edit of the source.
std::string render_suppressions(const Report& report);

}  // namespace warpgrind
