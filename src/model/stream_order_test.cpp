#include "model/stream_order.h"

#include <gtest/gtest.h>
#include <map>
#include <random>

namespace warpgrind {
namespace {

TEST(StreamOrder, WaitingCoversWhatTheClockHoldsAndNoMore) {
  StreamOrder order;
  const uint64_t one = order.new_timeline();
  const uint64_t other = order.new_timeline();
  StreamClock producer;
  const Stamp produced = order.issue(one, producer);
  StreamClock consumer = producer;
  const Stamp later = order.issue(one, producer);
  const Stamp consumed = order.issue(other, consumer);
  EXPECT_TRUE(consumer.includes(produced));
  EXPECT_FALSE(consumer.includes(later));
  EXPECT_FALSE(producer.includes(consumed));

  EXPECT_EQ(order.host_waited_for(consumer).size(), 2);
  EXPECT_TRUE(order.host_waited_for(consumer).empty());
  EXPECT_FALSE(order.is_pending(produced));
  EXPECT_FALSE(order.is_pending(consumed));
  EXPECT_TRUE(order.is_pending(later));
}

TEST(StreamOrder, NewWorkDoesNotReviveOld) {
  StreamOrder order;
  const uint64_t timeline = order.new_timeline();
  StreamClock clock;
  const Stamp old = order.issue(timeline, clock);
  order.host_waited_for(clock);
  EXPECT_FALSE(order.has_pending(clock));
  EXPECT_TRUE(order.is_pending(order.issue(timeline, clock)));
  EXPECT_FALSE(order.is_pending(old));
}

TEST(StreamOrder, SharedClocksAgreeWithPlainMapsOnAllPendingWork) {
  constexpr size_t clock_count = 12;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): so that a failure repeats
  StreamOrder order;
  std::vector<StreamClock> clocks(clock_count);
  std::vector<std::map<uint64_t, uint64_t>> maps(clock_count);
  std::vector<Stamp> issued;
  std::map<uint64_t, uint64_t> waited;
  const auto join = [](auto& into, const auto& from) {
    for (const auto& [timeline, serial] : from) into[timeline] = std::max(into[timeline], serial);
  };
  for (int step = 0; step < 1500; ++step) {
    const size_t one = random() % clock_count;
    const size_t other = random() % clock_count;
    if (const auto choice = random() % 40; choice == 0) {
      order.host_waited_for(clocks[one]);
      join(waited, maps[one]);
    } else if (choice < 12) {
      clocks[one].add(clocks[other]);
      join(maps[one], maps[other]);
    } else {
      const Stamp stamp = issued.emplace_back(order.issue(1 + (random() % 200), clocks[one]));
      maps[one][stamp.timeline] = stamp.serial;
    }
    for (const Stamp stamp : issued) {
      ASSERT_EQ(order.is_pending(stamp), stamp.serial > waited[stamp.timeline]);
      ASSERT_TRUE(!order.is_pending(stamp) ||
                  clocks[one].includes(stamp) == (maps[one][stamp.timeline] >= stamp.serial));
    }
  }
}

}  // namespace
}  // namespace warpgrind
