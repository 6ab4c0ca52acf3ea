// PTX ISA, "Half Precision Floating-Point Instructions". Each is computed in double precision, where the product of
// two inputs is exact, and rounded once.
#include "cpu/isa/float_values.h"
#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

template <class Function, int ExponentBits, class... Others>
SmallFloat<ExponentBits> elementwise(Function compute, Modifiers m, SmallFloat<ExponentBits> a, Others... others) {
  const auto rounded = narrowed<SmallFloat<ExponentBits>>(m, compute(double{input(m, a)}, double{input(m, others)}...));
  return m.ftz ? rounded.flushed() : rounded;
}

template <class Function, class Element, class... Others>
Packed<Element> elementwise(Function compute, Modifiers m, Packed<Element> a, Others... others) {
  return {elementwise(compute, m, a.low, others.low...), elementwise(compute, m, a.high, others.high...)};
}

constexpr auto fused = []<class T>(Modifiers m, T a, T b, T c) {
  return elementwise([](double x, double y, double z) { return sum_for_narrowing(x * y, z); }, m, a, b, c);
};

template <bool Largest>
constexpr Form extreme_form(std::string_view syntax) {
  return scalar<f16, f16x2, bf16, bf16x2>(syntax, []<class T>(Modifiers m, T a, T b) {
    return elementwise([m](double x, double y) { return extreme<Largest>(m, x, y); }, m, a, b);
  });
}

constexpr std::array forms = {
    scalar<f16, f16x2>(
        "add{.rn}{.ftz}{.sat}.type",
        []<class T>(Modifiers m, T a, T b) { return elementwise([](double x, double y) { return x + y; }, m, a, b); }),
    scalar<f16, f16x2>(
        "sub{.rn}{.ftz}{.sat}.type",
        []<class T>(Modifiers m, T a, T b) { return elementwise([](double x, double y) { return x - y; }, m, a, b); }),
    scalar<f16, f16x2>(
        "mul{.rn}{.ftz}{.sat}.type",
        []<class T>(Modifiers m, T a, T b) { return elementwise([](double x, double y) { return x * y; }, m, a, b); }),
    scalar<f16, f16x2>("fma.rn{.ftz}{.sat|.relu}.type", fused),
    scalar<bf16, bf16x2>("fma.rn{.relu}.type", fused),
    scalar<f16, f16x2, bf16, bf16x2>(
        "neg{.ftz:f16|.ftz:f16x2}.type",
        []<class T>(Modifiers m, T a) { return elementwise([](double x) { return -x; }, m, a); }),
    scalar<f16, f16x2, bf16, bf16x2>(
        "abs{.ftz:f16|.ftz:f16x2}.type",
        []<class T>(Modifiers m, T a) { return elementwise([](double x) { return std::abs(x); }, m, a); }),
    extreme_form<false>("min{.ftz:f16|.ftz:f16x2}{.NaN}.type"),
    extreme_form<true>("max{.ftz:f16|.ftz:f16x2}{.NaN}.type"),
    scalar<f16, f16x2>(
        "tanh.approx.type",
        []<class T>(Modifiers m, T a) { return elementwise([](double x) { return std::tanh(x); }, m, a); }),
    scalar<f16, f16x2>(
        "ex2.approx.type",
        []<class T>(Modifiers m, T a) { return elementwise([](double x) { return std::exp2(x); }, m, a); }),
};

}  // namespace

std::span<const Form> half_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
