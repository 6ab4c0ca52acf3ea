// The part of `AccessChecks` that puts a copy with no checks in front of each counted loop.
#include "gpu/instrument/access_checks.h"

#include <cstdlib>

namespace warpgrind::gpu {

using ptx::Type;

// In a shorter loop, checking each turn is faster.
constexpr int fewest_later_turns = 4;

// The number comes from a guess at how the test works, and is believed only if the test itself then ends the loop.
std::string AccessChecks::count_later_turns(uint32_t begin, const CountedLoop& loop, const std::string& fails,
                                            Copies& copies) {
  const ptx::Instruction& test = out_.function.instructions[loop.test];
  const bool is_wide = ptx::size_of(ptx::Spelling(test.spelling).types().back()) == 8;
  const Type type = is_wide ? Type::b64 : Type::b32;
  const int bits = is_wide ? 64 : 32;
  Emitter::Substitutes values;
  for (const ptx::Operand* operand : {loop.counter, loop.bound}) {
    if (operand->kind == ptx::Operand::Kind::reg) compute_early(operand->index, loop.test, begin, copies, values);
  }
  const std::string counter = out_.text_of(*loop.counter, values);
  const std::string bound = out_.text_of(*loop.bound, values);
  const std::string turns = out_.temporary(type);
  const int64_t size = std::abs(loop.step);
  out_.line("sub.s{} {}, {}, {};", bits, turns, loop.step > 0 ? bound : counter, loop.step > 0 ? counter : bound);
  out_.line("add.s{0} {1}, {1}, {2};\ndiv.u{0} {1}, {1}, {3};", bits, turns, size - (loop.runs_on_at_bound ? 0 : 1),
            size);
  out_.line("setp.lt.s{} {}, {}, {};", bits, fails, turns, fewest_later_turns);
  out_.line("@{} bra {};", fails, end_of_loop_->checked_turn);
  out_.line("setp.gt.s{} {}, {}, {};", bits, fails, turns, INT32_MAX);

  const std::string last = values[loop.counter->index] = out_.temporary(type);
  const std::string holds = out_.temporary(Type::pred);
  out_.line("mad.lo.s{} {}, {}, {}, {};", bits, last, turns, loop.step, counter);
  out_.copy(test, "", values, holds);
  if (out_.function.instructions[loop.branch].guard->negated) out_.line("not.pred {0}, {0};", holds);
  out_.line("or.pred {0}, {0}, {1};", fails, holds);

  std::string narrow = out_.temporary(Type::b32);
  out_.line("{} {}, {};", is_wide ? "cvt.u32.u64" : "mov.u32", narrow, turns);
  return narrow;
}

// Both factors have 32 bits, so the product is exact, and the address cannot come round to its object again.
std::string AccessChecks::distance_of_last_turn(const CountedLoop::Walk& walk, const std::string& later_turns,
                                                const std::string& fails) {
  const Access& access = walk.check.first;
  const int bits = access.address_bits();
  const uint64_t mask = UINT64_MAX >> (64 - bits);
  const std::string stride = out_.temporary(access.address_type());
  out_.line("mov.u{} {}, {:#x};", bits, stride, walk.stride.constant & mask);
  for (const auto& [reg, factor] : walk.stride.factors) {
    // The register may be of a floating-point type.
    const std::string value = out_.temporary(access.address_type());
    out_.line("mov.b{} {}, {};", bits, value, out_.name_of_register(reg));
    out_.line("mad.lo.s{0} {1}, {2}, {3:#x}, {1};", bits, stride, value, factor & mask);
  }

  const std::string half = out_.temporary(Type::b32);
  const std::string scratch = out_.temporary();
  const auto narrow = [&](const std::string& wide) -> const std::string& {
    out_.line("cvt.u32.u64 {0}, {1};\ncvt.s64.s32 {2}, {0};\nsetp.ne.or.s64 {3}, {1}, {2}, {3};", half, wide, scratch,
              fails);
    return half;
  };
  const std::string factor = access.is_narrow() ? stride : narrow(stride);
  out_.line("and.b32 {0}, {1}, {2};\nsetp.ne.or.s32 {3}, {0}, 0, {3};", out_.temporary(Type::b32), factor,
            access.operand.width - 1, fails);
  const std::string distance = out_.temporary();
  out_.line("mul.wide.s32 {}, {}, {};", distance, factor, later_turns);
  return access.is_narrow() ? narrow(distance) : distance;
}

// Where a comparison fails, the thread takes the checked loop, which comes next.
void AccessChecks::emit_bare_loop(uint32_t begin, const CountedLoop& loop) {
  const LoopEnd& end = end_of_loop_.emplace(LoopEnd{loop.branch, out_.new_label(), out_.new_label()});
  Copies copies;
  const std::string fails = out_.temporary(Type::pred);
  const std::string later_turns = count_later_turns(begin, loop, fails, copies);
  for (const CountedLoop::Walk& walk : loop.walks) {
    const Access& access = walk.check.first;
    const std::string first = early_address(access, begin, copies);
    const Limits limits = limits_for(access, first);
    const std::string last = out_.temporary(access.address_type());
    const std::string distance = distance_of_last_turn(walk, later_turns, fails);
    out_.line("add.s{} {}, {}, {};", access.address_bits(), last, first, distance);
    for (const std::string& address : {first, last}) compare(walk.check, address, limits, fails);
  }

  const std::string again = out_.new_label();
  out_.line("@{} bra {};\n{}:", fails, end.checked_turn, again);
  // Measured: to unroll it further takes so many registers that fewer blocks fit.
  out_.append(".pragma \"nounroll\";\n");
  for (uint32_t position = begin; position < loop.branch; ++position) {
    out_.copy(out_.function.instructions[position]);
    look_up_results(position);
  }
  out_.line("{}bra {};", out_.guard_of(out_.function.instructions[loop.branch]), again);
  out_.line("bra {};\n{}:", end.after, end.checked_turn);
}

bool AccessChecks::emit_end_of_loop(uint32_t position) {
  if (!end_of_loop_ || end_of_loop_->branch != position) return false;
  out_.line("{}bra {};\n{}:", out_.guard_of(out_.function.instructions[position]), end_of_loop_->checked_turn,
            end_of_loop_->after);
  return true;
}

}  // namespace warpgrind::gpu
