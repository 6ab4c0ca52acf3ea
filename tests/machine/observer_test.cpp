#include <gtest/gtest.h>

#include "memory/origin.h"
#include "rig.h"

namespace warpgrind::test {
namespace {

struct ReadCounter final : BlockObserver {
  explicit ReadCounter(uint32_t& count) : count(count) {}
  void on_global_access(const GlobalAccess& access) override { count += lane_count(access.lanes().lanes); }
  uint32_t& count;
};

// How many reads each observer hears of, in a kernel that cannot race.
std::vector<uint32_t> reads_heard(const std::vector<bool>& needs_every_access) {
  std::vector<uint32_t> counts(needs_every_access.size());
  ObservingWatcher watcher;
  for (size_t i = 0; i < counts.size(); ++i)
    watcher.add([&, i](const Launch&) { return std::make_unique<ReadCounter>(counts[i]); }, needs_every_access[i]);
  Rig({.jobs = 1}, &watcher).run(2, 64, "ld.u32 %r0, [%mine]; setp.ne.u32 %p0, %r0, 0; @%p0 trap;");
  return counts;
}

TEST(Observers, AllHearWhatAnyOfThemNeeds) {
  EXPECT_EQ(reads_heard({false}), std::vector({0U}));
  EXPECT_EQ(reads_heard({false, true}), std::vector({128U, 128U}));
}

TEST(Modules, AnUnsetValueKeepsItsLineAfterItsModuleHasGone) {
  Rig rig;
  const size_t live_before = AddressSpace::instance().live_allocations().size();
  rig.run(1, 1, ".loc 1 77 0\nld.u32 %r0, [never]; add.u32 %r0, %r0, 1; st.u32 [%out], %r0; st.u32 [own], 1;",
          ".shared .u32 never; .global .u32 own;");
  EXPECT_EQ(AddressSpace::instance().live_allocations().size(), live_before) << "its variable should have been freed";
  const Site& read = *origin_of(rig.buffer().definedness.origin_at(0)).site;
  EXPECT_EQ(read.file, "k.cu");
  EXPECT_EQ(read.line, 77);
}

}  // namespace
}  // namespace warpgrind::test
