// The address of an access in one launch, as a sum of multiples of the thread's coordinates and of loop turns.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cpu/program/address_terms.h"
#include "model/launch.h"

namespace warpgrind::cpu {

// The variables of a sum. The low bits of `threadIdx.x` are apart, so that a warp's number and its lane are sums too.
namespace unknowns {
inline constexpr size_t thread_x_bits = 10;
inline constexpr size_t thread_x = thread_x_bits;  // What is left above those bits.
inline constexpr size_t thread_y = thread_x + 1;
inline constexpr size_t block_x = thread_x + 3;
inline constexpr size_t first_loop = block_x + 3;  // All before it together name a thread.
inline constexpr size_t count = first_loop + AddressTerms::max_loops;
}  // namespace unknowns

// Its arithmetic wraps round, as that of registers does.
struct LinearSum {
  int64_t constant = 0;
  std::array<int64_t, unknowns::count> factors{};

  bool is_constant() const { return factors == decltype(factors){}; }
  LinearSum plus(const LinearSum& other, int64_t times = 1) const;
};

struct Interval {
  __extension__ using Number = __int128;

  Number low = 0;
  Number high = 0;
};

// Evaluates terms where some bounds are known to hold.
class LinearIndex {
 public:
  LinearIndex(const AddressTerms& terms, const Launch& launch, const std::vector<AddressTerms::Bound>& bounds);

  // Nothing where it is no such sum, or might overflow on the way.
  std::optional<LinearSum> evaluate(AddressTerms::Id id);
  Interval range_of(size_t unknown) const { return ranges_[unknown]; }
  Interval range_of(const LinearSum& sum) const { return {-highest(LinearSum{}.plus(sum, -1)), highest(sum)}; }

 private:
  using Term = AddressTerms::Term;
  enum class Turns : uint8_t { unasked, assumed, bounded, unbounded };

  std::optional<LinearSum> compute(const Term& term);
  std::optional<LinearSum> special(uint32_t index) const;
  std::optional<LinearSum> exact(AddressTerms::Id id, bool is_signed);
  std::optional<LinearSum> divide(const Term& term, int64_t divisor, bool wants_remainder);
  std::optional<LinearSum> excess(const AddressTerms::Bound& bound, bool may_overflow = false);
  bool bound_turns(uint32_t loop);
  void assume_not_positive(const LinearSum& sum);
  Interval::Number highest_by_ranges(const LinearSum& sum) const;
  Interval::Number highest(LinearSum sum) const;

  const AddressTerms& terms_;
  const Launch& launch_;
  std::array<Interval, unknowns::count> ranges_;
  std::array<Turns, AddressTerms::max_loops> turns_{};
  std::vector<LinearSum> not_positive_;
  std::unordered_map<AddressTerms::Id, std::optional<LinearSum>> known_;
};

}  // namespace warpgrind::cpu
