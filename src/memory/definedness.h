// Tracks which bits of memory hold a value.
//
// Model. Every bit of memory and of each register is either defined or undefined. Fresh allocations and variables with
// no initial value are undefined. Copying an undefined value is no mistake, since programs copy padding and unused
// elements all the time; the bits just stay undefined. Arithmetic spreads them by a rule for each instruction
// (`ShadowRule` in `cpu/isa/semantics.h`). A finding arises only when such a value decides a branch or an address, is
// printed, or reaches the host. Beside the bits travels an origin (`origin.h`), which says where the value was first
// unset.
//
// Source. This is the scheme of Valgrind's Memcheck (Seward and Nethercote, USENIX 2005), with origins as in
// MemorySanitizer (Stepanov and Serebryany, CGO 2015).
//
// What it can miss. Bytes from the host count as defined. A host write to managed or pinned memory is seen only by its
// changing the fill pattern. A value that is wrong but was written is never found. For a real GPU, see
// `sample/unwritten.h`.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "memory/origin.h"
#include "support/byte_set.h"
#include "support/pages.h"

namespace warpgrind {

// Which bytes of one object hold a value, and why the others do not. Safe for threads that work on different bytes.
class Definedness {
 public:
  enum class Threads : bool { one, many };

  // Tracks `size` bytes, all never written.
  void reset(uint64_t size, Threads threads = Threads::many);

  void expect_dense_use() { bits_.expect_dense_use(); }
  // All bytes count as defined, and `reset` does not change that. Nothing may undefine them.
  void stop_tracking() { prefix_ = untracked; }
  bool is_tracked() const { return defined_prefix() != untracked; }
  void track_afresh(uint64_t size) {
    prefix_ = 0;
    reset(size);
  }

  void define(ByteRange range) {
    if (range.end > defined_prefix()) set_bits(range);
  }
  // These two are for the `bits` of the 64 bytes from `64 * word`.
  void define_word(uint64_t word, uint64_t bits) {
    const std::atomic_ref target = word_at(word);
    const uint64_t old = target.load(std::memory_order_relaxed);
    if ((old & bits) == bits) return;
    if (bits == ~uint64_t{0} || threads_ == Threads::one) {
      target.store(old | bits, std::memory_order_relaxed);
    } else {
      target.fetch_or(bits, std::memory_order_relaxed);
    }
  }
  bool is_word_defined(uint64_t word, uint64_t bits) const {
    return (word_at(word).load(std::memory_order_relaxed) & bits) == bits;
  }
  void undefine(ByteRange range, OriginId origin);
  // For a byte of which only the given bits are undefined, as beside a bit-field.
  void undefine_bits(uint64_t offset, uint8_t bits, OriginId origin);
  // Host code writes unobserved, so memory that it can reach counts a byte with any defined bit as defined.
  void count_whole_bytes() { counts_bits_ = false; }
  // What a copy does to its destination. `source` may be this object.
  void copy_from(const Definedness& source, ByteRange from, uint64_t to);
  // Turns every never-written byte into poison, because a reported mistake may have kept it from being written.
  void excuse_unwritten() { excused_.store(true, std::memory_order_relaxed); }

  bool is_defined(ByteRange range) const { return range.end <= defined_prefix() || all_bits_set(range); }
  // Meaningful only for a byte that is not defined.
  OriginId origin_at(uint64_t offset) const;
  uint8_t undefined_bits_at(uint64_t offset) const;
  // Visits each stretch of undefined bytes that share an origin, in ascending order. Partly defined bytes count only
  // where they hold a wrong result, since what lies beside a bit-field is mere padding.
  void for_each_undefined(ByteRange range, const std::function<void(ByteRange, OriginId)>& visit) const;

  // All bytes below this offset are defined. It may lag behind the truth until `extend_prefix` is called.
  uint64_t defined_prefix() const { return prefix_.load(std::memory_order_relaxed); }
  // Not to be called while another thread may undefine bytes.
  void extend_prefix();

 private:
  static constexpr uint64_t untracked = UINT64_MAX;

  std::atomic_ref<uint64_t> word_at(uint64_t word) const { return std::atomic_ref(bits_.data<uint64_t>()[word]); }
  bool all_bits_set(ByteRange range) const;
  uint64_t find(ByteRange range, bool defined) const;
  void set_bits(ByteRange range);
  void clear_bits(ByteRange range);

  std::atomic<uint64_t> prefix_ = 0;
  uint64_t size_ = 0;
  Threads threads_ = Threads::many;
  Pages bits_;     // A bit per byte, set where it is defined.
  Pages origins_;  // An OriginId per byte, made when first needed.
  Pages partly_;   // For each undefined byte, those of its bits that are defined; made when first needed.
  bool counts_bits_ = true;
  std::atomic<bool> has_partly_ = false;
  std::atomic<bool> has_origins_ = false;
  std::atomic<bool> excused_ = false;
  std::mutex origins_mutex_;
};

}  // namespace warpgrind
