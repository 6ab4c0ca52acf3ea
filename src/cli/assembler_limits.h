// A checked build stops at PTX, so nothing has yet held its kernels to the sizes that nvcc's assembler allows.
#pragma once

#include <string_view>

namespace warpgrind {

// Whether the PTX in an object file declares so much shared or constant memory that the assembler should be asked.
// It errs only towards true.
bool may_exceed_assembler_limits(std::string_view object);

}  // namespace warpgrind
