#include "cpu/isa/fragment.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace warpgrind::cpu::isa {
namespace {

struct ElementFacts {
  std::string_view name;
  uint32_t bits;
};

// In the order of `Element`.
constexpr auto elements = std::to_array<ElementFacts>({
    {"f16", 16},
    {"bf16", 16},
    {"tf32", 32},
    {"f32", 32},
    {"f64", 64},
    {"s32", 32},
    {"s8", 8},
    {"u8", 8},
    {"s4", 4},
    {"u4", 4},
    {"b1", 1},
    {"e4m3", 8},
    {"e5m2", 8},
});

Fragment first_tile(Matrix matrix, Shape shape, Element element) {
  Fragment fragment{element, matrix == Matrix::b ? shape.k : shape.m, matrix == Matrix::a ? shape.k : shape.n,
                    matrix != Matrix::b};
  fragment.run = matrix == Matrix::accumulator ? 2 : fragment.elements_per_register();
  return fragment;
}

struct WmmaTiles {
  Shape shape;
  Element element;
  std::string_view a;
  std::string_view b;
  std::string_view accumulator;
};

constexpr auto wmma_tiles = std::to_array<WmmaTiles>({
    {{16, 16, 16}, Element::f16, "la=", "al=", "la"},
    {{32, 8, 16}, Element::f16, "lal", "a==", "ll"},
    {{8, 32, 16}, Element::f16, "a==", "lal", "ll"},
    {{16, 16, 16}, Element::bf16, "la", "al", "la"},
    {{32, 8, 16}, Element::bf16, "lal", "a", "ll"},
    {{8, 32, 16}, Element::bf16, "a", "lal", "ll"},
    {{16, 16, 16}, Element::s8, "l", "l", "la"},
    {{32, 8, 16}, Element::s8, "ll", "", "ll"},
    {{8, 32, 16}, Element::s8, "", "ll", "ll"},
    {{16, 16, 8}, Element::tf32, "la", "al", "la"},
    {{8, 8, 4}, Element::f64, "", "", ""},
    {{8, 8, 32}, Element::s4, "", "", ""},
    {{8, 8, 128}, Element::b1, "", "", ""},
});

bool has_element(const WmmaTiles& tiles, Matrix matrix, Element element) {
  const bool floating = tiles.element <= Element::f64;
  if (matrix == Matrix::accumulator && element == Element::f32) return floating && tiles.element != Element::f64;
  if (matrix == Matrix::accumulator && element == Element::s32) return !floating;
  if (matrix == Matrix::accumulator && element != Element::f16 && element != Element::f64) return false;
  if (element == Element::u8) return tiles.element == Element::s8;
  return tiles.element == (element == Element::u4 ? Element::s4 : element);
}

}  // namespace

std::optional<Element> element_named(std::string_view name) {
  const auto* found = std::ranges::find(elements, name, &ElementFacts::name);
  if (found == elements.end()) return std::nullopt;
  return static_cast<Element>(found - elements.begin());
}

uint32_t bits_of(Element element) { return elements[static_cast<size_t>(element)].bits; }

std::optional<Shape> shape_named(std::string_view name) {
  Shape shape;
  for (const auto& [letter, extent] : {std::pair('m', &shape.m), std::pair('n', &shape.n), std::pair('k', &shape.k)}) {
    if (!name.starts_with(letter)) return std::nullopt;
    name = {std::from_chars(name.begin() + 1, name.end(), *extent).ptr, name.end()};
  }
  return name.empty() ? std::optional(shape) : std::nullopt;
}

ptx::Type Fragment::register_type() const {
  if (element == Element::f64) return ptx::Type::f64;
  return element == Element::f32 ? ptx::Type::f32 : ptx::Type::b32;
}

Cell Fragment::cell(uint32_t lane, uint32_t index) const {
  uint32_t line = lane / 4;
  uint32_t along = (lane % 4 * run) + (index % run);
  uint32_t line_step = 8;
  uint32_t along_step = 4 * run;
  uint32_t number = index / run;
  for (const char direction : tiles) {
    if (direction == 'l') line += (number & 1) * std::exchange(line_step, 2 * line_step);
    if (direction == 'a') along += (number & 1) * std::exchange(along_step, 2 * along_step);
    number >>= 1;
  }
  return lines_are_rows ? Cell{line, along} : Cell{along, line};
}

Fragment mma_fragment(Matrix matrix, Shape shape, Element element) {
  Fragment fragment = first_tile(matrix, shape, element);
  const bool more_lines = matrix != Matrix::b && shape.m > 8;
  const uint32_t doublings = matrix != Matrix::accumulator ? std::bit_width((shape.k - 1) / (4 * fragment.run)) : 0;
  fragment.tiles = std::string_view("laa").substr(more_lines ? 0 : 1, (more_lines ? 1 : 0) + doublings);
  return fragment;
}

std::optional<Fragment> wmma_fragment(Matrix matrix, Shape shape, Element element) {
  for (const WmmaTiles& tiles : wmma_tiles) {
    if (tiles.shape != shape || !has_element(tiles, matrix, element)) continue;
    Fragment fragment = first_tile(matrix, shape, element);
    fragment.tiles = std::array{tiles.a, tiles.b, tiles.accumulator}[static_cast<size_t>(matrix)];
    // The hardware computes this shape as the transpose of m32n8k16.
    if (matrix == Matrix::accumulator && shape.n == 32) fragment.lines_are_rows = false;
    return fragment;
  }
  return std::nullopt;
}

}  // namespace warpgrind::cpu::isa
