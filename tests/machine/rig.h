#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "cpu/device.h"
#include "finding/finding.h"
#include "memory/address_space.h"

namespace warpgrind::test {

// Gives each launch these observers in place of the checks, and expects no fault.
class ObservingWatcher final : public KernelWatcher {
 public:
  using MakeBlockObserver = std::function<std::unique_ptr<BlockObserver>(const Launch&)>;

  void add(MakeBlockObserver make, bool needs_every_access = true) {
    makers_.emplace_back(std::move(make), needs_every_access);
  }
  std::unique_ptr<LaunchWatcher> watch(const Launch& launch, const KernelFacts& facts) override;

 private:
  std::vector<std::pair<MakeBlockObserver, bool>> makers_;
};

// Runs the body of a kernel on a buffer of 32-bit words.
//
// The body finds the buffer's address in `%out`, its thread's and block's index in `%t` and `%b`, and the address of
// the word numbered by its index in the grid in `%mine`. It may use `%r0`.., `%d0`.. and `%p0`...
class Rig : private FindingSink {
 public:
  static constexpr uint32_t buffer_words = 4096;

  explicit Rig(const cpu::Options& options = {.jobs = 1}, KernelWatcher* watcher = nullptr);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() override;

  // `declarations` stand before the kernel. A launch that stalls is ended as a deadlock.
  LaunchResult run(uint32_t blocks, uint32_t threads, const std::string& body, const std::string& declarations = "");

  std::vector<uint32_t> words(size_t count, size_t first = 0) const;
  Allocation& buffer() const { return *buffer_; }
  const std::vector<Finding>& findings() const { return findings_; }
  std::set<std::string> kinds() const;

  uint64_t resident_blocks = 64;

 private:
  void report(Finding finding) override;
  void note(Gap /*gap*/) override {}
  // Whatever is held is reported in the end, or withdrawn.
  Ticket hold(Finding /*finding*/) override { return no_ticket; }
  void withdraw(Ticket /*ticket*/) override {}

  std::mutex mutex_;
  std::vector<Finding> findings_;
  std::unique_ptr<KernelWatcher> checks_;
  std::unique_ptr<Device> device_;
  std::shared_ptr<Allocation> buffer_;
};

// How many generated kernels to try: `usual`, unless WARPGRIND_TEST_SEEDS says otherwise.
uint32_t seed_count(uint32_t usual);

// The fastest setting that this processor has, then each plainer twin.
std::vector<cpu::Options> all_settings();

}  // namespace warpgrind::test
