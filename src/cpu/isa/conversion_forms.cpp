// PTX ISA, "Data Movement and Conversion Instructions": cvt and cvt.pack. Here `.ftz` concerns only f32 values.
#include <algorithm>

#include "cpu/isa/float_values.h"
#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

using Integers = Types<u8, u16, u32, u64, s8, s16, s32, s64>;
using Words = Types<u32, u64, s32, s64>;
using Floats = Types<f16, f32, f64>;

template <class D, class A>
constexpr bool can_overflow =
    !std::in_range<D>(std::numeric_limits<A>::min()) || !std::in_range<D>(std::numeric_limits<A>::max());

template <class A>
auto value_of(const Modifiers& m, A a) {
  if constexpr (std::is_class_v<A>) {
    return a.value();
  } else {
    return input(m, a);
  }
}

template <class D, class T>
D to_float(const Modifiers& m, T value) {
  if constexpr (std::is_class_v<D>) {
    return narrowed<D>(m, static_cast<double>(value));
  } else {
    return result(m, static_cast<D>(value));
  }
}

template <class T>
T integral(Rounding rounding, T value) {
  // Without SSE4 the functions below would leave a signalling NaN as it is.
  if (std::isnan(value)) return value + value;
  switch (rounding) {
    case Rounding::zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

// Truncates and saturates. A NaN gives zero, or only the top bit where either type has 64 bits.
template <class D, class T>
D to_integer(T value) {
  using Limits = std::numeric_limits<D>;
  constexpr T lowest = Limits::min();
  constexpr T too_high = static_cast<T>(D{1} << (Limits::digits - 1)) * 2;
  constexpr auto for_nan = static_cast<D>(sizeof(D) == 8 || sizeof(T) == 8 ? uint64_t{1} << (width<D> - 1) : 0);
  const T at_least = value > lowest ? value : lowest;
  const auto in_range = static_cast<D>(at_least < too_high ? at_least : 0);
  const D of_number = value >= too_high ? Limits::max() : in_range;
  return std::isnan(value) ? for_nan : of_number;
}

// For rounding again to a narrow format: where 64 bits do not fit, the last one tells whether any was lost.
template <class A>
double exact_enough(A a) {
  if constexpr (std::is_class_v<A>) {
    return a.value();
  } else if constexpr (std::is_integral_v<A> && sizeof(A) == 8) {
    const auto low = static_cast<uint32_t>(a);
    const A high = a - low;
    return high > A{1} << 50 || (high < 0 && -(high / 2) > A{1} << 49)
               ? static_cast<double>(high) + (low != 0 ? 0x1p31 : 0)
               : static_cast<double>(a);
  } else {
    return a;
  }
}

// Rounds to nearest with no branch; `Half::rounded` is its plain twin.
Half nearest_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffff;
  // Adding a half makes the processor round to the spacing of subnormal halves.
  const uint32_t subnormal =
      std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t normal = (magnitude - (112U << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  const uint32_t rounded = magnitude < 113U << 23 ? subnormal : std::min<uint32_t>(normal, Half::infinity);
  return {static_cast<uint16_t>(magnitude > 0x7f800000 ? 0x7fff : ((bits >> 16) & Half::sign_bit) | rounded)};
}

// Ties go away from zero.
uint32_t nearest_tf32(const Modifiers& m, float value) {
  constexpr uint32_t last_place = 1U << 13;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = (std::isfinite(value) ? bits + (last_place / 2) : bits) & ~(last_place - 1);
  return m.satfinite && !std::isfinite(std::bit_cast<float>(rounded)) ? rounded - last_place : rounded;
}

// With `.satfinite`, which these forms always have.
template <bool has_five_exponent_bits>
uint8_t to_eight_bits(const Modifiers& m, double value) {
  constexpr double largest = has_five_exponent_bits ? 57344 : 448;
  if (std::isnan(value)) return 0x7f;
  value = m.relu && value <= 0 ? 0 : std::clamp(value, -largest, largest);
  if (has_five_exponent_bits) return round_to_format(value, 5, 2, Rounding::nearest);
  // One more bit of exponent, with the same bias, keeps the largest numbers from becoming infinite.
  const uint32_t wider = round_to_format(value / 256, 5, 3, Rounding::nearest);
  return (wider >> 8 << 7) | (wider & 0x7f);
}

template <bool has_five_exponent_bits>
constexpr auto floats_to_eight_bits = [](const Modifiers& m, float high, float low) -> uint16_t {
  return (to_eight_bits<has_five_exponent_bits>(m, high) << 8) | to_eight_bits<has_five_exponent_bits>(m, low);
};
template <bool has_five_exponent_bits>
constexpr auto halves_to_eight_bits = [](const Modifiers& m, Packed<Half> a) -> uint16_t {
  return floats_to_eight_bits<has_five_exponent_bits>(m, a.high.value(), a.low.value());
};
template <float (*value)(uint8_t)>
constexpr auto eight_bits_to_halves = [](const Modifiers& m, uint16_t a) {
  return Packed<Half>{narrowed<Half>(m, value(a)), narrowed<Half>(m, value(a >> 8))};
};

// Saturates `a` and `b` to `Bits` each and shifts them into `c` from the right.
template <uint32_t Bits, bool Signed>
uint32_t pack(int32_t a, int32_t b, uint32_t c) {
  constexpr int32_t lowest = Signed ? -(1 << (Bits - 1)) : 0;
  constexpr int32_t mask = (1 << Bits) - 1;
  const auto field = [](int32_t value) -> uint32_t { return std::clamp(value, +lowest, lowest + mask) & mask; };
  return (((c << Bits) | field(a)) << Bits) | field(b);
}

template <uint32_t Bits, bool Signed>
constexpr Form pack_into(std::string_view syntax) {
  return scalar<b32>(syntax, [](int32_t a, int32_t b, uint32_t c) { return pack<Bits, Signed>(a, b, c); });
}

// The treatment of NaNs and of `.ftz` differs from pair to pair, as measured.
constexpr auto float_to_float = []<class D, class A>(const Modifiers& m, A a) -> D {
  if constexpr (std::is_same_v<A, double> && std::is_same_v<D, float>) {
    return m.sat ? result(m, static_cast<float>(a)) : input(m, static_cast<float>(a));
  } else if constexpr (std::is_same_v<A, double> && std::is_same_v<D, Half>) {
    const auto bits = std::bit_cast<uint64_t>(a);
    const auto same_nan = static_cast<uint16_t>(((bits >> 48) & Half::sign_bit) | 0x7e00 | ((bits >> 42) & 0x3ff));
    return std::isnan(a) && !m.sat ? Half{same_nan} : narrowed<Half>(m, a);
  } else if constexpr (std::is_same_v<A, double> && std::is_same_v<D, BFloat>) {
    const auto bits = std::bit_cast<uint64_t>(a);
    const auto same_nan = static_cast<uint16_t>(((bits >> 48) & BFloat::sign_bit) | 0x7fc0 | ((bits >> 45) & 0x7f));
    return std::isnan(a) ? BFloat{same_nan} : to_float<D>(m, a);
  } else if constexpr (std::is_same_v<A, float> && std::is_class_v<D>) {
    return narrowed<D>(m, a);
  } else if constexpr (std::is_same_v<A, float>) {
    return m.ftz || m.sat ? result(m, a) : a;
  } else {
    return to_float<D>(m, value_of(m, a));
  }
};
constexpr auto to_integral_float = []<class T>(const Modifiers& m, T a) {
  return to_float<T>(m, integral(m.rounding, value_of(m, a)));
};

constexpr std::array forms = {
    lanewise<Integers, Integers>("cvt.dtype.atype", []<class D, class A>(A a) { return static_cast<D>(a); }).moving(1),
    scalar<Integers, Integers>(
        "cvt.sat.dtype.atype",
        []<class D, class A>
          requires can_overflow<D, A>
        (A a) { return saturate<D>(a); }),

        lanewise<Types<f32, f64>, Words>("cvt.rn.dtype.atype", []<class D, class A>(A a) { return static_cast<D>(a); }),
        lanewise<Types<f32>, Types<u8, u16, s16>>("cvt.rn.dtype.atype",
                                                  []<class D, class A>(A a) { return static_cast<D>(a); }),
        scalar<Floats, Integers>("cvt.rnd{.ftz:f32}{.sat}.dtype.atype",
                                 []<class D, class A>(const Modifiers& m, A a) { return to_float<D>(m, a); }),

        lanewise<Words, Types<f32, f64>>("cvt.rzi{.ftz:f32}.dtype.atype",
                                         []<class D, class A>(A a) { return to_integer<D>(a); }),
        lanewise<Types<s32>, Types<f32, f64>>("cvt.rni{.ftz:f32}.dtype.atype",
                                              []<class D, class A>(A a) { return to_integer<D>(std::nearbyint(a)); }),
        scalar<Integers, Floats>("cvt.irnd{.ftz:f32}{.sat}.dtype.atype",
                                 []<class D, class A>(const Modifiers& m, A a) {
                                   return to_integer<D>(integral(m.rounding, value_of(m, a)));
                                 }),

        lanewise<f32, f64>("cvt.irnd{.ftz:f32}{.sat}.type.type", to_integral_float),
        scalar<f16>("cvt.irnd{.sat}.type.type", to_integral_float),
        lanewise<f16>("cvt.rn.type.f32", [](float a) { return nearest_half(a); }),
        lanewise<Types<f32>, Types<f16, f32>>("cvt{.ftz}{.sat}.dtype.atype", float_to_float),
        lanewise<Types<f64>, Types<f32>>("cvt{.ftz}{.sat}.dtype.atype", float_to_float),
        lanewise<Types<f32>, Types<f64>>("cvt.rnd{.ftz}{.sat}.dtype.atype", float_to_float),
        scalar<Types<f16, f64>, Types<f16>>("cvt{.sat}.dtype.atype", float_to_float),
        scalar<Types<f64>, Types<f64>>("cvt{.sat}.dtype.atype", float_to_float),
        scalar<Types<f16>, Types<f32, f64>>("cvt.rnd{.ftz:f32}{.sat}.dtype.atype", float_to_float),
        scalar<Types<f16, bf16>, Types<f32>>("cvt(.rn|.rz){.relu}{.satfinite}.dtype.atype", float_to_float),
        lanewise<bf16>("cvt.f32.type", [](BFloat a) { return a.value(); }),
        scalar<f16x2, bf16x2>("cvt(.rn|.rz){.relu}{.satfinite}.type.f32",
                              []<class D>(const Modifiers& m, float high, float low) {
                                return D{narrowed<decltype(D::low)>(m, low), narrowed<decltype(D::low)>(m, high)};
                              }),
        scalar<b32>("cvt.rna{.satfinite}.tf32.f32", [](const Modifiers& m, float a) { return nearest_tf32(m, a); }),

        scalar<b32>("cvt(.rn|.rz){.relu}.tf32.f32",
                    [](const Modifiers& m, float a) -> uint32_t {
                      return round_to_format(m.relu && a <= 0 ? 0 : a, 8, 10, m.rounding) << 13;
                    }),

        // Those of compute capability 8.9 and 9.0.
        scalar<b16>("cvt.rn.satfinite{.relu}.e4m3x2.f32", floats_to_eight_bits<false>),
        scalar<b16>("cvt.rn.satfinite{.relu}.e5m2x2.f32", floats_to_eight_bits<true>),
        scalar<b16>("cvt.rn.satfinite{.relu}.e4m3x2.f16x2", halves_to_eight_bits<false>),
        scalar<b16>("cvt.rn.satfinite{.relu}.e5m2x2.f16x2", halves_to_eight_bits<true>),
        scalar<b16>("cvt.rn{.relu}.f16x2.e4m3x2", eight_bits_to_halves<value_of_e4m3>),
        scalar<b16>("cvt.rn{.relu}.f16x2.e5m2x2", eight_bits_to_halves<value_of_e5m2>),
        scalar<Types<bf16>, Types<u16, u32, u64, s16, s32, s64, f16>>(
            "cvt.rnd.dtype.atype",
            []<class D, class A>(const Modifiers& m, A a) { return to_float<D>(m, exact_enough(a)); }),
        scalar<Types<bf16>, Types<f32>>("cvt(.rm|.rp).dtype.atype", float_to_float),
        scalar<Types<bf16>, Types<f64>>("cvt.rnd.dtype.atype", float_to_float),
        scalar<Types<f16>, Types<bf16>>("cvt.rnd.dtype.atype", float_to_float),
        scalar<Types<f64>, Types<bf16>>("cvt.dtype.atype", float_to_float),
        scalar<bf16>("cvt.irnd.type.type", to_integral_float),
        scalar<Types<u16, u32, u64, s16, s32, s64>, Types<bf16>>(
            "cvt.irnd.dtype.atype",
            []<class D, class A>(const Modifiers& m, A a) { return to_integer<D>(integral(m.rounding, a.value())); }),

        scalar<u32>("cvt.pack.sat.u16.s32", [](int32_t a, int32_t b) { return pack<16, false>(a, b, 0); }),
        scalar<u32>("cvt.pack.sat.s16.s32", [](int32_t a, int32_t b) { return pack<16, true>(a, b, 0); }),
        pack_into<8, false>("cvt.pack.sat.u8.s32.b32"), pack_into<8, true>("cvt.pack.sat.s8.s32.b32"),
        pack_into<4, false>("cvt.pack.sat.u4.s32.b32"), pack_into<4, true>("cvt.pack.sat.s4.s32.b32"),
        pack_into<2, false>("cvt.pack.sat.u2.s32.b32"), pack_into<2, true>("cvt.pack.sat.s2.s32.b32"),
};

}  // namespace

std::span<const Form> conversion_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
