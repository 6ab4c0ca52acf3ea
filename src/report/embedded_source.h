#pragma once

#include "finding/finding.h"
#include "report/source_files.h"

namespace warpgrind {

// CUDA source in a string is compiled from a copy. Moves the frames in such copies to the lines of the string, where
// one of the host's frames is in the file that holds it.
void find_embedded_sources(Finding& finding, SourceFiles& files);

}  // namespace warpgrind
