// PTX ISA, "Parallel Synchronization and Communication Instructions: atom, red". Lanes take their turns in order.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>

#include "cpu/isa/float_values.h"
#include "cpu/machine/block.h"
#include "cpu/machine/handlers.h"
#include "cpu/machine/lane_access.h"
#include "cpu/ops/atomic_unset_bits.h"
#include "cpu/ops/rules.h"
#include "support/small_float.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;

template <class Word>
struct Operands {
  Word old;
  Word b;
  Word c;  // Only for compare-and-swap.
  bool global;
};

// clang-format off
constexpr auto add = [](auto x) { return x.old + x.b; };
constexpr auto bit_and = [](auto x) { return x.old & x.b; };
constexpr auto bit_or = [](auto x) { return x.old | x.b; };
constexpr auto bit_xor = [](auto x) { return x.old ^ x.b; };
constexpr auto minimum = [](auto x) { return std::min(x.old, x.b); };
constexpr auto maximum = [](auto x) { return std::max(x.old, x.b); };
constexpr auto increment = [](auto x) { return x.old >= x.b ? 0 : x.old + 1; };
constexpr auto decrement = [](auto x) { return x.old == 0 || x.old > x.b ? x.b : x.old - 1; };
constexpr auto exchange = [](auto x) { return x.b; };
constexpr auto compare_and_swap = [](auto x) { return x.old == x.b ? x.c : x.old; };
constexpr auto add_double = [](auto x) { return std::bit_cast<uint64_t>(std::bit_cast<double>(x.old) + std::bit_cast<double>(x.b)); };
// clang-format on

// In global memory, subnormal inputs and results are flushed to zero.
constexpr auto add_float = [](auto x) {
  const auto flush = [&](float value) { return x.global ? isa::flushed(value) : value; };
  return std::bit_cast<uint32_t>(flush(flush(std::bit_cast<float>(x.old)) + flush(std::bit_cast<float>(x.b))));
};

template <uint16_t (*add_half)(uint16_t, uint16_t)>
constexpr auto add_halves = [](auto x) {
  const uint32_t low = add_half(static_cast<uint16_t>(x.old), static_cast<uint16_t>(x.b));
  if constexpr (sizeof x.old == 2) return low;
  return low | uint32_t{add_half(uint32_t{x.old} >> 16, uint32_t{x.b} >> 16)} << 16;
};

// A word's value and its undefined bits change in one step.
std::mutex updating_undefined_words;

template <class Word, const auto& operation, AtomicRule rule>
class Atomic {
 public:
  static const Op* run(const Op* op, Registers& registers) {
    Warp& warp = Warp::of(registers);
    Atomic atomic(op, warp);
    if (op->details->memory.enclosing_word != 0 || !atomic.run_fast()) atomic.run_plain();
    if (atomic.changed_) warp.block().note_change();
    return op + 1;
  }

 private:
  using Lane = std::conditional_t<sizeof(Word) == 8, uint64_t, uint32_t>;
  template <const auto& other>
  static constexpr bool is = std::is_same_v<decltype(operation), decltype(other)>;

  Atomic(const Op* op, Warp& warp)
      : op_(op),
        warp_(warp),
        b_(warp.input<Lane>(op->slots[3])),
        c_(is<compare_and_swap> ? warp.input<Lane>(op->slots[4]) : b_) {}

  template <bool global>
  Word update(std::byte* at, uint32_t lane, bool& changed) const {
    Word& word = *reinterpret_cast<Word*>(at);
    Operands<Word> x{0, static_cast<Word>(b_[lane]), static_cast<Word>(c_[lane]), global};
    Word updated{};
    if constexpr (global) {
      const std::atomic_ref shared_word(word);
      x.old = shared_word.load();
      do {
        updated = static_cast<Word>(operation(x));
      } while (updated != x.old && !shared_word.compare_exchange_weak(x.old, updated));
    } else {
      x.old = word;
      word = updated = static_cast<Word>(operation(x));
    }
    changed |= updated != x.old;
    return x.old;
  }

