// PTX ISA, "Floating-Point Instructions". An `.approx` form gives a result at least as close as the manual promises,
// not the hardware's bits.

#include "cpu/isa/float_values.h"
#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

// Measured: `.ftz` flushes a result that would be below the normal range if the exponent had no bound, even where it
// rounds up to the least normal number. The same operation with twice the result shows that.
template <class T>
T result(const Modifiers& m, T value, T doubled) {
  const bool tiny = m.ftz && std::abs(doubled) < 2 * std::numeric_limits<T>::min();
  return isa::result(m, tiny ? std::copysign(T{0}, value) : value);
}
using isa::result;

template <class T>
T product(const Modifiers& m, T a, T b) {
  return result(m, a * b, (a + a) * b);
}

template <class T>
T quotient(const Modifiers& m, T a, T b) {
  return result(m, a / b, (a + a) / b);
}

template <class T>
T fused(const Modifiers& m, T a, T b, T c) {
  return result(m, std::fma(a, b, c), m.ftz ? std::fma(a + a, b, c + c) : 0);
}

// Measured: a NaN keeps its sign and becomes quiet.
template <class T>
T with_new_sign(const Modifiers& m, T a, T changed) {
  return result(m, std::isnan(a) ? a + a : changed);
}

// The manual defines it as `a * (1 / b)`, where the reciprocal of a divisor above 2^126 is zero.
float approximate_quotient(float a, float b) {
  return a / (std::abs(b) > 0x1p126F ? b * std::numeric_limits<float>::infinity() : b);
}

// A polynomial instead of the library's function, so that the loop vectorises: `expf` rests on this.
float power_of_two(float exponent) {
  constexpr double shifter = 0x1.8p52;  // Adding it leaves the nearest whole number in the low bits.
  const double x = exponent;
  const double shifted = x + shifter;
  const double y = (x - (shifted - shifter)) * 0.6931471805599453;
  const double tail =
      (1.0 / 24) + (y * ((1.0 / 120) + (y * ((1.0 / 720) + (y * ((1.0 / 5040) + (y * (1.0 / 40320))))))));
  const double fraction = 1 + (y * (1 + (y * (0.5 + (y * ((1.0 / 6) + (y * tail)))))));
  const auto power =
      static_cast<float>(fraction * std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52));
  const float unless_tiny = exponent > 160 ? std::numeric_limits<float>::infinity() : power;
  return exponent < -160 ? 0 : unless_tiny;
}

// `.approx.ftz.f64` reads and writes only the upper 32 bits, and takes subnormal values as zero.
double upper_word(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  return std::bit_cast<double>(bits & ((bits >> 52) % 2048 == 0 ? uint64_t{1} << 63 : ~uint64_t{0} << 32));
}

double coarse_result(double value) {
  return std::isnan(value) ? std::bit_cast<double>(uint64_t{0x7fffffff} << 32) : upper_word(value);
}

template <int... Classes>
constexpr Form test_class(std::string_view syntax) {
  return scalar<f32, f64>(syntax, []<class T>(T a) { return ((std::fpclassify(a) == Classes) || ...); });
}

