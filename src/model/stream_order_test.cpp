#include "model/stream_order.h"

#include <gtest/gtest.h>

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

  EXPECT_TRUE(order.host_waited_for(consumer));
  EXPECT_FALSE(order.host_waited_for(consumer));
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
  order.prune(clock);
  EXPECT_TRUE(clock.stamps().empty());
  EXPECT_TRUE(order.is_pending(order.issue(timeline, clock)));
  EXPECT_FALSE(order.is_pending(old));
}

}  // namespace
}  // namespace warpgrind
