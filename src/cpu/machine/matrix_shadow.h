#pragma once

#include "cpu/machine/warp.h"

namespace warpgrind::cpu {

// Sets the definedness of a matrix product's results. An element is undefined where its row of A, its column of B or
// its element of C has an undefined part, so the unwritten margin of a tile spoils only the margin of the result.
void shade_matrix_product(const Op* op, Warp& warp);

}  // namespace warpgrind::cpu