  template <bool global>
  void update_all(std::byte* data, const MeasuredAccess& access) {
    Lane* const results = warp_.result<Lane>(op_->slots[0]);
    bool changed = false;
    if (access.lanes == all_lanes) {
      for (uint32_t lane = 0; lane < warp_size; ++lane)
        results[lane] = update<global>(data + access.offsets[lane], lane, changed);
    } else {
      for (const uint32_t lane : EachLane(access.lanes))
        results[lane] = update<global>(data + access.offsets[lane], lane, changed);
    }
    changed_ = changed;
  }

  // All lanes take their turns on a copy, which then replaces the global word at once.
  void update_one_word(std::byte* at) {
    Lane* const results = warp_.result<Lane>(op_->slots[0]);
    const std::atomic_ref word(*reinterpret_cast<Word*>(at));
    Word before = word.load();
    Word now{};
    do {
      now = before;
      for (const uint32_t lane : EachLane(warp_.active)) {
        const Operands<Word> x{now, static_cast<Word>(b_[lane]), static_cast<Word>(c_[lane]), true};
        results[lane] = x.old;
        now = static_cast<Word>(operation(x));
        changed_ |= now != x.old;
      }
    } while (now != before && !word.compare_exchange_weak(before, now));
  }

  std::byte* stand_in_for(const CachedTarget& target) const {
    if (!target.only_summed || !is<add>) return nullptr;
    return warp_.block().pending_sums().stand_in_for(*target.allocation, sizeof(Word), lane_count(warp_.active));
  }

  bool run_fast() {
    std::unique_lock<std::mutex> lock;
    if (needs_lock(op_, warp_)) lock = warp_.block().launch().lock_for(op_->details->memory.access);
    MeasuredAccess access;
    const CachedTarget* target = begin_fast_update(op_, warp_, access);
    if (target == nullptr) return false;
    if (target->allocation == nullptr) {
      update_all<false>(target->data, access);
    } else if (std::byte* sums = stand_in_for(*target)) {
      update_all<false>(sums, access);
    } else if (access.scattered == nullptr && access.stride == 0 && access.half_bases[0] == access.half_bases[1]) {
      update_one_word(target->data + access.half_bases[0]);
    } else {
      update_all<true>(target->data, access);
    }
    warp_.define(op_->slots[0], warp_.active);
    return true;
  }

  Lane update_in(const Target& target, std::byte* at, uint32_t lane) {
    return static_cast<Lane>(target.allocation != nullptr ? update<true>(at, lane, changed_)
                                                          : update<false>(at, lane, changed_));
  }

  // Bytes that were never written read as a pattern that they do not hold, so the operation is done on that.
  [[gnu::noinline]] Datum update_undefined(LaneAccess& access, uint32_t lane) {
    const std::lock_guard lock(updating_undefined_words);
    const OpDetails& details = *op_->details;
    const Target& target = access.target(lane);
    const LaneAccess::Word place = access.word(lane);
    const std::atomic_ref word(*reinterpret_cast<Word*>(target.data + place.offset));
    AtomicInputs x{.b = warp_.read(details.operand(3), lane), .size = sizeof(Word)};
    if (is<compare_and_swap>) x.c = warp_.read(details.operand(4), lane);
    AtomicOutcome after;
    Word held = word.load();
    Word updated{};
    do {
      x.old = access.read_word(lane);
      after = unset_bits_after(rule, x, details, warp_.block().launch().program);
      // The byte that a widened atomic stands for always takes the new origin, even if its pattern stays.
      if (details.memory.enclosing_word != 0 &&
          (!is<compare_and_swap> || static_cast<Word>(x.old.value) == static_cast<Word>(x.b.value)))
        after.touched |= uint64_t{0xFF} << (8 * (access.offset(lane) - place.offset));
      updated =
          static_cast<Word>(operation(Operands<Word>{static_cast<Word>(x.old.value), static_cast<Word>(x.b.value),
                                                     static_cast<Word>(x.c.value), target.allocation != nullptr}));
      updated = static_cast<Word>((updated & (after.touched | ~x.old.unset.bits)) |
                                  (held & ~after.touched & x.old.unset.bits));
    } while (!word.compare_exchange_strong(held, updated));
    changed_ |= updated != held;
    for (uint32_t i = 0; i < place.inside; ++i) {
      if (((after.touched >> (8 * i)) & 1) != 0)
        target.write_unset_bits(place.offset + i, 1, {(after.unset.bits >> (8 * i)) & 0xFF, after.unset.origin});
    }
    return x.old;
  }

