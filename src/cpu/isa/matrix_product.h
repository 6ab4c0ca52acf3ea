// `mma.sync` and `wmma.mma`: D = A * B + C, with each matrix spread over the lanes of a warp.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cpu/base/op.h"
#include "cpu/isa/fragment.h"
#include "cpu/isa/modifiers.h"

namespace warpgrind::cpu::isa {

struct MatrixOperand {
  Fragment fragment;
  // For each element, by lane and then by index: its place in the matrices, row by row and one after another.
  std::vector<uint16_t> places;
  // For each place: the first of its copies, as `index * warp_size + lane`.
  std::vector<uint16_t> sources;
  uint32_t distinct_indices = 0;  // Higher ones only hold copies.
};

struct MatrixProduct {
  // `spelling` is one that `matrix_forms` allows.
  explicit MatrixProduct(std::string_view spelling);

  Shape shape;
  uint32_t count = 1;  // `mma.m8n8k4` on halves computes four products at once.
  Modifiers modifiers;
  MatrixOperand d;
  MatrixOperand a;
  MatrixOperand b;
  MatrixOperand c;
};

// `Op::immediate` points to the `MatrixProduct`, and the operands are in `Op::all_slots`.
const Op* multiply_matrices(const Op* op, Registers& registers);

}  // namespace warpgrind::cpu::isa
