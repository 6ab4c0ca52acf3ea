#pragma once

#include <string>
#include <vector>

#include "report/palette.h"
#include "report/report.h"

namespace warpgrind {

struct Label {
  Location location;
  std::string text;
  char mark = '-';
  Ink ink = blue;
};

// The labelled source lines, file by file and in order within each, behind a gutter of `gutter` digits.
// The first label is the one that the header points at.
std::string render_excerpt(std::vector<Label> labels, size_t gutter, Palette paint);

}  // namespace warpgrind
