// Knows which bytes of a GPU's memory nothing has written, though most writes go unseen.
//
// Model. Fresh memory gets `fresh_host_word`. A byte counts as unwritten only if no write to it was seen, and its word
// still holds that pattern. So what unsampled blocks and NVIDIA's libraries wrote counts as set. A wrong result that a
// sample stored is remembered until the next launch that is not followed whole, which may have overwritten it.
//
// What it can miss. A hole of less than a word beside unseen writes. Holes in the results that the host fetches from a
// buffer that is too large to have a record here; kernels that read those are still checked.
#pragma once

#include <memory>
#include <set>
#include <span>

#include "model/device.h"

namespace warpgrind::sample {

class Unwritten final : public Storage {
 public:
  explicit Unwritten(Storage& real) : real_(real) {}

  std::shared_ptr<Allocation> allocate(const MemoryObject& description) override;
  void release(Allocation& allocation) override;
  void note_liveness(const Allocation& allocation) override { real_.note_liveness(allocation); }
  void copy(const LocatedBox& destination, const LocatedBox& source) override;
  void fill(const LocatedBox& destination, std::span<const std::byte> pattern) override;
  bool accepts_wrong_results_in(Allocation& allocation) override;
  void prefetch(Address begin, uint64_t size, bool to_host) override { real_.prefetch(begin, size, to_host); }

  // Brings the bytes from `offset` on, and describes them from the start of `state`.
  void read(Allocation& allocation, uint64_t offset, std::span<std::byte> bytes, Definedness& state);
  // These two take a range of a sample's `copy`: the one for a write that the device has made too, the other to make
  // it.
  void note_write(Allocation& allocation, const Allocation& copy, ByteRange range);
  void write(Allocation& allocation, const Allocation& copy, ByteRange range);
  void note_unseen_writes();
  // From now on there may be such writes at any time.
  void note_libraries();

  // Counts the program's copies and fills.
  uint64_t transfers() const { return transfers_; }

 private:
  void define_what_changed(Definedness& state, uint64_t offset, std::span<const std::byte> bytes) const;

  Storage& real_;
  bool has_libraries_ = false;
  bool has_seen_all_ = true;
  uint64_t recorded_bytes_ = 0;
  uint64_t transfers_ = 0;
  std::set<Allocation*> host_visible_;
  std::set<Allocation*> with_wrong_results_;
};

}  // namespace warpgrind::sample
