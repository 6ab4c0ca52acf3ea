#include "cpu/ir/verify.h"

#include <gmock/gmock.h>

#include "cpu/ir/print.h"

namespace warpgrind::cpu::ir {
namespace {

using testing::HasSubstr;

// b0 branches to b1 and b2, and b1 goes on to b2. Only b1 computes `sum`.
struct Diamond : testing::Test {
  Diamond() {
    for (int i = 0; i < 3; ++i) function.new_block();
    function.link(0, 1);
    function.link(0, 2);
    function.link(1, 2);
    function.blocks[0].end = Block::End::branch;
    function.blocks[0].condition = one;
    function.blocks[1].end = Block::End::jump;
    sum = emit_in(1).compute("add.s32", {one, one});
    function.blocks[2].phis.push_back(
        {.opcode = Opcode::phi, .results = {function.new_result(false)}, .inputs = {one, sum}});
  }
  Emitter emit_in(BlockId block) { return {function, function.blocks[block].code, nullptr}; }

  Function function;
  Value one = function.constant(1, false);
  Value sum = no_value;
};

TEST_F(Diamond, IsSoundAndPrints) {
  EXPECT_EQ(find_flaw(function), "");
  EXPECT_EQ(to_text(function),
            "b0:\n  branch 0x1, b1, b2\n"
            "b1:  ; from b0\n  v2 = add.s32 0x1, 0x1\n  jump b2\n"
            "b2:  ; from b0, b1\n  v3 = phi 0x1, v2\n  leave\n");
}

TEST_F(Diamond, AUseNeedsItsDefinitionOnEveryPath) {
  emit_in(2).compute("add.s32", {sum, one});
  EXPECT_THAT(find_flaw(function), HasSubstr("v2 is used where it may not have been defined"));
}

TEST_F(Diamond, APhiNeedsAnInputForEachEdge) {
  function.blocks[2].phis[0].inputs.pop_back();
  EXPECT_THAT(find_flaw(function), HasSubstr("in b2, a phi lacks"));
}

TEST_F(Diamond, AnEdgeIsListedAtBothEnds) {
  function.blocks[1].predecessors.clear();
  EXPECT_THAT(find_flaw(function), HasSubstr("in b0, an edge"));
}

TEST_F(Diamond, AnInputHasItsInstructionsWidth) {
  emit_in(1).compute("add.s64", {sum, sum});
  EXPECT_THAT(find_flaw(function), HasSubstr("wrong width"));
}

}  // namespace
}  // namespace warpgrind::cpu::ir
