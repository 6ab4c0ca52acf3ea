// Changing anything here changes the results, which must then be recorded again.
#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "cases.h"
#include "cpu/isa/matrix_product.h"
#include "support/small_float.h"

namespace warpgrind::isa_tests {
namespace {

using cpu::isa::Element;
using ptx::Type;
// Its sequence is fixed by the standard, unlike those of the distributions.
using Random = std::mt19937_64;

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint64_t infinity() const { return ((uint64_t{1} << exponent_bits) - 1) << fraction_bits; }
  uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  uint64_t of(double value) const {
    if (fraction_bits == 52) return std::bit_cast<uint64_t>(value);
    return round_to_format(value, exponent_bits, fraction_bits, Rounding::nearest);
  }
};

std::optional<FloatFormat> format_of(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16x2: return FloatFormat{5, 10};
    case Type::bf16:
    case Type::bf16x2: return FloatFormat{8, 7};
    case Type::f32: return FloatFormat{8, 23};
    case Type::f64: return FloatFormat{11, 52};
    default: return std::nullopt;
  }
}

// The most telling come first, as an instruction with many inputs has room for few.
Values float_edges(FloatFormat f) {
  const uint64_t least_normal = uint64_t{1} << f.fraction_bits;
  Values edges = {0,
                  f.sign(),
                  f.of(1),
                  f.infinity(),
                  f.infinity() + (least_normal / 2) + 5,
                  f.sign() | (least_normal - 1),
                  f.infinity() - 1,
                  f.of(-1.5),
                  least_normal,
                  f.of(1) - 1,
                  f.sign() | f.infinity(),
                  1,
                  f.sign() | (f.infinity() + 3),
                  f.of(1) + 1,
                  f.of(0.5),
                  f.of(-1),
                  f.of(2.5),
                  f.of(3)};
  for (const double value :
       {127.5,    255.5,    32767.5,         65504.0,  65520.0, 0x1p31,         0x1p32,    0x1p63,
        0x1p64,   0x1p-14,  0x1.ffcp-15,     0x1p-24,  0x1p-25, 0x1.002p0,      0x1.006p0, 0x1.01p0,
        0x1.03p0, 0x1p-126, 0x1.ffffffp-127, 0x1p-150, 0x1p127, 0x1.ffffffp127, 149.5}) {
    edges.insert(edges.end(), {f.of(value), f.of(-value)});
  }
  return edges;
}

Values edges_of(Type type) {
  if (type == Type::pred) return {0, 1};
  if (const auto format = format_of(type)) return float_edges(*format);
  const uint64_t top = uint64_t{1} << (8 * ptx::size_of(type) - 1);
  return {0,
          1,
          ~uint64_t{0},
          top,
          top - 1,
          32,
          31,
          8,
          2,
          33,
          64,
          63,
          16,
          15,
          127,
          128,
          255,
          256,
          0x7fff,
          0x8000,
          0xffff,
          0x800000,
          0x1000001,
          0x7fffffff,
          0x80000000,
          0xffffffff,
          0x20000000000001,
          ~uint64_t{1},
          ~uint64_t{128},
          top + 1};
}

// Mostly of like size, so that sums cancel and round; some anywhere, some near the subnormals, some with few digits.
uint64_t random_float(FloatFormat f, Random& random) {
  const uint64_t bits = random() & ((f.sign() << 1) - 1);
  const uint64_t choice = random();
  const uint64_t spread = choice >> 8;
  uint64_t exponent = f.bias() - 4 + (spread % 12);
  if (choice % 8 == 0) return bits;
  if (choice % 8 == 1) exponent = spread % 3;
  if (choice % 8 == 2) exponent = std::min<uint64_t>(f.bias() + (spread % 66), 2 * f.bias());
  const uint64_t kept = choice % 8 == 3 ? ~uint64_t{0} << (f.fraction_bits - 4) : ~uint64_t{0};
  return (bits & ~f.infinity() & kept) | (exponent << f.fraction_bits);
}

