// The manual leaves the order and rounding of a floating-point sum open, and GPUs differ. Here it is formed in double
// precision, where every product but one of doubles is exact, and rounded once.
#include "cpu/isa/matrix_product.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cpu/isa/float_values.h"
#include "cpu/isa/lane_loops.h"
#include "ptx/spelling.h"

namespace warpgrind::cpu::isa {
namespace {

constexpr size_t largest_input = 16 * 256;
constexpr size_t largest_result = 256;

template <class Place>
MatrixOperand lay_out(const Fragment& fragment, Place place) {
  MatrixOperand operand{fragment};
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    for (uint32_t index = 0; index < fragment.elements_per_lane(); ++index)
      operand.places.push_back(place(lane, index));
  }
  operand.sources.resize(std::ranges::max(operand.places) + 1);
  for (uint32_t index = fragment.elements_per_lane(); index-- > 0;) {
    for (uint32_t lane = 0; lane < warp_size; ++lane) operand.sources[place(lane, index)] = (index * warp_size) + lane;
  }
  operand.distinct_indices = (std::ranges::max(operand.sources) / warp_size) + 1;
  return operand;
}

MatrixOperand in_tiles(const Fragment& fragment) {
  return lay_out(fragment, [&](uint32_t lane, uint32_t index) {
    const Cell cell = fragment.cell(lane, index);
    return (cell.row * fragment.columns) + cell.column;
  });
}

// PTX ISA, "Matrix Fragments for mma.m8n8k4 with .f16 floating point type": lanes 4n to 4n+3 and those 16 above them
// hold the nth product.
MatrixOperand in_quad_pairs(Matrix matrix, Element element, bool row_major) {
  Fragment fragment = mma_fragment(matrix, {8, 8, 4}, element);
  fragment.run = matrix == Matrix::accumulator ? 8 : 4;
  return lay_out(fragment, [&](uint32_t lane, uint32_t index) {
    const uint32_t member = lane % 4;
    const uint32_t upper = lane / 16 * 4;
    Cell cell = row_major ? Cell{member, index} : Cell{index, member};
    if (element == Element::f32) cell = {(lane & 1) + (index & 2), (index & 5) + (lane & 2)};
    (matrix == Matrix::b ? cell.column : cell.row) += upper;
    return (((lane / 4 % 4 * fragment.rows) + cell.row) * fragment.columns) + cell.column;
  });
}

uint32_t encode(const MatrixProduct& product, double value) {
  return isa::encode(product.d.fragment.element, product.modifiers.satfinite != 0, value);
}

// With the element known, the loop over the lanes becomes a few vector operations.
template <Element element>
void decode_lanes(const uint32_t* lanes, uint32_t shift, double* values) {
  for (uint32_t lane = 0; lane < warp_size; ++lane) values[lane] = decode(element, lanes[lane] >> shift);
}

// Returns the slots that follow.
const Slot* gather(const MatrixOperand& operand, const Slot* slots, const Registers& registers, double* matrix) {
  const Fragment& fragment = operand.fragment;
  const uint32_t per_register = fragment.elements_per_register();
  std::array<double, largest_input> decoded;
  for (uint32_t index = 0; index < operand.distinct_indices; ++index) {
    const Slot slot = slots[index / per_register];
    const auto* lanes = registers.input<uint32_t>(slot);
    const uint32_t shift = index % per_register * (32 / per_register);
    double* const values = &decoded[size_t{index} * warp_size];
    switch (fragment.element) {
      case Element::f64: std::copy_n(registers.input<double>(slot), warp_size, values); break;
      case Element::f32: decode_lanes<Element::f32>(lanes, shift, values); break;
      case Element::f16: decode_lanes<Element::f16>(lanes, shift, values); break;
      case Element::bf16: decode_lanes<Element::bf16>(lanes, shift, values); break;
      default:
        for (uint32_t lane = 0; lane < warp_size; ++lane) values[lane] = decode(fragment.element, lanes[lane] >> shift);
    }
  }
  std::ranges::transform(operand.sources, matrix, [&](uint16_t source) { return decoded[source]; });
  return slots + fragment.registers();
}

void scatter(const MatrixProduct& product, const double* matrix, const Slot* slots, const Registers& registers) {
  const Fragment& fragment = product.d.fragment;
  const uint32_t per_lane = fragment.elements_per_lane();
  const uint32_t per_register = fragment.elements_per_register();
  for (uint32_t index = 0; index < per_lane; index += per_register) {
    const Slot slot = slots[index / per_register];
    for (const uint32_t lane : EachLane(registers.active)) {
      const uint16_t* places = &product.d.places[(lane * per_lane) + index];
      if (fragment.element == Element::f64) {
        registers.result<double>(slot)[lane] = matrix[places[0]];
      } else {
        const uint32_t high = per_register == 2 ? encode(product, matrix[places[1]]) << 16 : 0;
        registers.result<uint32_t>(slot)[lane] = encode(product, matrix[places[0]]) | high;
      }
    }
  }
}

template <class Step>
void accumulate(const MatrixProduct& product, const double* a, const double* b, double* sums, Step step) {
  // Every shape has a multiple of this many columns.
  constexpr size_t strip = 8;
  const auto [m, n, k] = product.shape;
  for (size_t row = 0; row < size_t{product.count} * m; ++row) {
    for (size_t first = 0; first < n; first += strip) {
      const double* b_strip = b + (row / m * k * n) + first;
      std::array<double, strip> totals;
      std::copy_n(sums + (row * n) + first, strip, totals.begin());
      for (size_t i = 0; i < k; ++i) {
        for (size_t j = 0; j < strip; ++j) totals[j] = step(a[(row * k) + i], b_strip[(i * n) + j], totals[j]);
      }
      std::ranges::copy(totals, sums + (row * n) + first);
    }
  }
}

void multiply(const Op* op, Registers& registers) {
  const auto& product = *reinterpret_cast<const MatrixProduct*>(op->immediate);
  std::array<double, largest_input> a;
  std::array<double, largest_input / 2> b;
  std::array<double, largest_result> sums;
  const RoundingScope scope(product.modifiers);
  const Slot* slots = op->all_slots + product.d.fragment.registers();
  slots = gather(product.a, slots, registers, a.data());
  slots = gather(product.b, slots, registers, b.data());
  gather(product.c, slots, registers, sums.data());

  if (product.a.fragment.element == Element::f64) {
    accumulate(product, a.data(), b.data(), sums.data(),
               [](double x, double y, double sum) { return std::fma(x, y, sum); });
  } else if (product.modifiers.combine == Combine::difference) {
    accumulate(product, a.data(), b.data(), sums.data(),
               [](double x, double y, double sum) { return sum + std::abs(x - y); });
  } else {
    accumulate(product, a.data(), b.data(), sums.data(), [](double x, double y, double sum) { return sum + (x * y); });
  }
  scatter(product, sums.data(), op->all_slots, registers);
}

[[gnu::flatten, WARPGRIND_AVX2]] void multiply_with_avx2(const Op* op, Registers& registers) {
  multiply(op, registers);
}

}  // namespace

