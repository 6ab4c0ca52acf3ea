// The part of `AccessChecks` for accesses that are in no stretch: tiles, rows, mbarriers and copies with a size. Their
// instructions stand only once, since a warp must carry some of them out together.

#include "gpu/instrument/access_checks.h"

namespace warpgrind::gpu {

using ptx::Type;

// Gives a register with the number of bytes that this thread's address must have behind it.
std::string AccessChecks::reach_of(const Access& access) {
  const Reach reach = access.operand.reach.value_or(Reach{.bytes = access.operand.width});
  std::string bytes = out_.temporary();
  const ptx::Operand* count = reach.count;
  if (count == nullptr) {
    out_.line("mov.u64 {}, {};", bytes, reach.bytes);
  } else if (count->kind == ptx::Operand::Kind::reg && out_.function.registers[count->index].type == Type::pred) {
    out_.line("selp.b64 {}, 0, {}, {};", bytes, access.operand.width, out_.text_of(*count));
  } else {
    out_.line("mul.wide.u32 {0}, {1}, {2};\nshr.u64 {0}, {0}, 3;\nadd.u64 {0}, {0}, {3};", bytes, out_.text_of(*count),
              reach.bits_each, reach.bytes);
  }
  if (access.highest != access.lowest) out_.line("add.u64 {0}, {0}, {1};", bytes, access.highest - access.lowest);
  if (access.operand.lanes != warp_size) {
    out_.line("mov.u32 {1}, %laneid;\nsetp.lt.u32 {2}, {1}, {3};\nselp.b64 {0}, {0}, 0, {2};", bytes,
              out_.temporary(Type::b32), out_.temporary(Type::pred), access.operand.lanes);
  }
  return bytes;
}

// Gives a predicate that tells whether the access is good, having recorded it otherwise.
std::string AccessChecks::check_in_place(const Access& access) {
  const std::string bytes = reach_of(access);
  const std::string address = address_in(access, {});
  const Limits limits = limits_for(access, address);
  const int bits = access.address_bits();
  const std::string scratch = out_.temporary(access.address_type());
  std::string is_good = out_.temporary(Type::pred);
  out_.line("{0} {1}, {2};\nsub.s{3} {1}, {4}, {1};", access.is_narrow() ? "cvt.sat.s32.s64" : "mov.u64", scratch,
            bytes, bits, limits.end);
  out_.line("setp.le.s{0} {1}, {2}, {3};\nsetp.ge.and.s{0} {1}, {2}, {4}, {1};", bits, is_good, address, scratch,
            limits.begin);
  if (!limits.is_aligned || access.provenance.alignment < access.operand.width) {
    out_.line("and.b{0} {1}, {2}, {3};\nsetp.eq.and.s{0} {4}, {1}, 0, {4};", bits, scratch, address,
              access.operand.width - 1, is_good);
  }
  const std::string detour = out_.new_label();
  const std::string back = out_.new_label();
  out_.line("setp.eq.or.u64 {0}, {1}, 0, {0};\n@!{0} bra {2};\n{3}:", is_good, bytes, detour, back);
  detours_.emplace_back([=, this] {
    out_.line("{}:", detour);
    decide(access, bytes, is_good);
    out_.line("bra {};", back);
  });
  return is_good;
}

bool AccessChecks::emit_irregular(uint32_t position) {
  const auto [first, last] = irregular_.equal_range(position);
  if (first == last) return false;
  const ptx::Instruction& instruction = out_.function.instructions[position];
  const std::string next = out_.new_label();
  out_.skip_unless_guard_holds(instruction, next);
  const std::string are_good = check_in_place(first->second);
  for (auto other = std::next(first); other != last; ++other)
    out_.line("and.pred {0}, {0}, {1};", are_good, check_in_place(other->second));
  // A warp carries out a matrix instruction as one, or not at all.
  if (ptx::Spelling(instruction.spelling).has("sync")) out_.line("vote.sync.all.pred {0}, {0}, 0xFFFFFFFF;", are_good);
  // The others that it stands for have no branch by which to be skipped.
  if (first->second.stands_for_others) out_.line("@!{} exit;", are_good);
  emit_unless_bad(instruction, are_good, next);
  return true;
}

}  // namespace warpgrind::gpu