uint64_t random_value(Type type, Random& random) {
  if (type == Type::pred) return random() & 1;
  if (const auto format = format_of(type)) return random_float(*format, random);
  const uint64_t bits = random();
  const uint64_t choice = random();
  if (choice % 4 == 0) return bits % 70;
  if (choice % 4 == 1) return static_cast<int64_t>(bits) >> ((choice >> 8) % 64);
  return bits;
}

// Small whole numbers for the narrow floating types, whose sums are exact in whatever order a GPU forms them.
uint64_t random_matrix_register(Element element, Random& random) {
  const auto small = [&](Type type) { return format_of(type)->of(static_cast<double>(random() % 9) - 4); };
  const auto two = [&](Type type) {
    const uint64_t low = small(type);
    return low | (small(type) << 16);
  };
  const uint64_t bits = random();
  // Numbers from 1 to just under 4, of either sign.
  const auto four = [&](uint64_t free_bits, uint64_t one) {
    return ((bits & (free_bits * 0x01010101)) + (one * 0x01010101));
  };
  switch (element) {
    case Element::e4m3: return four(0x8f, 0x38);
    case Element::e5m2: return four(0x87, 0x3c);
    case Element::f16: return two(Type::f16);
    case Element::bf16: return two(Type::bf16);
    case Element::f32: return small(Type::f32);
    case Element::tf32: return small(Type::f32) | (bits % 0x2000);
    case Element::f64: return std::bit_cast<uint64_t>(std::ldexp(static_cast<double>(static_cast<int64_t>(bits)), -60));
    case Element::s32: return static_cast<uint32_t>(bits % 4 == 0 ? 0x7fffff00 + ((bits >> 8) % 0x200) : bits >> 32);
    default: return bits >> 32;
  }
}

Values matrix_inputs(const cpu::isa::MatrixProduct& product, Random& random) {
  Values values;
  for (const cpu::isa::Fragment& fragment : {product.a.fragment, product.b.fragment, product.c.fragment}) {
    for (uint32_t i = 0; i < fragment.registers() * sample_count; ++i)
      values.push_back(random_matrix_register(fragment.element, random));
  }
  return values;
}

}  // namespace

Values inputs_of(const Case& test) {
  const cpu::Semantics& semantics = *test.semantics;
  Random random(1);  // NOLINT(bugprone-random-generator-seed)
  if (semantics.warp_wide) return matrix_inputs(cpu::isa::MatrixProduct(semantics.spelling), random);

  const auto wide_inputs = std::ranges::count_if(semantics.inputs, [](Type type) { return type != Type::pred; });
  const size_t edges_each = std::array<size_t, 5>{2, 64, 18, 8, 5}[wide_inputs];
  constexpr uint32_t most_edge_samples = 700;
  Values values;
  size_t combinations = 1;
  for (const Type type : semantics.inputs) combinations *= std::min(edges_of(type).size(), edges_each);
  size_t period = 1;
  for (const Type type : semantics.inputs) {
    const Values edges = edges_of(type);
    const size_t count = std::min(edges.size(), edges_each);
    const auto any = [&] { return random() % 8 == 0 ? edges[random() % edges.size()] : random_value(type, random); };
    for (uint32_t sample = 0; sample < sample_count; ++sample) {
      uint64_t value =
          sample < std::min<size_t>(combinations, most_edge_samples) ? edges[sample / period % count] : any();
      if (type == Type::f16x2 || type == Type::bf16x2) value |= any() << 16;
      values.push_back(value & register_mask(type));
    }
    period *= count;
  }
  if (test.constant) std::fill(values.end() - sample_count, values.end(), *test.constant);
  // The manual defines `fns` only for a base within the word.
  if (semantics.spelling.starts_with("fns")) {
    for (uint32_t sample = 0; sample < sample_count; ++sample) values[sample_count + sample] %= 32;
  }
  return values;
}

}  // namespace warpgrind::isa_tests
