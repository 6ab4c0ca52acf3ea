// Each kernel runs under every setting, and on three workers.
#include <gmock/gmock.h>

#include "rig.h"

namespace warpgrind::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<cpu::Options> settings() {
  std::vector<cpu::Options> all = all_settings();
  all.push_back({.jobs = 3});
  return all;
}

class Machine : public testing::TestWithParam<cpu::Options> {
 protected:
  Rig rig{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Settings, Machine, testing::ValuesIn(settings()));

TEST_P(Machine, LanesLeaveALoopApartAndMeetAfterIt) {
  rig.run(1, 5, R"(mov.u32 %r0, 0; mov.u32 %r1, 1; mov.u32 %r2, 0;
    LOOP: setp.ge.u32 %p0, %r2, %t; @%p0 bra DONE;
      mov.u32 %r3, %r0; mov.u32 %r0, %r1; mov.u32 %r1, %r3; add.u32 %r2, %r2, 1; bra LOOP;
    DONE: activemask.b32 %r4; mad.lo.u32 %r0, %r4, 10, %r0; st.u32 [%mine], %r0;)");
  EXPECT_THAT(rig.words(5), ElementsAre(310, 311, 310, 311, 310));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

TEST_P(Machine, NamelessTemporariesKeepTheirAlignment) {
  rig.run(1, 2, R"(.local .align 16 .b8 __local_depot0[32]; .reg .b64 %SP, %SPL;
    mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL; add.u64 %d0, %SP, 4; st.u32 [%d0], 7;
    st.v4.u32 [%SP+16], {%t, 20, 30, 40}; mul.wide.u32 %d1, %t, 4; add.u64 %d0, %d0, %d1;
    ld.u32 %r0, [%d0+16]; st.u32 [%mine], %r0;)");
  EXPECT_THAT(rig.words(2), ElementsAre(20, 30));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

TEST_P(Machine, ACycleMayHaveTwoEntries) {
  rig.run(1, 2, R"(mov.u32 %r0, 0; setp.eq.u32 %p0, %t, 1; @%p0 bra B;
    A: add.u32 %r0, %r0, 1;
    B: add.u32 %r0, %r0, 10; setp.lt.u32 %p0, %r0, 30; @%p0 bra A; st.u32 [%mine], %r0;)");
  EXPECT_THAT(rig.words(2), ElementsAre(33, 32));
}

TEST_P(Machine, EveryLaneGetsALockInTurn) {
  rig.run(3, 40, R"(SPIN: atom.acquire.gpu.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN;
    ld.u32 %r1, [%out+4]; add.u32 %r1, %r1, 1; st.u32 [%out+4], %r1; st.release.gpu.u32 [%out], 0;)");
  EXPECT_THAT(rig.words(2), ElementsAre(0, 120));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

constexpr const char* wait_for_all_20 = R"(atom.add.u32 %r0, [%out], 1; mov.u32 %r1, 0;
  SPIN: add.u32 %r1, %r1, 1; ld.volatile.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 20; @%p0 bra SPIN;
  st.u32 [%mine+4], %r1;)";

TEST_P(Machine, BlocksThatWaitLetLaterOnesStart) {
  EXPECT_EQ(rig.run(20, 1, wait_for_all_20).ending, LaunchResult::Ending::completed);
  EXPECT_THAT(rig.words(20, 1), Each(testing::Gt(0)));
}

TEST_P(Machine, WaitingForMoreBlocksThanFitIsADeadlockEvenWhileCountingTurns) {
  rig.resident_blocks = 8;
  EXPECT_EQ(rig.run(20, 1, wait_for_all_20).ending, LaunchResult::Ending::deadlock);
  ASSERT_THAT(rig.kinds(), ElementsAre("deadlock"));
  EXPECT_THAT(rig.findings()[0].notes.at(0).str(), HasSubstr("blocks cannot start"));
}

TEST_P(Machine, ASpinThatStoresTheSameValueIsStillADeadlock) {
  rig.run(1, 1, "SPIN: st.u32 [%out+4], 7; ld.volatile.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra SPIN;");
  EXPECT_THAT(rig.kinds(), ElementsAre("deadlock"));
}

TEST_P(Machine, ABoundedPollIsNoDeadlock) {
  rig.run(1, 1, R"(mov.u32 %r2, 0; OUTER: mov.u32 %r1, 0;
    SPIN: ld.volatile.u32 %r0, [%out]; add.u32 %r1, %r1, 1; add.u32 %r0, %r0, %r1; setp.lt.u32 %p0, %r0, 16; @%p0 bra SPIN;
    add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 2000; @%p0 bra OUTER; st.u32 [%out+4], %r2;)");
  EXPECT_THAT(rig.words(2), ElementsAre(0, 2000));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

TEST_P(Machine, ShufflesInDifferentBranchesMeet) {
  rig.run(1, 4, R"(and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra EVEN;
      add.u32 %r1, %t, 100; shfl.sync.bfly.b32 %r2, %r1, 1, 31, 15; bra DONE;
    EVEN: shfl.sync.bfly.b32 %r2, %t, 1, 31, 15;
    DONE: st.u32 [%mine], %r2;)");
  EXPECT_THAT(rig.words(4), ElementsAre(101, 0, 103, 2));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

TEST_P(Machine, EachMaskIsAGroupOfItsOwn) {
  rig.run(1, 4, R"(and.b32 %r0, %t, 2; shl.b32 %r0, 3, %r0; redux.sync.add.u32 %r1, %t, %r0;
    setp.ne.u32 %p0, %t, 2; vote.sync.ballot.b32 %r2, %p0, %r0; mad.lo.u32 %r1, %r1, 100, %r2; st.u32 [%mine], %r1;)");
  EXPECT_THAT(rig.words(4), ElementsAre(103, 103, 508, 508));
}

TEST_P(Machine, ABarrierCountsVotesWithoutThreadsThatExited) {
  rig.run(1, 70, R"(setp.ge.u32 %p0, %t, 50; @%p0 exit; setp.ge.u32 %p1, %t, 8;
    bar.red.popc.u32 %r0, 0, %p1; st.u32 [%mine], %r0;)");
  EXPECT_THAT(rig.words(50), Each(42));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

constexpr const char* factorial = R"(.func (.param .b32 result) factorial(.param .b32 n) {
  .reg .b32 %n, %m; .reg .pred %base;
  ld.param.u32 %n, [n]; mov.u32 %m, 1; setp.lt.u32 %base, %n, 2; @%base bra DONE;
  { .param .b32 a; .param .b32 r; sub.u32 %m, %n, 1; st.param.b32 [a], %m; call (r), factorial, (a);
    ld.param.b32 %m, [r]; mul.lo.u32 %m, %m, %n; }
  DONE: st.param.b32 [result], %m; ret; })";
constexpr const char* store_factorial = R"({ .param .b32 a; .param .b32 r; st.param.b32 [a], %t;
  call (r), factorial, (a); ld.param.b32 %r0, [r]; } st.u32 [%mine], %r0;)";

TEST_P(Machine, LanesRecurseToDifferentDepths) {
  rig.run(1, 6, store_factorial, factorial);
  EXPECT_THAT(rig.words(6), ElementsAre(1, 1, 2, 6, 24, 120));
  EXPECT_EQ(rig.run(1, 100, store_factorial, factorial).ending, LaunchResult::Ending::completed);
  EXPECT_THAT(rig.kinds(), ElementsAre("stack-overflow"));
  EXPECT_EQ(rig.run(1, 1, std::string("mov.u32 %t, -1;") + store_factorial, factorial).ending,
            LaunchResult::Ending::stack_overflow);
}

TEST_P(Machine, ALocalKeepsItsBytesAcrossAccessesOfOtherWidths) {
  rig.run(1, 1, R"(.local .align 8 .b8 x[8]; st.local.u64 [x], 0x1122334455668877; st.local.u8 [x+2], 0xAA;
    ld.local.u32 %r0, [x]; ld.local.s16 %r1, [x]; ld.local.u8 %r2, [x+7]; st.v4.u32 [%out], {%r0, %r1, %r2, 0};)");
  EXPECT_THAT(rig.words(3), ElementsAre(0x55AA8877, 0xFFFF8877, 0x11));
}

TEST_P(Machine, UndefinedBitsMatterOnlyWhereTheyDecide) {
  const std::string half_set = ".local .align 4 .b8 x[4]; st.local.u16 [x], 5; ld.local.u32 %r0, [x];";
  const std::string branch = "setp.eq.u32 %p0, %r0, 5; @%p0 st.u32 [%out], 1;";
  rig.run(1, 1, half_set + "shl.b32 %r0, %r0, 8; and.b32 %r0, %r0, 0xFFFF00; shr.u32 %r0, %r0, 8;" + branch);
  EXPECT_THAT(rig.words(1), ElementsAre(1));
  EXPECT_THAT(rig.kinds(), IsEmpty());
  // The bits that are set already differ from 5.
  rig.run(1, 1, half_set + "shr.u32 %r0, %r0, 1;" + branch);
  EXPECT_THAT(rig.kinds(), IsEmpty());
  rig.run(1, 1, half_set + "and.b32 %r0, %r0, 0x1FFFF;" + branch);
  EXPECT_THAT(rig.kinds(), ElementsAre("uninitialized-value"));
}

TEST_P(Machine, AStoredResultOfAnUnsetValueKeepsItsOrigin) {
  rig.run(1, 2, "setp.eq.u32 %p0, %t, 0; @%p0 mov.u32 %r0, 1; add.u32 %r0, %r0, 1; st.u32 [%mine], %r0;");
  EXPECT_TRUE(rig.buffer().definedness.is_defined({0, 4}));
  ASSERT_FALSE(rig.buffer().definedness.is_defined({4, 8}));
  EXPECT_TRUE(is_wrong_result(rig.buffer().definedness.origin_at(4)));
}

TEST_P(Machine, ABadAccessIsSkippedAndWhatFollowsFromItIsSilent) {
  rig.run(1, 2, R"(mul.wide.u32 %d0, %t, 16384; add.s64 %d0, %out, %d0; ld.u32 %r0, [%d0+8];
    setp.eq.u32 %p0, %r0, 0; @%p0 st.u32 [%mine], 9;)");
  EXPECT_EQ(rig.words(1)[0], 9);
  ASSERT_THAT(rig.kinds(), ElementsAre("out-of-bounds"));
  EXPECT_EQ(rig.findings().size(), 1);
}

TEST_P(Machine, OnlyAnInstructionThatIsReachedIsUnsupported) {
  const std::string body = "setp.eq.u32 %p0, %t, 1; @%p0 frobnicate.b32 %r0, %t;";
  EXPECT_EQ(rig.run(1, 1, body).ending, LaunchResult::Ending::completed);
  EXPECT_EQ(rig.run(1, 2, body).ending, LaunchResult::Ending::unsupported);
  EXPECT_THAT(rig.findings().at(0).message.str(), HasSubstr("`frobnicate.b32`"));
}

TEST_P(Machine, TheLastToTakeATicketMayResetTheCounter) {
  rig.run(4, 1, "atom.add.u32 %r0, [%out], 1; setp.eq.u32 %p0, %r0, 3; @%p0 st.u32 [%out], 0;");
  EXPECT_THAT(rig.kinds(), IsEmpty());
  rig.run(4, 1, "red.add.u32 [%out], 1; setp.eq.u32 %p0, %b, 3; @%p0 st.u32 [%out], 0;");
  EXPECT_THAT(rig.kinds(), ElementsAre("data-race"));
}

TEST_P(Machine, AtomicsAloneAddUpWithoutARace) {
  rig.run(1, 8, "st.u32 [%mine], 1000;");
  rig.run(60, 200, "rem.u32 %r0, %t, 7; mad.wide.u32 %d0, %r0, 4, %out; red.add.u32 [%d0], %r0;");
  EXPECT_THAT(rig.words(8), ElementsAre(1000, 2740, 4480, 6220, 7720, 9400, 11080, 1000));
  rig.run(60, 200, "red.add.u64 [%out], 0x100000001;");
  EXPECT_THAT(rig.words(2), ElementsAre(13000, 14740));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

TEST_P(Machine, AtomicsThatLookAtASumSeeAllThatCameBefore) {
  rig.run(1, 2, "st.u32 [%mine], 0;");
  rig.run(1, 1, R"(mov.u32 %r0, 0;
    LOOP: red.add.u32 [%out], 2; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 5000; @%p0 bra LOOP;
    atom.add.u32 %r1, [%out], 0; red.add.u32 [%out+4], %r1;)");
  EXPECT_THAT(rig.words(2), ElementsAre(10000, 10000));
  rig.run(40, 100, "atom.add.u32 %r0, [%out], 1; red.max.u32 [%out+4], %r0;");
  EXPECT_THAT(rig.words(2), ElementsAre(14000, 13999));
}

TEST_P(Machine, AtomicsRaceWithEveryOtherSortOfAccess) {
  for (const char* other : {"ld.u32 %r0, [%out];", "red.cta.add.u32 [%out], 1;", "red.add.u64 [%out], 1;"}) {
    Rig fresh(GetParam());
    fresh.run(1, 2, "st.u32 [%mine], 0;");
    fresh.run(2, 1, std::string("setp.eq.u32 %p0, %b, 0; @%p0 red.add.u32 [%out], 1; @!%p0 ") + other);
    EXPECT_THAT(fresh.kinds(), ElementsAre("data-race")) << other;
  }
}

TEST(OneWorker, AReadAfterAWriteRacesAlthoughManyBlocksHadReadBefore) {
  Rig rig;
  rig.run(6, 1, R"(.loc 1 2 0
    setp.lt.u32 %p0, %b, 4; @%p0 ld.u32 %r0, [%out];
    .loc 1 3 0
    setp.eq.u32 %p0, %b, 4; @%p0 st.u32 [%out], 1;
    .loc 1 4 0
    setp.eq.u32 %p0, %b, 5; @%p0 ld.u32 %r0, [%out];)");
  std::vector<uint32_t> lines;
  for (const Finding& finding : rig.findings()) lines.push_back(finding.stack.at(0).line);
  EXPECT_THAT(lines, testing::UnorderedElementsAre(3, 4));
}

TEST(Floods, RacesEndNoLaunch) {
  Rig rig;
  EXPECT_EQ(rig.run(1U << 12, 1024, "st.u32 [%out], %t;").ending, LaunchResult::Ending::completed);
  EXPECT_THAT(rig.kinds(), ElementsAre("data-race"));
}

TEST(Floods, ALoopThatRunsOnPastItsBufferEndsItsLaunch) {
  Rig rig;
  const std::string search =
      "NEXT: add.s64 %mine, %mine, 4; ld.u32 %r0, [%mine]; setp.eq.u32 %p0, %r0, 0; @%p0 bra NEXT;";
  EXPECT_EQ(rig.run(1, 1, search).ending, LaunchResult::Ending::too_many_faults);
  EXPECT_THAT(rig.kinds(), ElementsAre("out-of-bounds"));
}

TEST_P(Machine, AnAsynchronousCopyMustBeWaitedFor) {
  const std::string copy = "st.u32 [%out], 0x04030201; cp.async.ca.shared.global [s], [%out], 4, 3;";
  const std::string use = "ld.shared.u32 %r0, [s]; st.u32 [%out+4], %r0;";
  rig.run(1, 1, copy + "cp.async.commit_group; cp.async.wait_group 0;" + use, ".shared .align 4 .b8 s[4];");
  EXPECT_EQ(rig.words(2)[1], 0x030201);
  EXPECT_THAT(rig.kinds(), IsEmpty());
  rig.run(1, 1, copy + "cp.async.commit_group; cp.async.wait_group 1;" + use, ".shared .align 4 .b8 s[4];");
  EXPECT_THAT(rig.kinds(), ElementsAre("data-race"));
}

TEST_P(Machine, AnMbarrierOrdersItsArrivalsBeforeItsWaiters) {
  rig.run(1, 64, R"(setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [m], 64; bar.sync 0;
    setp.eq.u32 %p0, %t, 63; @%p0 st.shared.u32 [s], 17; mbarrier.arrive.shared.b64 %d0, [m];
    WAIT: mbarrier.test_wait.shared.b64 %p1, [m], %d0; @!%p1 bra WAIT; ld.shared.u32 %r0, [s]; st.u32 [%mine], %r0;)",
          ".shared .align 8 .b8 m[8]; .shared .align 4 .b8 s[4];");
  EXPECT_THAT(rig.words(64), Each(17));
  EXPECT_THAT(rig.kinds(), IsEmpty());
}

}  // namespace
}  // namespace warpgrind::test
