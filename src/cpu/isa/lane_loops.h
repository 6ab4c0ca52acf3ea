// Turns a function of one lane's values into handlers.
#pragma once

#include <array>
#include <cfenv>
#include <cstring>
#include <utility>

#include "cpu/base/op.h"
#include "cpu/base/simd_level.h"
#include "cpu/isa/lane_values.h"
#include "cpu/isa/modifiers.h"

#define WARPGRIND_AVX2 gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt,f16c")
#define WARPGRIND_AVX512 gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx512cd,fma,bmi,bmi2,lzcnt,popcnt,f16c")

namespace warpgrind::cpu::isa {

using Handlers = std::array<Handler, simd_level_count>;

// Runs `whole_warp`, which writes every lane of one result, and puts the inactive lanes back.
// Keeping this out of line leaves each handler a leaf with no stack frame.
template <SimdLevel Level, size_t LaneSize>
const Op* run_masked(const Op* op, Registers& registers, Handler whole_warp);

// Makes the processor round as `.rz`, `.rm` or `.rp` asks. The loads after it and the stores before its end keep the
// arithmetic between them inside.
class RoundingScope {
 public:
  explicit RoundingScope(const Modifiers& modifiers)
      : changed_(modifiers.rounding != Rounding::nearest && !modifiers.to_integral) {
    constexpr std::array modes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (changed_) std::fesetround(modes[static_cast<size_t>(modifiers.rounding)]);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope() {
    if (changed_) std::fesetround(FE_TONEAREST);
  }

 private:
  bool changed_;
};

template <class... Values>
struct ValueList {};

template <class Result>
struct ResultsOf {
  using List = ValueList<Result>;
  static constexpr size_t count = 1;

  static void store(const Op& op, const Registers& registers, uint32_t lane, Result result) {
    registers.result<LaneOf<Result>>(op.slots[0])[lane] = to_lane(result);
  }
};

template <class First, class Second>
struct ResultsOf<std::pair<First, Second>> {
  using List = ValueList<First, Second>;
  static constexpr size_t count = 2;

  static void store(const Op& op, const Registers& registers, uint32_t lane, std::pair<First, Second> results) {
    registers.result<LaneOf<First>>(op.slots[0])[lane] = to_lane(results.first);
    registers.result<LaneOf<Second>>(op.slots[1])[lane] = to_lane(results.second);
  }
};

// `Call` is a pointer to the call operator of the lambda `Function`.
template <class Function, auto Call, bool TakesModifiers, class Result, class... Inputs>
struct LaneLoops {
  using Results = ResultsOf<Result>;
  using InputList = ValueList<Inputs...>;
  static constexpr bool takes_modifiers = TakesModifiers;
  static_assert(Results::count + sizeof...(Inputs) <= Op::inline_slots);

  static Result compute([[maybe_unused]] const Modifiers& modifiers, LaneOf<Inputs>... inputs) {
    if constexpr (TakesModifiers) {
      return (Function{}.*Call)(modifiers, from_lane<Inputs>(inputs)...);
    } else {
      return (Function{}.*Call)(from_lane<Inputs>(inputs)...);
    }
  }

  template <size_t... Index>
  static void each_active_lane(const Op& op, const Registers& registers, std::index_sequence<Index...> /*inputs*/) {
    const Modifiers modifiers = TakesModifiers ? Modifiers::from_immediate(op.immediate) : Modifiers{};
    const RoundingScope scope(modifiers);
    for (const uint32_t lane : EachLane(registers.active)) {
      Results::store(op, registers, lane,
                     compute(modifiers, registers.input<LaneOf<Inputs>>(op.slots[Results::count + Index])[lane]...));
    }
  }

  static const Op* scalar(const Op* op, Registers& registers) {
    each_active_lane(*op, registers, std::index_sequence_for<Inputs...>());
    return op + 1;
  }

  [[gnu::always_inline]] static void all_lanes_of(const Modifiers& modifiers, LaneOf<Result>* result,
                                                  const LaneOf<Inputs>*... inputs) {
    // The result may be an input, but then lane for lane.
#pragma GCC ivdep
    for (uint32_t lane = 0; lane < warp_size; ++lane) result[lane] = to_lane(compute(modifiers, inputs[lane]...));
  }

  template <SimdLevel Level, bool Modified, size_t... Index>
  [[gnu::always_inline]] static const Op* simd(const Op* op, Registers& registers, Handler self,
                                               std::index_sequence<Index...> /*inputs*/) {
    if (registers.active != all_lanes && !op->spare_lanes) [[unlikely]] {
      return run_masked<Level, sizeof(LaneOf<Result>)>(op, registers, self);
    }
    const Modifiers modifiers = Modified ? Modifiers::from_immediate(op->immediate) : Modifiers{};
    const RoundingScope scope(modifiers);
    all_lanes_of(modifiers, registers.result<LaneOf<Result>>(op->slots[0]),
                 registers.input<LaneOf<Inputs>>(op->slots[1 + Index])...);
    return op + 1;
  }

  template <bool Modified>
  [[gnu::flatten]] static const Op* baseline(const Op* op, Registers& registers) {
    return simd<SimdLevel::baseline, Modified>(op, registers, baseline<Modified>, std::index_sequence_for<Inputs...>());
  }
  template <bool Modified>
  [[gnu::flatten, WARPGRIND_AVX2]] static const Op* avx2(const Op* op, Registers& registers) {
    return simd<SimdLevel::avx2, Modified>(op, registers, avx2<Modified>, std::index_sequence_for<Inputs...>());
  }
  template <bool Modified>
  [[gnu::flatten, WARPGRIND_AVX512]] static const Op* avx512(const Op* op, Registers& registers) {
    return simd<SimdLevel::avx512, Modified>(op, registers, avx512<Modified>, std::index_sequence_for<Inputs...>());
  }

  template <bool Modified>
  static constexpr Handlers simd_handlers() {
    return {baseline<Modified>, avx2<Modified>, avx512<Modified>};
  }
};

template <auto Call, class Signature = decltype(Call)>
struct LoopsFor;
template <auto Call, class Function, class Result, class... Inputs>
struct LoopsFor<Call, Result (Function::*)(Inputs...) const> : LaneLoops<Function, Call, false, Result, Inputs...> {};
template <auto Call, class Function, class Result, class... Inputs>
struct LoopsFor<Call, Result (Function::*)(const Modifiers&, Inputs...) const>
    : LaneLoops<Function, Call, true, Result, Inputs...> {};

}  // namespace warpgrind::cpu::isa
