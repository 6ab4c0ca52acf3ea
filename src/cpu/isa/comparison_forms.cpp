// PTX ISA, "Comparison and Selection Instructions" and "Half Precision Comparison Instructions".
#include "cpu/isa/comparing.h"
#include "cpu/isa/form.h"

namespace warpgrind::cpu::isa {
namespace {

template <class Function>
constexpr Form equality(std::string_view syntax, Function compute) {
  return lanewise<b16, b32, b64, u16, u32, u64, s16, s32, s64>(syntax, compute).with(ShadowRule::equality);
}

template <class Function>
constexpr Form order(std::string_view syntax, Function compute) {
  return lanewise<u16, u32, u64, s16, s32, s64, f32, f64>(syntax, compute);
}

template <class Function>
constexpr Form of_floats(std::string_view syntax, Function compute) {
  return lanewise<f32, f64>(syntax, compute);
}

constexpr auto setp = []<class T>(const Modifiers& m, T a, T b) { return holds(m, a, b); };
constexpr auto setp_combining = []<class T>(const Modifiers& m, T a, T b, bool c) {
  return combined(m, holds(m, a, b), c);
};
// `p|q`: the comparison and its opposite.
constexpr auto setp_both = []<class T>(const Modifiers& m, T a, T b) {
  return std::pair(holds(m, a, b), !holds(m, a, b));
};
constexpr auto setp_both_combining = []<class T>(const Modifiers& m, T a, T b, bool c) {
  return std::pair(combined(m, holds(m, a, b), c), combined(m, !holds(m, a, b), c));
};

constexpr auto set = []<class D, class T>(const Modifiers& m, T a, T b) { return truth_value<D>(holds(m, a, b)); };
constexpr auto set_combining = []<class D, class T>(const Modifiers& m, T a, T b, bool c) {
  return truth_value<D>(combined(m, holds(m, a, b), c));
};

using Halves = Packed<Half>;

template <class D>
D packed_truth(bool low, bool high) {
  using Element = std::conditional_t<std::is_integral_v<D>, uint16_t, Half>;
  return std::bit_cast<D>(Packed<Element>{truth_value<Element>(low), truth_value<Element>(high)});
}

using SetResults = Types<u32, s32, f32, f16>;
using Bits = Types<b16, b32, b64>;
using Naturals = Types<u16, u32, u64>;
using Integers = Types<s16, s32, s64>;

constexpr std::array forms = {
    equality("setp.eq.type", []<class T>(T a, T b) { return a == b; }),
    equality("setp.ne.type", []<class T>(T a, T b) { return a != b; }),
    order("setp.lt.type", []<class T>(T a, T b) { return a < b; }),
    order("setp.le.type", []<class T>(T a, T b) { return a <= b; }),
    order("setp.gt.type", []<class T>(T a, T b) { return a > b; }),
    order("setp.ge.type", []<class T>(T a, T b) { return a >= b; }),
    of_floats("setp.eq.type", []<class T>(T a, T b) { return a == b; }),
    of_floats("setp.neu.type", []<class T>(T a, T b) { return a != b; }),
    of_floats("setp.ltu.type", []<class T>(T a, T b) { return !(a >= b); }),
    of_floats("setp.leu.type", []<class T>(T a, T b) { return !(a > b); }),
    of_floats("setp.gtu.type", []<class T>(T a, T b) { return !(a <= b); }),
    of_floats("setp.geu.type", []<class T>(T a, T b) { return !(a < b); }),

    lanewise<u32>("setp.ucmp.type", setp),
    scalar<u16, u64>("setp.ucmp.type", setp),
    of_floats("setp.fcmp{.ftz:f32}.type", setp),
    scalar<f16, bf16>("setp.fcmp{.ftz:f16}.type", setp),
    scalar<bf16>("set.fcmp.type.type",
                 [](const Modifiers& m, BFloat a, BFloat b) { return truth_value<BFloat>(holds(m, a, b)); }),
    scalar<bf16x2>("set.fcmp.type.type",
                   [](const Modifiers& m, Packed<BFloat> a, Packed<BFloat> b) {
                     return Packed<BFloat>{truth_value<BFloat>(holds(m, a.low, b.low)),
                                           truth_value<BFloat>(holds(m, a.high, b.high))};
                   }),
    scalar<bf16x2>("set.fcmp.u32.type",
                   [](const Modifiers& m, Packed<BFloat> a, Packed<BFloat> b) {
                     return packed_truth<uint32_t>(holds(m, a.low, b.low), holds(m, a.high, b.high));
                   }),
    scalar<b16, b32, b64>("setp(.eq|.ne).type", setp_both),
    scalar<u16, u32, u64>("setp.ucmp.type", setp_both),
    scalar<s16, s32, s64>("setp.cmp.type", setp_both),
    scalar<f32, f64>("setp.fcmp{.ftz:f32}.type", setp_both),
    scalar<b16, b32, b64>("setp(.eq|.ne).bool.type", setp_combining),
    scalar<u16, u32, u64>("setp.ucmp.bool.type", setp_combining),
    scalar<s16, s32, s64>("setp.cmp.bool.type", setp_combining),
    scalar<f16, f32, f64>("setp.fcmp.bool{.ftz:f16|.ftz:f32}.type", setp_combining),
    scalar<b16, b32, b64>("setp(.eq|.ne).bool.type", setp_both_combining),
    scalar<u16, u32, u64>("setp.ucmp.bool.type", setp_both_combining),
    scalar<s16, s32, s64>("setp.cmp.bool.type", setp_both_combining),
    scalar<f32, f64>("setp.fcmp.bool{.ftz:f32}.type", setp_both_combining),
    scalar<f16x2>("setp.fcmp{.ftz}.type",
                  [](const Modifiers& m, Halves a, Halves b) {
                    return std::pair(holds(m, a.low, b.low), holds(m, a.high, b.high));
                  }),
    scalar<f16x2>("setp.fcmp.bool{.ftz}.type",
                  [](const Modifiers& m, Halves a, Halves b, bool c) {
                    return std::pair(combined(m, holds(m, a.low, b.low), c), combined(m, holds(m, a.high, b.high), c));
                  }),

    scalar<SetResults, Bits>("set(.eq|.ne).dtype.atype", set),
    scalar<SetResults, Naturals>("set.ucmp.dtype.atype", set),
    scalar<SetResults, Integers>("set.cmp.dtype.atype", set),
    scalar<SetResults, Types<f32>>("set.fcmp{.ftz}.dtype.atype", set),
    scalar<SetResults, Types<f64>>("set.fcmp.dtype.atype", set),
    scalar<Types<u16, s16, u32, s32, f16>, Types<f16>>("set.fcmp{.ftz}.dtype.atype", set),
    scalar<SetResults, Bits>("set(.eq|.ne).bool.dtype.atype", set_combining),
    scalar<SetResults, Naturals>("set.ucmp.bool.dtype.atype", set_combining),
    scalar<SetResults, Integers>("set.cmp.bool.dtype.atype", set_combining),
    scalar<SetResults, Types<f32>>("set.fcmp.bool{.ftz}.dtype.atype", set_combining),
    scalar<SetResults, Types<f64>>("set.fcmp.bool.dtype.atype", set_combining),
    scalar<Types<u16, s16, u32, s32, f16>, Types<f16>>("set.fcmp.bool{.ftz}.dtype.atype", set_combining),
    scalar<Types<u32, s32, f16x2>, Types<f16x2>>("set.fcmp{.ftz}.dtype.atype",
                                                 []<class D, class T>(const Modifiers& m, T a, T b) {
                                                   return packed_truth<D>(holds(m, a.low, b.low),
                                                                          holds(m, a.high, b.high));
                                                 }),
    scalar<Types<u32, s32, f16x2>, Types<f16x2>>("set.fcmp.bool{.ftz}.dtype.atype",
                                                 []<class D, class T>(const Modifiers& m, T a, T b, bool c) {
                                                   return packed_truth<D>(combined(m, holds(m, a.low, b.low), c),
                                                                          combined(m, holds(m, a.high, b.high), c));
                                                 }),

    lanewise<b16, b32, b64, u16, u32, u64, s16, s32, s64, f32, f64>("selp.type",
                                                                    []<class T>(T a, T b, bool c) { return c ? a : b; })
        .with(ShadowRule::select),
    scalar<Types<b16, b32, b64, u16, u32, u64, s16, s32, s64, f32, f64>, Types<s32>>(
        "slct.dtype.atype", []<class T, class C>(T a, T b, C c) { return c >= 0 ? a : b; })
        .moving(2),
    scalar<Types<b16, b32, b64, u16, u32, u64, s16, s32, s64, f32, f64>, Types<f32>>(
        "slct{.ftz}.dtype.atype",
        []<class T, class C>(const Modifiers& m, T a, T b, C c) { return input(m, c) >= 0 ? a : b; })
        .moving(2),
};

}  // namespace

std::span<const Form> comparison_forms() { return forms; }

}  // namespace warpgrind::cpu::isa
