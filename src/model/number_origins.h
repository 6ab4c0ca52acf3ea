// Where each NaN and infinity in global memory was made.
//
// Model. An operation that gives such a value from finite ones is its origin. So is one that gives a NaN from
// infinities that the program wrote on purpose, as `-INFINITY` for a mask; those have no origin themselves. The origin
// travels with the value until an operation gives a finite result. Only a value that reaches the host is reported.
//
// What it can miss. A value that matters only through a comparison or a conversion to an integer, and one that cuBLAS,
// a texture or `cp.async` has moved.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/work.h"

namespace warpgrind {

using NumberId = uint16_t;  // 0 for none.

struct NumberOrigin {
  // One execution of one operation.
  struct Making {
    const Site* site = nullptr;
    std::string operation;  // `div`, or a math function.
    std::vector<std::string> inputs;
    std::string result;
    std::shared_ptr<const Work> work;
    uint64_t block = 0;
    uint32_t thread = 0;
  };

  NumberId root = 0;  // The origin that this one was derived from, or itself.
  ElementType type;   // That the value has now.
  bool is_nan = false;
  bool was_given = false;  // `first` is only the first operation on a NaN that no kernel computed.
  Making first;
  Making became_nan;  // With no site, unless `first` made an infinity.
};

// Safe to use from any thread.
class NumberOrigins {
 public:
  static constexpr uint64_t page_bytes = 4096;
  using Page = std::array<std::atomic<NumberId>, page_bytes / 2>;

  // Origins with the same places, types and root are one. Gives `origin.root` once the table is full.
  NumberId intern(NumberOrigin origin);
  const NumberOrigin& at(NumberId id) const { return *table_[id]; }

  // Whether any value of this type has been put into memory with an origin.
  bool has_stored(ElementType type) const {
    return (stored_types_.load(std::memory_order_relaxed) & bit_of(type)) != 0;
  }
  bool has_stored_any() const { return stored_types_.load(std::memory_order_relaxed) != 0; }
  void note_stored(ElementType type) {
    if (!has_stored(type)) stored_types_ |= bit_of(type);
  }

  // An entry counts only while the memory still holds a NaN or an infinity of its type.
  std::shared_ptr<Page> page_at(Address address, bool makes);
  static std::atomic<NumberId>& entry_in(Page& page, Address address) { return page[address % page_bytes / 2]; }
  void for_each(Address begin, uint64_t size, const std::function<void(Address, NumberId)>& visit);
  void forget(Address begin, uint64_t size);

  void note_printed(NumberId id, const Site* site);
  std::map<NumberId, const Site*> take_printed();

 private:
  static uint32_t bit_of(ElementType type) { return type.sort == ElementType::Class::floating ? type.size : 1; }

  std::mutex mutex_;
  std::array<std::unique_ptr<const NumberOrigin>, 4096> table_;
  std::map<std::tuple<const Site*, const Site*, NumberId, ElementType, bool>, NumberId> ids_;
  std::atomic<uint32_t> stored_types_ = 0;
  std::map<Address, std::shared_ptr<Page>> pages_;  // By number.
  std::map<NumberId, const Site*> printed_;
};

}  // namespace warpgrind