  [[gnu::noinline]] void run_plain() {
    LaneAccess access(op_, warp_);
    const LaneMask spoiled = warp_.undefined_inputs(op_);
    for (const uint32_t lane : EachLane(warp_.active)) {
      Datum old = access.read_word(lane);
      if (has_lane(access.valid(), lane)) {
        const Target& target = access.target(lane);
        old = old.unset || has_lane(spoiled, lane)
                  ? update_undefined(access, lane)
                  : Datum{update_in(target, target.data + access.word(lane).offset, lane), {}};
      }
      warp_.write(op_->details->operand(0), lane, old);
    }
  }

  const Op* op_;
  Warp& warp_;
  const Lane* b_;
  const Lane* c_;
  bool changed_ = false;
};

struct AtomicForm {
  std::string_view operation;
  Type type;
  ir::Effect effect;
};

template <class Word, const auto& operation, AtomicRule rule = AtomicRule::whole>
constexpr AtomicForm form(std::string_view name, Type type) {
  return {name,
          type,
          {.run = Atomic<Word, operation, rule>::run,
           .accesses_memory = true,
           .compares = name == "cas",
           .sums = rule == AtomicRule::add,
           .exchanges = rule == AtomicRule::exchange,
           .sets_bits = rule == AtomicRule::bit_or,
           .clears_bits = rule == AtomicRule::bit_and}};
}

constexpr std::array forms = {
    form<uint32_t, add, AtomicRule::add>("add", Type::u32),
    form<uint32_t, add, AtomicRule::add>("add", Type::s32),
    form<uint64_t, add, AtomicRule::add>("add", Type::u64),
    form<uint64_t, add, AtomicRule::add>("add", Type::s64),
    form<uint32_t, add_float>("add", Type::f32),
    form<uint64_t, add_double>("add", Type::f64),
    form<uint16_t, add_halves<add_f16>, AtomicRule::add_halves>("add", Type::f16),
    form<uint32_t, add_halves<add_f16>, AtomicRule::add_halves>("add", Type::f16x2),
    form<uint16_t, add_halves<add_bf16>, AtomicRule::add_halves>("add", Type::bf16),
    form<uint32_t, add_halves<add_bf16>, AtomicRule::add_halves>("add", Type::bf16x2),
    form<uint32_t, bit_and, AtomicRule::bit_and>("and", Type::b32),
    form<uint64_t, bit_and, AtomicRule::bit_and>("and", Type::b64),
    form<uint32_t, bit_or, AtomicRule::bit_or>("or", Type::b32),
    form<uint64_t, bit_or, AtomicRule::bit_or>("or", Type::b64),
    form<uint32_t, bit_xor, AtomicRule::bit_xor>("xor", Type::b32),
    form<uint64_t, bit_xor, AtomicRule::bit_xor>("xor", Type::b64),
    form<uint32_t, minimum>("min", Type::u32),
    form<int32_t, minimum>("min", Type::s32),
    form<uint64_t, minimum>("min", Type::u64),
    form<int64_t, minimum>("min", Type::s64),
    form<uint32_t, maximum>("max", Type::u32),
    form<int32_t, maximum>("max", Type::s32),
    form<uint64_t, maximum>("max", Type::u64),
    form<int64_t, maximum>("max", Type::s64),
    form<uint32_t, increment>("inc", Type::u32),
    form<uint32_t, decrement>("dec", Type::u32),
    form<uint32_t, exchange, AtomicRule::exchange>("exch", Type::b32),
    form<uint64_t, exchange, AtomicRule::exchange>("exch", Type::b64),
    form<uint16_t, compare_and_swap, AtomicRule::compare_and_swap>("cas", Type::b16),
    form<uint32_t, compare_and_swap, AtomicRule::compare_and_swap>("cas", Type::b32),
    form<uint64_t, compare_and_swap, AtomicRule::compare_and_swap>("cas", Type::b64),
};

