#include "finding/finding.h"

#include <gtest/gtest.h>

#include "finding/compose.h"

namespace warpgrind {
namespace {

Text buffer_at(uint32_t related) { return {"a buffer", {{0, 8, related, "buffer `", "`"}}, 1}; }

TEST(Text, NamesEachBufferWhereItIsMentioned) {
  Text text = "so " + compose("{1} and {0} overlap {1}", buffer_at(0), compose("all of {}", buffer_at(1)));
  EXPECT_EQ(text.str(), "so all of a buffer and a buffer overlap all of a buffer");
  text.name_buffers([](uint32_t related) { return related == 1 ? "d_x" : ""; });
  EXPECT_EQ(text.str(), "so all of buffer `d_x` and a buffer overlap all of buffer `d_x`");
}

TEST(Identity, LeavesOutQuantitiesButNotNamesOrKinds) {
  const auto identity = [](Kind kind, const char* name, int index) {
    const Text size = Text::quantity(std::to_string(index) + " bytes");
    return Finding{.kind = kind, .message = compose("`{}[{}]` of {}", name, index, size)}.identity();
  };
  EXPECT_EQ(identity(Kind::leak, "a1", 1), identity(Kind::leak, "a1", 20));
  EXPECT_NE(identity(Kind::leak, "a1", 1), identity(Kind::leak, "a2", 1));
  EXPECT_NE(identity(Kind::leak, "a1", 1), identity(Kind::data_race, "a1", 1));
}

}  // namespace
}  // namespace warpgrind
