#include "ptx/spelling.h"

#include <gmock/gmock.h>

namespace warpgrind::ptx {
namespace {

TEST(Spelling, TellsItsParts) {
  const Spelling spelling("ld.relaxed.sys.shared::cta.v4.f32");
  EXPECT_EQ(spelling.opcode(), "ld");
  EXPECT_TRUE(spelling.is_in(Space::shared) && spelling.has("relaxed") && !spelling.has_unknown_space());
  EXPECT_EQ(spelling.scope(), Scope::system);
  EXPECT_EQ(spelling.vector_size(), 4);
  EXPECT_THAT(spelling.types(), testing::ElementsAre(Type::f32));
}

TEST(Spelling, DoesNotTakeAClustersMemoryForTheBlocks) {
  const Spelling spelling("st.shared::cluster.L2::evict_last.u32");
  EXPECT_FALSE(spelling.is_in(Space::shared));
  EXPECT_TRUE(spelling.has_unknown_space());
  EXPECT_FALSE(Spelling("ld.global.L2::128B.u32").has_unknown_space());
}

}  // namespace
}  // namespace warpgrind::ptx
