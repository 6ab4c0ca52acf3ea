// The core on the CPU device, with no API in front of it.
#include "core/context.h"

#include <gtest/gtest.h>

#include <array>

#include "core/transfers.h"
#include "cpu/device.h"

namespace warpgrind::core {
namespace {

struct Process {
  ProcessLog log{{}};
  Registry registry;
  Context context{log, registry, [](KernelWatcher& watcher) { return cpu::make_device({.jobs = 1}, watcher); }};
  Api api{[](Error) { return std::string("as this API says"); }};
  Call call{context, api, {"copy"}};
};

TEST(Contexts, KeepTheirOwnAccounts) {
  Process first;
  Process second;
  Allocation& buffer = *first.context.ledger.allocate(first.call, {.size = 8}).allocation;
  EXPECT_EQ(first.context.ledger.used_on(0), 8);
  EXPECT_EQ(second.context.ledger.used_on(0), 0);

  const std::array sent = {3, 4};
  std::array<int, 2> received{};
  copy(first.call, linear_copy(pointer_to(buffer.base), sent.data(), sizeof sent, CopyKind::host_to_device));
  copy(first.call, linear_copy(received.data(), pointer_to(buffer.base), sizeof sent, CopyKind::by_pointers));
  EXPECT_EQ(received, sent);
  first.context.ledger.free(buffer, {});
}

TEST(Calls, LetTheirApiWordAFailure) {
  Process process;
  EXPECT_EQ(process.call.misuse(Error::invalid_value, "is wrong").label.str(), "as this API says");
}

}  // namespace
}  // namespace warpgrind::core
