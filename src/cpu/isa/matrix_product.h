// `mma.sync` and `wmma.mma`: D = A * B + C, with each matrix spread over the lanes of a warp.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cpu/base/op.h"
#include "cpu/isa/float_values.h"
#include "cpu/isa/fragment.h"
#include "cpu/isa/lane_loops.h"
#include "cpu/isa/modifiers.h"

namespace warpgrind::cpu::isa {

// Of the element in the low bits.
inline double decode(Element element, uint32_t bits) {
  switch (element) {
    case Element::f16: return Half{static_cast<uint16_t>(bits)}.value();
    case Element::bf16: return BFloat{static_cast<uint16_t>(bits)}.value();
    case Element::tf32: return std::bit_cast<float>(bits & 0xffffe000);
    case Element::f32: return std::bit_cast<float>(bits);
    case Element::e4m3: return value_of_e4m3(bits);
    case Element::e5m2: return value_of_e5m2(bits);
    case Element::s32: return static_cast<int32_t>(bits);
    case Element::s8: return static_cast<int8_t>(bits);
    case Element::s4: return static_cast<int8_t>(bits << 4) >> 4;
    default: return bits & ((1U << bits_of(element)) - 1);
  }
}

// As an accumulator.
inline uint32_t encode(Element element, bool saturates, double value) {
  switch (element) {
    case Element::f16: return Half::rounded(value).bits;
    case Element::f32: return std::bit_cast<uint32_t>(result({}, static_cast<float>(value)));
    default: return saturates ? saturate<int32_t>(static_cast<int64_t>(value)) : static_cast<int64_t>(value);
  }
}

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
