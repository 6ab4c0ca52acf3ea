#include "cpu/machine/matrix_shadow.h"

#include <vector>

#include "cpu/isa/matrix_product.h"

namespace warpgrind::cpu {
namespace {

uint64_t bits_of_element(const isa::Fragment& fragment, uint32_t index) {
  const uint32_t bits = isa::bits_of(fragment.element);
  return ~uint64_t{0} >> (64 - bits) << (index % fragment.elements_per_register() * bits);
}

// Visits the place and unset of each undefined element of the operand that begins at input `first`.
template <class Visit>
size_t for_each_undefined(const OpDetails& details, const Warp& warp, const isa::MatrixOperand& operand, size_t first,
                          Visit visit) {
  const isa::Fragment& fragment = operand.fragment;
  for (uint32_t index = 0; index < fragment.elements_per_lane(); ++index) {
    const Slot slot = details.input(first + (index / fragment.elements_per_register()));
    for (const uint32_t lane : EachLane(warp.undefined_lanes(slot))) {
      const UnsetBits unset = warp.unset_bits(slot, lane);
      if ((unset.bits & bits_of_element(fragment, index)) != 0)
        visit(operand.places[(lane * fragment.elements_per_lane()) + index], unset);
    }
  }
  return first + fragment.registers();
}

}  // namespace

void shade_matrix_product(const Op* op, Warp& warp) {
  const OpDetails& details = *op->details;
  const auto& product = *reinterpret_cast<const isa::MatrixProduct*>(op->immediate);
  const isa::Shape shape = product.shape;
  std::vector<UnsetBits> rows(product.count * shape.m);
  std::vector<UnsetBits> columns(product.count * shape.n);
  std::vector<UnsetBits> cells(product.count * shape.m * shape.n);
  size_t input = for_each_undefined(details, warp, product.a, 0,
                                    [&](uint32_t place, UnsetBits unset) { rows[place / shape.k] |= unset; });
  input = for_each_undefined(details, warp, product.b, input, [&](uint32_t place, UnsetBits unset) {
    columns[(place / (shape.k * shape.n) * shape.n) + (place % shape.n)] |= unset;
  });
  for_each_undefined(details, warp, product.c, input, [&](uint32_t place, UnsetBits unset) { cells[place] |= unset; });

  const isa::Fragment& fragment = product.d.fragment;
  const uint32_t per_register = fragment.elements_per_register();
  for (uint32_t reg = 0; reg < fragment.registers(); ++reg) {
    warp.define(details.slots[reg], warp.active);
    for (const uint32_t lane : EachLane(warp.active)) {
      UnsetBits result;
      for (uint32_t index = reg * per_register; index < (reg + 1) * per_register; ++index) {
        const uint32_t place = product.d.places[(lane * fragment.elements_per_lane()) + index];
        UnsetBits cause = cells[place];
        cause |= rows[place / shape.n];
        cause |= columns[(place / (shape.m * shape.n) * shape.n) + (place % shape.n)];
        if (cause) result |= {bits_of_element(fragment, index), computed_from(cause.origin, details.site)};
      }
      if (result) warp.set_unset_bits(details.operand(reg), lane_bit(lane), result);
    }
  }
}

}  // namespace warpgrind::cpu