constexpr std::array forms = {
    lanewise<f32, f64>("add{.rnd}{.ftz:f32}{.sat:f32}.type",
                       []<class T>(const Modifiers& m, T a, T b) { return result(m, input(m, a) + input(m, b)); }),
    lanewise<f32, f64>("sub{.rnd}{.ftz:f32}{.sat:f32}.type",
                       []<class T>(const Modifiers& m, T a, T b) { return result(m, input(m, a) - input(m, b)); }),
    lanewise<f32, f64>("mul{.rnd}{.ftz:f32}{.sat:f32}.type",
                       []<class T>(const Modifiers& m, T a, T b) { return product(m, input(m, a), input(m, b)); }),
    lanewise<f32, f64>(
        "fma.rnd{.ftz:f32}{.sat:f32}.type",
        []<class T>(const Modifiers& m, T a, T b, T c) { return fused(m, input(m, a), input(m, b), input(m, c)); }),
    scalar<f32, f64>(
        "mad.rnd{.ftz:f32}{.sat:f32}.type",
        []<class T>(const Modifiers& m, T a, T b, T c) { return fused(m, input(m, a), input(m, b), input(m, c)); }),
    lanewise<f32, f64>("div(.rnd|.full:f32){.ftz:f32}.type",
                       []<class T>(const Modifiers& m, T a, T b) { return quotient(m, input(m, a), input(m, b)); }),
    lanewise<f32>(
        "div.approx{.ftz}.type",
        [](const Modifiers& m, float a, float b) { return result(m, approximate_quotient(input(m, a), input(m, b))); }),
    lanewise<f32, f64>("rcp(.rnd|.approx:f32){.ftz:f32}.type",
                       []<class T>(const Modifiers& m, T a) { return quotient<T>(m, 1, input(m, a)); }),
    lanewise<f32, f64>("sqrt(.rnd|.approx:f32){.ftz:f32}.type",
                       []<class T>(const Modifiers& m, T a) { return result(m, std::sqrt(input(m, a))); }),
    lanewise<f32, f64>("rsqrt.approx{.ftz:f32}.type",
                       []<class T>(const Modifiers& m, T a) { return result(m, 1 / std::sqrt(input(m, a))); }),
    lanewise<f64>("rcp.approx.ftz.type", [](double a) { return coarse_result(1 / upper_word(a)); }),
    scalar<f64>("rsqrt.approx.ftz.type", [](double a) { return coarse_result(1 / std::sqrt(upper_word(a))); }),

    lanewise<f32>("ex2.approx{.ftz}.type", [](const Modifiers& m, float a) { return result(m, power_of_two(a)); }),
    scalar<f32>("lg2.approx{.ftz}.type", [](const Modifiers& m, float a) { return result(m, std::log2(input(m, a))); }),
    scalar<f32>("sin.approx{.ftz}.type", [](const Modifiers& m, float a) { return result(m, std::sin(flushed(a))); }),
    scalar<f32>("cos.approx{.ftz}.type", [](const Modifiers& m, float a) { return result(m, std::cos(a)); }),
    scalar<f32>("tanh.approx.type", [](const Modifiers& m, float a) { return result(m, std::tanh(a)); }),

    lanewise<f32, f64>("abs{.ftz:f32}.type",
                       []<class T>(const Modifiers& m, T a) { return with_new_sign(m, a, std::abs(a)); }),
    lanewise<f32, f64>("neg{.ftz:f32}.type", []<class T>(const Modifiers& m, T a) { return with_new_sign(m, a, -a); }),
    lanewise<f32, f64>("min{.ftz:f32}{.NaN:f32}.type",
                       []<class T>(const Modifiers& m, T a, T b) { return result(m, extreme<false>(m, a, b)); }),
    lanewise<f32, f64>("max{.ftz:f32}{.NaN:f32}.type",
                       []<class T>(const Modifiers& m, T a, T b) { return result(m, extreme<true>(m, a, b)); }),
    lanewise<f32, f64>("copysign.type", []<class T>(T sign, T magnitude) { return std::copysign(magnitude, sign); })
        .moving(2),

    test_class<FP_ZERO, FP_SUBNORMAL, FP_NORMAL>("testp.finite.type"),
    test_class<FP_INFINITE>("testp.infinite.type"),
    test_class<FP_ZERO, FP_SUBNORMAL, FP_NORMAL, FP_INFINITE>("testp.number.type"),
    test_class<FP_NAN>("testp.notanumber.type"),
    test_class<FP_ZERO, FP_NORMAL>("testp.normal.type"),
    test_class<FP_SUBNORMAL>("testp.subnormal.type"),
};

}  // namespace

std::span<const Form> floating_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
