// Source lines with the labels of findings under them.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"
#include "report/source_files.h"

namespace warpgrind::html {

struct Annotation {
  Location location;
  std::string html;       // Already escaped.
  std::string_view look;  // "error", "warning" or "related".
};

// The annotated lines of one file, each with `context` lines around it. Where the file has changed or is gone, only
// the lines that the report itself holds are shown.
std::string listing_of(const std::vector<Annotation>& annotations, uint32_t context, SourceFiles& files);

}  // namespace warpgrind::html
