#include "cpu/program/linear_index.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "cpu/program/special_registers.h"

namespace warpgrind::cpu {
namespace {

using Kind = AddressTerms::Term::Kind;
using Number = Interval::Number;

// More than any launch could run, and few enough that no range overflows.
constexpr Number most_turns = Number{1} << 56;

uint32_t separate_bits(const Launch& launch) {
  return std::min<uint32_t>(std::countr_zero(launch.block.x), unknowns::thread_x_bits);
}

LinearSum just(size_t unknown) {
  LinearSum sum;
  sum.factors[unknown] = 1;
  return sum;
}

LinearSum in_32_bits(LinearSum sum) {
  sum.constant = static_cast<int32_t>(sum.constant);
  for (int64_t& factor : sum.factors) factor = static_cast<int32_t>(factor);
  return sum;
}

}  // namespace

LinearSum LinearSum::plus(const LinearSum& other, int64_t times) const {
  const auto combine = [&](uint64_t ours, uint64_t theirs) { return static_cast<int64_t>(ours + (theirs * times)); };
  LinearSum sum{combine(constant, other.constant)};
  std::ranges::transform(factors, other.factors, sum.factors.begin(), combine);
  return sum;
}

LinearIndex::LinearIndex(const AddressTerms& terms, const Launch& launch,
                         const std::vector<AddressTerms::Bound>& bounds)
    : terms_(terms), launch_(launch) {
  const uint32_t bits = separate_bits(launch);
  std::fill_n(ranges_.begin(), bits, Interval{0, 1});
  size_t unknown = unknowns::thread_x;
  for (const uint32_t extent :
       {launch.block.x >> bits, launch.block.y, launch.block.z, launch.grid.x, launch.grid.y, launch.grid.z})
    ranges_[unknown++] = {0, Number{extent} - 1};
  for (const AddressTerms::Bound& bound : bounds) {
    if (const auto sum = excess(bound)) assume_not_positive(*sum);
  }
}

std::optional<LinearSum> LinearIndex::evaluate(AddressTerms::Id id) {
  if (const auto known = known_.find(id); known != known_.end()) return known->second;
  const Term& term = terms_.terms[id];
  std::optional<LinearSum> sum = compute(term);
  if (sum && !term.wide) sum = in_32_bits(*sum);
  return known_[id] = sum;
}

std::optional<LinearSum> LinearIndex::compute(const Term& term) {
  switch (term.kind) {
    case Kind::unknown: return std::nullopt;
    case Kind::constant: return LinearSum{static_cast<int64_t>(term.bits)};
    case Kind::parameter: {
      const Seed seed{.index = term.index, .bits = term.bits};
      return LinearSum{static_cast<int64_t>(seed.parameter_value(launch_))};
    }
    case Kind::special: return special(term.index);
    case Kind::extend: return exact(term.left, term.is_signed);
    case Kind::truncate: return evaluate(term.left);
    default: break;
  }
  const std::optional<LinearSum> left = evaluate(term.left);
  const std::optional<LinearSum> right = evaluate(term.right);
  if (!left || !right) return std::nullopt;
  if (term.kind == Kind::add || term.kind == Kind::subtract) return left->plus(*right, term.kind == Kind::add ? 1 : -1);
  if (term.kind == Kind::multiply && left->is_constant()) return LinearSum{}.plus(*right, left->constant);
  if (!right->is_constant()) return std::nullopt;
  const int64_t operand = right->constant;
  const bool is_shift_count = operand >= 0 && operand < 32;
  switch (term.kind) {
    case Kind::counter:
      return bound_turns(term.index) ? std::optional(left->plus(just(unknowns::first_loop + term.index), operand))
                                     : std::nullopt;
    case Kind::multiply: return LinearSum{}.plus(*left, operand);
    case Kind::shift_left:
      return is_shift_count ? std::optional(LinearSum{}.plus(*left, int64_t{1} << operand)) : std::nullopt;
    case Kind::shift_right: return is_shift_count ? divide(term, int64_t{1} << operand, false) : std::nullopt;
    case Kind::bit_and:
      return operand < INT64_MAX && std::has_single_bit<uint64_t>(operand + 1) ? divide(term, operand + 1, true)
                                                                               : std::nullopt;
    default: return divide(term, operand, term.kind == Kind::remainder);
  }
}

std::optional<LinearSum> LinearIndex::special(uint32_t index) const {
  const SpecialRegister& special = special_register(index);
  if (special.name.starts_with("%envreg")) return std::nullopt;
  if (special.tier == Tier::launch) return LinearSum{special.value({launch_}, 0)};
  constexpr std::array<std::string_view, 6> coordinates{"%tid.x",   "%tid.y",   "%tid.z",
                                                        "%ctaid.x", "%ctaid.y", "%ctaid.z"};
  const size_t coordinate = std::ranges::find(coordinates, special.name) - coordinates.begin();
  if (coordinate == coordinates.size()) return std::nullopt;
  LinearSum sum = just(unknowns::thread_x + coordinate);
  if (coordinate == 0) {
    const uint32_t bits = separate_bits(launch_);
    for (uint32_t bit = 0; bit < bits; ++bit) sum.factors[bit] = int64_t{1} << bit;
    sum.factors[unknowns::thread_x] = int64_t{1} << bits;
  }
  for (size_t unknown = 0; unknown < unknowns::first_loop; ++unknown) {
    if (ranges_[unknown].high == 0) sum.factors[unknown] = 0;
  }
  return sum;
}

// The number that the term's register stands for, which is its sum only where that does not wrap round.
std::optional<LinearSum> LinearIndex::exact(AddressTerms::Id id, bool is_signed) {
  const std::optional<LinearSum> sum = evaluate(id);
  if (!sum) return std::nullopt;
  const Number limit = Number{1} << (terms_.terms[id].wide ? 62 : 31);
  const Interval range = range_of(*sum);
  return range.low >= (is_signed ? -limit : 0) && range.high < limit ? sum : std::nullopt;
}

std::optional<LinearSum> LinearIndex::divide(const Term& term, int64_t divisor, bool wants_remainder) {
  const std::optional<LinearSum> dividend = exact(term.left, false);
  if (!dividend || divisor <= 0) return std::nullopt;
  LinearSum quotient{dividend->constant / divisor};
  std::ranges::transform(dividend->factors, quotient.factors.begin(),
                         [&](int64_t factor) { return factor % divisor == 0 ? factor / divisor : 0; });
  const LinearSum remainder = dividend->plus(quotient, -divisor);
  const Interval range = range_of(remainder);
  if (range.low < 0 || range.high >= divisor) return std::nullopt;
  return wants_remainder ? remainder : quotient;
}

// What the bound says is not positive.
std::optional<LinearSum> LinearIndex::excess(const AddressTerms::Bound& bound, bool may_overflow) {
  const auto side = [&](AddressTerms::Id id) { return may_overflow ? evaluate(id) : exact(id, bound.is_signed); };
  const std::optional<LinearSum> left = side(bound.left);
  const std::optional<LinearSum> right = side(bound.right);
  if (!left || !right) return std::nullopt;
  return left->plus(*right, -1).plus({bound.gap});
}

// Finds the turn in which a test must fail if nothing overflows, and then shows that nothing does until that turn.
bool LinearIndex::bound_turns(uint32_t loop) {
  Turns& turns = turns_[loop];
  if (turns != Turns::unasked) return turns != Turns::unbounded;
  const size_t unknown = unknowns::first_loop + loop;
  const auto known_before = known_;
  const auto turns_before = turns_;
  const auto forget = [&](Turns now) {
    known_ = known_before;
    turns_ = turns_before;
    turns = now;
  };
  for (const AddressTerms::Bound& bound : terms_.loops[loop]) {
    forget(Turns::assumed);
    ranges_[unknown] = {0, 0};
    const std::optional<LinearSum> guess = excess(bound, true);
    if (!guess || guess->factors[unknown] <= 0) continue;
    // What is known of another loop's turn holds at the access, and need not in this loop's earlier turns.
    const auto of_loops = std::span(guess->factors).subspan(unknowns::first_loop);
    if (std::ranges::count(of_loops, 0) + 1 != std::ssize(of_loops)) continue;
    const Number room = highest_by_ranges(LinearSum{}.plus(*guess, -1));
    ranges_[unknown].high = room < 0 ? 0 : (room / guess->factors[unknown]) + 1;
    forget(Turns::assumed);
    if (ranges_[unknown].high > most_turns) continue;
    const std::optional<LinearSum> sure = excess(bound);
    if (!sure || sure->constant != guess->constant || sure->factors != guess->factors) continue;
    turns = Turns::bounded;
    return true;
  }
  forget(Turns::unbounded);
  return false;
}

void LinearIndex::assume_not_positive(const LinearSum& sum) {
  const Number room = highest_by_ranges(LinearSum{}.plus(sum, -1));
  // Then the access never runs, and anything that is said of it is true.
  if (room < 0) return;
  for (size_t unknown = 0; unknown < unknowns::count; ++unknown) {
    const Number factor = sum.factors[unknown];
    Interval& range = ranges_[unknown];
    if (factor > 0) range.high = std::min(range.high, range.low + (room / factor));
    if (factor < 0) range.low = std::max(range.low, range.high + (room / factor));
  }
  not_positive_.push_back(sum);
}

Number LinearIndex::highest_by_ranges(const LinearSum& sum) const {
  Number total = sum.constant;
  for (size_t unknown = 0; unknown < unknowns::count; ++unknown) {
    if (const int64_t factor = sum.factors[unknown])
      total += factor * (factor > 0 ? ranges_[unknown].high : ranges_[unknown].low);
  }
  return total;
}

// Taking away any positive multiple of what is not positive gives a sum that is no less.
Number LinearIndex::highest(LinearSum sum) const {
  constexpr int64_t most = int64_t{1} << 31;
  const auto is_small = [](const LinearSum& each, int64_t limit) {
    const auto fits = [&](int64_t number) { return number > -limit && number < limit; };
    return fits(each.constant) && std::ranges::all_of(each.factors, fits);
  };
  Number best = highest_by_ranges(sum);
  for (const LinearSum& bound : not_positive_) {
    const size_t lead = std::ranges::find_if(bound.factors, [](int64_t f) { return f != 0; }) - bound.factors.begin();
    if (lead == unknowns::count || !is_small(bound, most) || !is_small(sum, most * most / 2)) continue;
    const int64_t times = sum.factors[lead] / bound.factors[lead];
    if (times <= 0 || times >= most) continue;
    const LinearSum other = sum.plus(bound, -times);
    if (const Number high = highest_by_ranges(other); high < best) {
      best = high;
      sum = other;
    }
  }
  return best;
}

}  // namespace warpgrind::cpu
