// PTX ISA, "Half Precision Floating-Point Instructions". Each is computed in double precision, where the product of
// two inputs is exact, and rounded once.
#include "cpu/isa/float_values.h"
#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

template <class Function, int ExponentBits, class... Others>
SmallFloat<ExponentBits> elementwise(Function compute, const Modifiers& m, SmallFloat<ExponentBits> a,
                                     Others... others) {
  using Format = SmallFloat<ExponentBits>;
  const double value = compute(double{input(m, a)}, double{input(m, others)}...);
  // As in single precision, `.ftz` asks whether the result would be below the normal range with all its digits.
  const bool tiny = m.ftz && (Format::rounded(2 * value).bits & ~Format::sign_bit) < (2 << Format::fraction_bits);
  return narrowed<Format>(m, tiny ? std::copysign(0.0, value) : value);
}

template <class Function, class Element, class... Others>
Packed<Element> elementwise(Function compute, const Modifiers& m, Packed<Element> a, Others... others) {
  return {elementwise(compute, m, a.low, others.low...), elementwise(compute, m, a.high, others.high...)};
}

constexpr auto fused = []<class T>(const Modifiers& m, T a, T b, T c) {
  return elementwise([](double x, double y, double z) { return sum_for_narrowing(x * y, z); }, m, a, b, c);
};

template <bool Largest>
constexpr Form extreme_form(std::string_view syntax) {
  return scalar<f16, f16x2, bf16, bf16x2>(syntax, []<class T>(const Modifiers& m, T a, T b) {
    return elementwise([m](double x, double y) { return extreme<Largest>(m, x, y); }, m, a, b);
  });
}

constexpr std::array forms = {
    scalar<f16, f16x2, bf16, bf16x2>("add{.rn}{.ftz:f16|.ftz:f16x2}{.sat:f16|.sat:f16x2}.type",
                                     []<class T>(const Modifiers& m, T a, T b) {
                                       return elementwise([](double x, double y) { return sum_for_narrowing(x, y); }, m,
                                                          a, b);
                                     }),
    scalar<f16, f16x2, bf16, bf16x2>("sub{.rn}{.ftz:f16|.ftz:f16x2}{.sat:f16|.sat:f16x2}.type",
                                     []<class T>(const Modifiers& m, T a, T b) {
                                       return elementwise([](double x, double y) { return sum_for_narrowing(x, -y); },
                                                          m, a, b);
                                     }),
    scalar<f16, f16x2, bf16, bf16x2>("mul{.rn}{.ftz:f16|.ftz:f16x2}{.sat:f16|.sat:f16x2}.type",
                                     []<class T>(const Modifiers& m, T a, T b) {
                                       return elementwise([](double x, double y) { return x * y; }, m, a, b);
                                     }),
    scalar<f16, f16x2>("fma.rn{.ftz}{.sat|.relu}.type", fused),
    scalar<bf16, bf16x2>("fma.rn{.relu}.type", fused),
    scalar<f16, f16x2, bf16, bf16x2>(
        "neg{.ftz:f16|.ftz:f16x2}.type",
        []<class T>(const Modifiers& m, T a) { return elementwise([](double x) { return -x; }, m, a); }),
    scalar<f16, f16x2, bf16, bf16x2>(
        "abs{.ftz:f16|.ftz:f16x2}.type",
        []<class T>(const Modifiers& m, T a) { return elementwise([](double x) { return std::abs(x); }, m, a); }),
    extreme_form<false>("min{.ftz:f16|.ftz:f16x2}{.NaN}.type"),
    extreme_form<true>("max{.ftz:f16|.ftz:f16x2}{.NaN}.type"),
    scalar<bf16, bf16x2>(
        "ex2.approx.ftz.type",
        []<class T>(const Modifiers& m, T a) { return elementwise([](double x) { return std::exp2(x); }, m, a); }),
    scalar<f16, f16x2, bf16, bf16x2>(
        "tanh.approx.type",
        []<class T>(const Modifiers& m, T a) { return elementwise([](double x) { return std::tanh(x); }, m, a); }),
    scalar<f16, f16x2>(
        "ex2.approx.type",
        []<class T>(const Modifiers& m, T a) { return elementwise([](double x) { return std::exp2(x); }, m, a); }),
};

}  // namespace

std::span<const Form> half_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
