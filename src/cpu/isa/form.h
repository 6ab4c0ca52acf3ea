// How an instruction is written down. One entry in its family's table gives the types, the syntax (see syntax.h) and
// what one lane computes; the operands' types are those of the function:
//
//   lanewise<b32, b64>("popc.type", []<class T>(T a) -> uint32_t { return std::popcount(a); })
//
// `lanewise` compiles a SIMD loop for each level, which also runs on inactive lanes. `scalar` compiles one loop over
// the active lanes, for rare forms. A function may take `const Modifiers&` first, and then runs under their rounding
// mode. It may return a pair (`scalar` only), and may exclude some types with `requires`. Where two entries give one
// spelling with the same operands the first holds, so a fast entry can stand before a general one.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "cpu/isa/lane_loops.h"
#include "cpu/isa/semantics.h"

namespace warpgrind::cpu::isa {

// A form for one choice of its types.
struct Variant {
  std::span<const ptx::Type> types;  // Empty where the function excludes this choice.
  std::span<const ptx::Type> results;
  std::span<const ptx::Type> inputs;
  bool writes_carry = false;
  bool reads_carry = false;
  Handlers plain{};  // For an immediate of zero.
  Handlers modified{};
};

struct Form {
  std::string_view syntax;
  std::span<const Variant> variants;
  ShadowRule rule = ShadowRule::whole;
  uint8_t data_inputs = 0;
  // Instead of `variants`, where the operands follow from the rest of the spelling.
  Semantics (*describe)(std::string_view spelling) = nullptr;

  constexpr Form with(ShadowRule finer) const { return {syntax, variants, finer}; }
  // `ShadowRule::moves` for the first `count` inputs.
  constexpr Form moving(unsigned count) const {
    return {syntax, variants, ShadowRule::moves, static_cast<uint8_t>((1U << count) - 1)};
  }
};

// For an instruction with two types: `lanewise<Types<u32, s32>, Types<f32>>` takes every pair.
template <ptx::Type... Members>
struct Types {
  static constexpr std::array<ptx::Type, sizeof...(Members)> list = {Members...};
};

namespace detail {

template <ptx::Type... Named, class... Values>
constexpr std::span<const ptx::Type> types_of(ValueList<Values...> /*values*/) {
  return Types<operand_type<Values, Named...>()...>::list;
}

template <class... Values>
constexpr bool has_carry(ValueList<Values...> /*values*/) {
  return (std::is_same_v<Values, Carry> || ...);
}

template <bool Simd, auto Call, ptx::Type... Named>
constexpr Variant variant_from_call() {
  using Loops = LoopsFor<Call>;
  constexpr typename Loops::Results::List results;
  constexpr typename Loops::InputList inputs;
  Variant variant{Types<Named...>::list, types_of<Named...>(results), types_of<Named...>(inputs), has_carry(results),
                  has_carry(inputs)};
  if constexpr (Simd) {
    variant.plain = Loops::template simd_handlers<false>();
    variant.modified = Loops::template simd_handlers<Loops::takes_modifiers>();
  } else {
    variant.plain = variant.modified = {Loops::scalar, Loops::scalar, Loops::scalar};
  }
  return variant;
}

template <bool Simd, class Function, ptx::Type... Named>
constexpr Variant variant() {
  if constexpr (requires { &Function::operator(); }) {
    return variant_from_call<Simd, &Function::operator(), Named...>();
  } else if constexpr (requires { &Function::template operator()<ValueOf<Named>...>; }) {
    return variant_from_call<Simd, &Function::template operator()<ValueOf<Named>...>, Named...>();
  } else {
    return {};
  }
}

template <bool Simd, class Function, ptx::Type... Each>
inline constexpr std::array<Variant, sizeof...(Each)> variants = {variant<Simd, Function, Each>()...};

template <bool Simd, class Function, class First, class Second, size_t... Index>
constexpr std::array<Variant, sizeof...(Index)> pairs_from(std::index_sequence<Index...> /*pairs*/) {
  return {variant<Simd, Function, First::list[Index / Second::list.size()],
                  Second::list[Index % Second::list.size()]>()...};
}

template <bool Simd, class Function, class First, class Second>
inline constexpr auto pair_variants =
    pairs_from<Simd, Function, First, Second>(std::make_index_sequence<First::list.size() * Second::list.size()>());

}  // namespace detail

template <ptx::Type... Each, class Function>
constexpr Form lanewise(std::string_view syntax, Function /*compute*/) {
  return {syntax, detail::variants<true, Function, Each...>};
}
template <class First, class Second, class Function>
constexpr Form lanewise(std::string_view syntax, Function /*compute*/) {
  return {syntax, detail::pair_variants<true, Function, First, Second>};
}

template <ptx::Type... Each, class Function>
constexpr Form scalar(std::string_view syntax, Function /*compute*/) {
  return {syntax, detail::variants<false, Function, Each...>};
}
template <class First, class Second, class Function>
constexpr Form scalar(std::string_view syntax, Function /*compute*/) {
  return {syntax, detail::pair_variants<false, Function, First, Second>};
}

// Each is defined in the file of its name.
std::span<const Form> integer_forms();
std::span<const Form> bit_forms();
std::span<const Form> comparison_forms();
std::span<const Form> floating_forms();
std::span<const Form> half_forms();
std::span<const Form> conversion_forms();
std::span<const Form> video_forms();
std::span<const Form> matrix_forms();

}  // namespace warpgrind::cpu::isa
