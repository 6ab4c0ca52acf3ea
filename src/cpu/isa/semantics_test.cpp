// What the instructions compute is held to a GPU's results in tests/isa. This covers how they are found and called.
#include "cpu/isa/semantics.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "support/small_float.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;
using testing::ElementsAre;

// Runs a form with 32-bit operands, its result in the register of its first input and the others in the pool.
uint32_t run_in_place(std::string_view spelling, const std::vector<uint32_t>& inputs) {
  constexpr Slot size = warp_size * sizeof(uint32_t);
  const Semantics* semantics = find_semantics(spelling, 1, inputs.size());
  if (semantics == nullptr) throw std::invalid_argument(std::string(spelling));
  alignas(64) std::array<uint32_t, 4 * warp_size> lanes{};
  auto* frame = reinterpret_cast<std::byte*>(lanes.data() + (3 * warp_size));
  Registers registers{frame, frame, all_lanes};
  Op op{.immediate = semantics->immediate};
  for (size_t i = 0; i < inputs.size(); ++i) {
    op.slots[i + 1] = -size * static_cast<Slot>(i);
    std::fill_n(registers.result<uint32_t>(op.slots[i + 1]), warp_size, inputs[i]);
  }
  EXPECT_EQ(semantics->run[static_cast<size_t>(best_simd_level())](&op, registers), &op + 1);
  return lanes.back();
}

TEST(Semantics, AreFoundWhateverTheOrderOfModifiers) {
  EXPECT_EQ(find_semantics("fma.ftz.rz.f32", 1, 3)->immediate, find_semantics("fma.rz.f32.ftz", 1, 3)->immediate);
  EXPECT_THAT(find_semantics("cvt.u64.s32", 1, 1)->inputs, ElementsAre(Type::s32));
  EXPECT_THAT(find_semantics("cvt.s32.u64", 1, 1)->inputs, ElementsAre(Type::u64));
  EXPECT_EQ(find_semantics("add.s32", 1, 2), find_semantics("add.s32", 1, 2));
}

TEST(Semantics, AreAbsentForWhatIsNotModelled) {
  EXPECT_EQ(find_semantics("add.s32", 1, 3), nullptr);
  EXPECT_EQ(find_semantics("add.sat.u32", 1, 2), nullptr);
  EXPECT_EQ(find_semantics("add.ftz.f64", 1, 2), nullptr);
  EXPECT_EQ(find_semantics("add.rn.rz.f32", 1, 2), nullptr);
  EXPECT_EQ(find_semantics("", 0, 0), nullptr);
}

TEST(Semantics, DescribeTheirOperandsAndShadowRule) {
  const Semantics& carry = *find_semantics("madc.hi.cc.u64", 1, 3);
  EXPECT_TRUE(carry.reads_carry && carry.writes_carry);
  EXPECT_THAT(carry.results, ElementsAre(Type::u64, Type::pred));
  const Semantics& insert = *find_semantics("bfi.b64", 1, 4);
  EXPECT_THAT(insert.inputs, ElementsAre(Type::b64, Type::b64, Type::u32, Type::u32));
  EXPECT_EQ(insert.rule, ShadowRule::moves);
  EXPECT_EQ(insert.data_inputs, 0b11);
}

TEST(Semantics, MayWriteTheRegisterOfAnInput) {
  EXPECT_EQ(run_in_place("mad.lo.s32", {5, 6, 7}), 37);
  EXPECT_EQ(run_in_place("sad.u32", {5, 8, 7}), 10);
}

TEST(Semantics, TakeTheSelectorsOfVideoOperands) {
  const ptx::Operand plain{.kind = ptx::Operand::Kind::reg};
  const ptx::Operand selected{.kind = ptx::Operand::Kind::reg, .negated = true, .name = "b1"};
  const std::string spelling =
      spelling_of({.spelling = "vmad.s32.s32.s32", .operands = {plain, selected, plain, plain}});
  EXPECT_EQ(run_in_place(spelling, {0x0300, 5, 100}), 85);
  EXPECT_EQ(spelling_of({.spelling = "vote.all.pred", .operands = {plain, selected}}), "vote.all.pred");
}

TEST(Semantics, FollowTheManualForScalarVideoForms) {
  EXPECT_EQ(run_in_place("vadd.s32.s32.s32.sat", {0x7fffffff, 1}), 0x7fffffff);
  EXPECT_EQ(run_in_place("vsub.u32.u32.u32.sat", {1, 2}), 0);
  EXPECT_EQ(run_in_place("vadd.u32.u32.u32.sat d.b1,a,b,c", {200, 100, 0x11223344}), 0x1122ff44);
  EXPECT_EQ(run_in_place("vabsdiff.u32.u32.u32.max", {3, 10, 5}), 7);
  EXPECT_EQ(run_in_place("vmax.s32.s32.s32.min", {3, 10, 5}), 5);
  EXPECT_EQ(run_in_place("vmad.u32.u32.u32.po.shr7", {100, 100, 111}), 79);
}

TEST(SmallFloat, AddsWithOneRounding) {
  EXPECT_EQ(add_f16(0x3c00, 0x1000), 0x3c00);
  EXPECT_EQ(add_f16(0x3c01, 0x1000), 0x3c02);
  EXPECT_EQ(add_f16(0x7bff, 0x7bff), 0x7c00);
  EXPECT_EQ(add_bf16(0x3f80, 0x4000), 0x4040);
}

TEST(SmallFloat, ConvertsFastAsItDoesPlainlyAroundEveryTie) {
  for (uint32_t half = 0; half < 0x7c00; half += 7) {
    const float low = Half{static_cast<uint16_t>(half)}.value();
    const float high = Half{static_cast<uint16_t>(half + 1)}.value();
    for (const int32_t step : {-1, 0, 1}) {
      const uint32_t bits = std::bit_cast<uint32_t>((low + high) / 2) + step;
      ASSERT_EQ(run_in_place("cvt.rn.f16.f32", {bits}), Half::rounded(std::bit_cast<float>(bits)).bits) << bits;
    }
  }
}

}  // namespace
}  // namespace warpgrind::cpu
