// Which element of a matrix each lane of a warp holds. PTX ISA, "Warp Level Matrix Multiply-Accumulate Instructions",
// gives the layouts of `mma`; those of `wmma` are not documented and were measured.
//
// All but one follow a pattern. The lanes form eight groups of four. A group covers one line of a tile (a row, or a
// column), and each of its lanes holds a run of neighbouring elements on that line. A lane's further runs belong to
// further tiles.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ptx/module.h"

namespace warpgrind::cpu::isa {

enum class Element : uint8_t { f16, bf16, tf32, f32, f64, s32, s8, u8, s4, u4, b1, e4m3, e5m2 };

std::optional<Element> element_named(std::string_view name);
uint32_t bits_of(Element element);

// The product of an m by k and a k by n matrix.
struct Shape {
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;

  bool operator==(const Shape&) const = default;
};

// Takes such as `m16n8k8`.
std::optional<Shape> shape_named(std::string_view name);

enum class Matrix : uint8_t { a, b, accumulator };

struct Cell {
  uint32_t row = 0;
  uint32_t column = 0;
};

struct Fragment {
  Element element = Element::f32;
  uint32_t rows = 0;
  uint32_t columns = 0;
  bool lines_are_rows = true;
  uint32_t run = 1;
  // One letter for each bit of a run's number, lowest first: `l` leads to a tile of further lines, `a` to one further
  // along the same lines, and `=` to a copy.
  std::string_view tiles;

  uint32_t elements_per_lane() const { return run << tiles.size(); }
  uint32_t elements_per_register() const { return element == Element::f64 ? 1 : 32 / bits_of(element); }
  uint32_t registers() const { return elements_per_lane() / elements_per_register(); }
  ptx::Type register_type() const;
  Cell cell(uint32_t lane, uint32_t index) const;
};

Fragment mma_fragment(Matrix matrix, Shape shape, Element element);
// Nothing where `wmma` has no such fragment.
std::optional<Fragment> wmma_fragment(Matrix matrix, Shape shape, Element element);

}  // namespace warpgrind::cpu::isa
