#include "gpu/instrument/memory_operands.h"

#include <gtest/gtest.h>

namespace warpgrind::gpu {
namespace {

bool is_unchecked(const char* spelling) {
  const ptx::Operand address{.kind = ptx::Operand::Kind::address, .parts = {{.kind = ptx::Operand::Kind::reg}}};
  return is_unchecked_access({.spelling = spelling, .operands = {address}});
}

TEST(UncheckedAccesses, IncludeEveryInstructionThatIsUnknown) {
  for (const char* known :
       {"st.global.u32", "ld.shared::cta.v2.f32", "st.shared::cluster.u32", "ld.param.u64", "prefetch.global.L2"})
    EXPECT_FALSE(is_unchecked(known)) << known;
  for (const char* other : {"st.shared::future.u32", "cp.async.bulk.tensor.1d.global.shared::cta", "stmatrix.m16n8.b8"})
    EXPECT_TRUE(is_unchecked(other)) << other;
}

}  // namespace
}  // namespace warpgrind::gpu
