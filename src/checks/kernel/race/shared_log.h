// Shared memory is private to its block, so its accesses can be noted now and judged later. Between two barriers most
// objects are only read, or each element is used by one thread; a quick look at the log shows that, and only the
// accesses to the remaining objects go through the exact check.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "checks/kernel/race/shadow.h"

namespace warpgrind::checks {

class SharedLog {
 public:
  SharedLog(std::span<const AccessClass> classes, const KernelFacts& facts, const BlockOrder& order, Races& races,
            bool exact_only);

  void use_objects(std::span<const MemoryObject* const> objects);
  void add(const WarpAccess& access, uint32_t object);
  // Checks all that is in the log exactly. Needed before the block's order changes in a way that stamps do not record.
  void settle();
  // At a block barrier or the block's end, before the order learns of it.
  void close_epoch();

 private:
  struct Entry {
    const AccessSite* site;
    LaneMask lanes;
    Moment moment;
    uint32_t payload;  // Where in `payload_` its offsets are, if any half is scattered, and then what it stores.
    std::array<uint32_t, 2> first_offsets;
    uint16_t object;
    uint8_t warp;
    std::array<WarpAccess::Shape, 2> shapes;
  };

  // Who used an element in this epoch, as far as the quick look cares.
  struct User {
    static constexpr uint8_t several = 0xFF;

    uint16_t epoch = 0;
    uint8_t warp = 0;
    uint8_t lane = 0;
    Stamp stamp = 0;
  };
  struct Element {
    User writer;
    User reader;
  };

  struct Object {
    // The kinds of use in this epoch.
    static constexpr uint32_t plain_read = 1U << 5;
    static constexpr uint32_t plain_write = 1U << 6;  // The bits below are the widths of strong accesses.

    uint32_t uses = 0;
    uint32_t widths = 0;
    bool exact = false;  // Its shadow holds accesses of this epoch, or is about to.
    bool needs_look = false;
    Region region;
    Pages shadow;
    Pages values;
    std::vector<Element> elements;
  };

  void restore(const Entry& entry, WarpAccess& access) const;
  void find_suspects();
  bool look_at(const Entry& entry, Object& object) const;
  void check_exactly();

  std::span<const AccessClass> classes_;
  const BlockOrder& order_;
  ShadowChecker checker_;
  bool exact_only_;
  std::vector<Object> objects_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> payload_;
  uint32_t payload_used_ = 0;
  uint32_t generation_ = 1;
  uint16_t epoch_ = 0;
  bool in_use_ = false;
};

}  // namespace warpgrind::checks