const Op* run_alignment_check(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for (const uint32_t lane : EachLane(warp.active & ~warp.undefined_inputs(op))) {
    const Address address = warp.input<Address>(op->slots[0])[lane];
    MemoryForm whole{{.site = op->details->site,
                      .action = AccessSite::Action::update,
                      .width = static_cast<uint8_t>(op->immediate)}};
    if (find_problem(find_target(warp, address), address, whole) == BadAccess::Problem::misaligned)
      report_bad_access(warp, whole, address, lane_bit(lane));
  }
  return op + 1;
}

void check_alignment(Lowering& lowering, Lowering::Pointer pointer, uint32_t width) {
  static constexpr ir::Effect check{.run = run_alignment_check, .only_checks = true};
  lowering.effect(check, {},
                  {lowering.emit().compute("add.s64", {pointer.base, lowering.constant(pointer.offset, true)})}, width);
}

// `red` is `atom` without its first operand.
void lower_atomic(Lowering& lowering) {
  Modifiers& modifiers = lowering.modifiers();
  if (modifiers.take("async")) return lower_remote_store(lowering);
  const size_t first = modifiers.opcode() == "atom" ? 1 : 0;
  const uint32_t count = modifiers.take_vector_size();
  const ptx::Space space = modifiers.take_space();
  const Type type = modifiers.take_type();
  modifiers.take("noftz");
  modifiers.drop_cache_hints();
  const auto* const found =
      std::ranges::find_if(forms, [&](const AtomicForm& f) { return f.type == type && modifiers.take(f.operation); });
  if (found == forms.end()) throw NotModelledError();
  ir::Instruction atomic{.opcode = ir::Opcode::effect,
                         .effect = &found->effect,
                         .memory = memory_form(AccessSite::Action::update, space, type)};
  take_ordering(modifiers, atomic.memory.access);
  atomic.memory.access.counts = found->operation == "add" || found->operation == "inc" || found->operation == "dec";
  Lowering::Pointer pointer = lowering.pointer(lowering.operand(first), space);
  if (lowering.parts(0).size() != (first != 0 ? count : 1) || lowering.parts(first + 1).size() != count)
    throw NotModelledError();
  if (count > 1) check_alignment(lowering, pointer, count * ptx::size_of(type));
  // Each element of a vector is an atomic of its own.
  std::vector<ir::Value> olds;
  for (const ptx::Operand& operand : lowering.parts(first + 1)) {
    atomic.inputs = {lowering.read(operand, type)};
    if (found->effect.compares) atomic.inputs.push_back(lowering.read(lowering.operand(first + 2), type));
    olds.push_back(lowering.access(atomic, pointer, 1).front());
    pointer.offset += ptx::size_of(type);
  }
  for (size_t i = 0; first != 0 && i < count; ++i) lowering.write(lowering.parts(0)[i], olds[i]);
}

constexpr std::array rules = {Rule{"atom", lower_atomic}, Rule{"red", lower_atomic}};

}  // namespace

std::span<const Rule> atomic_rules() { return rules; }

}  // namespace warpgrind::cpu