MatrixProduct::MatrixProduct(std::string_view spelling)
    : modifiers(Modifiers::from_immediate(encode_modifiers(spelling))) {
  std::vector<Element> elements;
  std::vector<bool> row_major;
  const ptx::Spelling parts(spelling);
  for (const std::string_view word : parts.modifiers()) {
    if (const std::optional<Element> element = element_named(word)) elements.push_back(*element);
    if (word == "row" || word == "col") row_major.push_back(word == "row");
    shape = shape_named(word).value_or(shape);
  }
  // `wmma` leaves out the inputs' type where it is f16.
  if (elements.size() == 2) elements.insert(elements.begin() + 1, 2, Element::f16);
  const bool is_wmma = parts.opcode() == "wmma";
  if (shape == Shape{8, 8, 4} && elements[1] == Element::f16) count = 4;

  const auto operand = [&](Matrix matrix, Element element, bool is_row_major) {
    if (count > 1) return in_quad_pairs(matrix, element, is_row_major);
    return in_tiles(is_wmma ? *wmma_fragment(matrix, shape, element) : mma_fragment(matrix, shape, element));
  };
  d = operand(Matrix::accumulator, elements[0], true);
  a = operand(Matrix::a, elements[1], row_major[0]);
  b = operand(Matrix::b, elements[2], row_major[1]);
  c = operand(Matrix::accumulator, elements[3], true);
}

const Op* multiply_matrices(const Op* op, Registers& registers) {
  static const bool has_avx2 = best_simd_level() >= SimdLevel::avx2;
  has_avx2 ? multiply_with_avx2(op, registers) : multiply(op, registers);
  return op + 1;
}

}  // namespace warpgrind::cpu::isa
