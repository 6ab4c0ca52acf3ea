// A mistake that shows inside Thrust, CUB or another header library is told as what the user's call got wrong.
#pragma once

#include <vector>

#include "report/report.h"
#include "report/source_files.h"

namespace warpgrind {

// Rewords a finding in a kernel that is all library code. False for any other finding.
bool tell_at_library_call(Entry& entry, SourceFiles& files);
// Gives help where one of CUB's block algorithms is declared for another number of threads than was launched.
bool blame_block_shape(Entry& entry);
// One wrong argument sets off many findings in a library's kernels. Keeps those that tell of a cause.
void drop_consequences_in_libraries(std::vector<Entry>& entries);

}  // namespace warpgrind
