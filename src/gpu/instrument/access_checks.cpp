#include "gpu/instrument/access_checks.h"

#include <algorithm>

#include "gpu/instrument/protocol.h"
#include "gpu/instrument/routines.h"

namespace warpgrind::gpu {
namespace {

using ptx::Space;
using ptx::Type;
using Kind = ptx::Operand::Kind;

bool is_shared(const Access& access) {
  return access.operand.space == Space::shared || access.shared_variable() != nullptr;
}

// An address in shared memory is compared in 32 bits, as the hardware takes it.
bool is_narrow(const Access& access) { return access.operand.space == Space::shared; }
Type type_of_address(const Access& access) { return is_narrow(access) ? Type::b32 : Type::b64; }
int bits_of_address(const Access& access) { return is_narrow(access) ? 32 : 64; }

}  // namespace

AccessChecks::AccessChecks(Emitter& out, Instrumented& kernel)
    : out_(out),
      hints_(kernel.hints),
      takes_samples_(kernel.takes_samples),
      stretches_(
          plan_checks(out.function, out.provenances, kernel.passes_rounded_addresses && !out.function.is_kernel)) {
  for (const Stretch& stretch : stretches_) {
    for (const auto& [position, access] : stretch.accesses) {
      const Source& source = access.provenance.source;
      if (source.kind != Source::Kind::loaded || is_shared(access)) continue;
      Lookup& lookup = lookups_[source.index];
      lookup.is_generic |= access.operand.space == Space::generic;
      if (!lookup.limits.begin.empty()) continue;
      lookup.limits = {out.temporary(), out.temporary()};
      out.line("mov.u64 {}, 0;\nmov.u64 {}, 0;", lookup.limits.begin, lookup.limits.end);
    }
  }
}

void AccessChecks::before(uint32_t position) {
  if (current_ == stretches_.size()) return;
  const auto& points = stretches_[current_].points;
  if (const auto point = points.find(position); point != points.end()) emit_point(position, point->second);
}

void AccessChecks::after(uint32_t position) {
  look_up_results(position);
  if (current_ < stretches_.size() && stretches_[current_].end == position + 1) out_.line("$join{}:", current_++);
}

// Copies the instructions from `point` on that lead to the value which `reg` has at `used_at`.
void AccessChecks::compute_early(uint32_t reg, uint32_t used_at, uint32_t point, Copies& copies,
                                 Emitter::Substitutes& substitutes) {
  for (uint32_t position = used_at; position-- > point;) {
    const ptx::Instruction& instruction = out_.function.instructions[position];
    if (std::ranges::count(written_registers(instruction), reg) == 0) continue;
    if (!copies.contains(position)) {
      Emitter::Substitutes inputs;
      for (const ptx::Operand& input : std::span(instruction.operands).subspan(1)) {
        if (input.kind == Kind::reg) compute_early(input.index, position, point, copies, inputs);
      }
      copies[position] = out_.temporary(out_.function.registers[reg].type);
      out_.copy(instruction, "", inputs, copies[position]);
    }
    substitutes[reg] = copies[position];
    return;
  }
}

std::string AccessChecks::address_in(const Access& access, const Emitter::Substitutes& substitutes) {
  const ptx::Operand& base = access.operand.base();
  const int bits = bits_of_address(access);
  const std::string text = out_.text_of(base, substitutes);
  const int base_bits = base.kind == Kind::reg ? 8 * ptx::size_of(out_.function.registers[base.index].type) : bits;
  std::string address = out_.temporary(type_of_address(access));
  if (base_bits != bits) {
    out_.line("cvt.u{}.u{} {}, {};", bits, base_bits, address, text);
  } else {
    out_.line("mov.u{} {}, {};", bits, address, text);
  }
  if (base.kind != Kind::reg && access.operand.space == Space::generic && is_shared(access)) {
    out_.line("cvta.shared.u64 {0}, {0};", address);
  }
  if (access.operand.address->value != 0)
    out_.line("add.s{0} {1}, {1}, {2};", bits, address, access.operand.address->value);
  return address;
}

std::string AccessChecks::early_address(const Access& access, uint32_t point, Copies& copies) {
  Emitter::Substitutes substitutes;
  const ptx::Operand& base = access.operand.base();
  if (base.kind == Kind::reg) compute_early(base.index, access.position, point, copies, substitutes);
  return address_in(access, substitutes);
}

// Without a variable: from the start of shared memory to the end of its dynamic part.
AccessChecks::Limits AccessChecks::limits_of_shared(const Access& access) {
  const ptx::Variable* variable = access.shared_variable();
  const int bits = bits_of_address(access);
  Limits limits{out_.temporary(type_of_address(access)), out_.temporary(type_of_address(access)),
                variable != nullptr && variable->alignment >= access.operand.width};
  out_.line("mov.u{} {}, {};", bits, limits.begin,
            variable != nullptr ? out_.name_of_shared(*variable) : std::string(dynamic_shared_name));
  if (!is_narrow(access)) out_.line("cvta.shared.u64 {0}, {0};", limits.begin);
  if (variable != nullptr && variable->size != 0) {
    out_.line("add.u{} {}, {}, {};", bits, limits.end, limits.begin, variable->size);
  } else {
    out_.line("{} {}, %dynamic_smem_size;", is_narrow(access) ? "mov.u32" : "cvt.u64.u32", limits.end);
    out_.line("add.u{0} {1}, {1}, {2};", bits, limits.end, limits.begin);
  }
  if (variable == nullptr) out_.line("mov.u32 {}, 0;", limits.begin);
  return limits;
}

AccessChecks::Limits AccessChecks::hinted_limits(const Access& access) {
  const uint32_t offset = access.provenance.source.index;
  auto hint = std::ranges::find(hints_, offset, &Hint::offset);
  if (hint == hints_.end()) hint = hints_.insert(hint, {offset});
  const bool is_aligned = access.provenance.alignment >= access.operand.width;
  if (is_aligned) hint->alignment = std::max(hint->alignment, access.operand.width);
  Limits limits{out_.temporary(), out_.temporary(), is_aligned};
  const size_t at = (hint - hints_.begin()) * sizeof(Bounds);
  out_.line("ld.param.u64 {}, [$hints+{}];\nld.param.u64 {}, [$hints+{}];", limits.begin, at, limits.end,
            at + sizeof(Address));
  return limits;
}

// Takes the first entry that the search would meet. Whichever that is, what lies within it is a good address.
void AccessChecks::look_up(const std::string& address, const Lookup& lookup) {
  const Limits& limits = lookup.limits;
  const std::string index = out_.temporary(Type::b32);
  const std::string entry = out_.temporary();
  out_.append(hash_address(index, address));
  out_.line("mad.wide.u32 {}, {}, {}, {:#x};", entry, index, sizeof(Bounds), out_.surroundings.table);
  out_.line("ld.global.nc.v2.u64 {{{}, {}}}, [{}];", limits.begin, limits.end, entry);
  if (!lookup.is_generic) return;
  const std::string is_there = out_.temporary(Type::pred);
  out_.line("isspacep.local {0}, {1};\n@{0} mov.u64 {2}, 0;\n@{0} mov.u64 {3}, {4};", is_there, address, limits.begin,
            limits.end, INT64_MAX / 2);
  out_.line("isspacep.shared {0}, {1};\nmov.u64 {2}, 0;\n@{0} cvta.shared.u64 {3}, {2};", is_there, address, entry,
            limits.begin);
  out_.line("mov.u64 {0}, {1};\n@{2} cvta.shared.u64 {3}, {0};", entry, dynamic_shared_name, is_there, limits.end);
  out_.line("cvt.u64.u32 {0}, %dynamic_smem_size;\n@{1} add.u64 {2}, {2}, {0};", entry, is_there, limits.end);
}

void AccessChecks::look_up_results(uint32_t position) {
  if (lookups_.empty()) return;
  for (const uint32_t reg : written_registers(out_.function.instructions[position])) {
    const auto lookup = lookups_.find(reg);
    if (lookup != lookups_.end()) look_up(out_.name_of_register(reg), lookup->second);
  }
}

AccessChecks::Limits AccessChecks::limits_for(const Access& access, const std::string& address) {
  if (is_shared(access)) return limits_of_shared(access);
  const Source& source = access.provenance.source;
  if (source.kind == Source::Kind::loaded) return lookups_.at(source.index).limits;
  if (source.kind == Source::Kind::parameter &&
      (hints_.size() < most_hints || std::ranges::count(hints_, source.index, &Hint::offset) != 0)) {
    return hinted_limits(access);
  }
  Limits limits{out_.temporary(), out_.temporary()};
  if (source.is_in(Space::global) || source.is_in(Space::constant)) {
    const Address begin = out_.surroundings.address_of_variable(source.variable->name);
    out_.line("mov.u64 {}, {:#x};\nmov.u64 {}, {:#x};", limits.begin, begin, limits.end, begin + source.variable->size);
    limits.is_aligned = true;
  } else {
    look_up(address, {limits, access.operand.space == Space::generic});
  }
  return limits;
}

// The comparisons are signed, and their right sides seldom change, so the driver's compiler can move those out of
// loops.
void AccessChecks::emit_point(uint32_t point, const std::vector<Check>& checks) {
  Copies copies;
  std::vector<std::string> addresses;
  const std::string fails = out_.temporary(Type::pred);
  out_.line("setp.ne.u32 {}, 0, 0;", fails);
  for (const Check& check : checks) {
    const std::string address = addresses.emplace_back(early_address(check.first, point, copies));
    const Limits limits = limits_for(check.first, address);
    const int bits = bits_of_address(check.first);
    const std::string scratch = out_.temporary(type_of_address(check.first));
    const auto fail_if = [&](std::string_view relation, const std::string& left, const auto& right) {
      out_.line("setp.{0}.or.s{1} {2}, {3}, {4}, {2};", relation, bits, fails, left, right);
    };
    out_.line("sub.s{} {}, {}, {};", bits, scratch, limits.begin, check.begin);
    fail_if("lt", address, scratch);
    out_.line("sub.s{} {}, {}, {};", bits, scratch, limits.end, check.end);
    fail_if("gt", address, scratch);
    if (check.first.operand.width > 1 && !(limits.is_aligned && check.is_aligned_as_source)) {
      out_.line("and.b{} {}, {}, {};", bits, scratch, address, check.first.operand.width - 1);
      fail_if("ne", scratch, 0);
    }
    if (check.last) {
      const std::string last = early_address(*check.last, point, copies);
      out_.line("sub.s{} {}, {}, {};", bits, scratch, last, address);
      fail_if("ne", scratch, check.distance);
    }
  }
  out_.line("@{} bra $slow{};", fails, point);
  for (size_t i = 0; takes_samples_ && i < checks.size(); ++i) take_sample(checks[i].first, addresses[i]);
}

// Only the first threads of the grid do this, as all would wait for the same bytes.
void AccessChecks::take_sample(const Access& access, const std::string& address) {
  const Source& source = access.provenance.source;
  const auto hint = std::ranges::find(hints_, source.index, &Hint::offset);
  if (source.kind != Source::Kind::parameter || is_shared(access) || hint == hints_.end() ||
      !is_plain_access(out_.function.instructions[access.position])) {
    return;
  }
  const std::string block = out_.temporary(Type::b32);
  const std::string row = out_.temporary(Type::b32);
  const std::string is_first = out_.temporary(Type::pred);
  const std::string samples = out_.temporary();
  const size_t index = (2 * (hint - hints_.begin())) + (access.operand.action == AccessSite::Action::write ? 1 : 0);
  out_.line("mov.u32 {0}, %ctaid.x;\nmov.u32 {1}, %ctaid.y;\nor.b32 {0}, {0}, {1};", block, row);
  out_.line("setp.eq.u32 {}, {}, 0;", is_first, block);
  out_.line("ld.global.nc.u64 {}, [%context+{}];", samples, offsetof(Context, samples));
  out_.line("@{} st.global.v2.u64 [{}+{}], {{{}, {}}};", is_first, samples, index * sizeof(Sample), address,
            add_probe(access));
}

uint64_t AccessChecks::add_probe(const Access& access) {
  const auto width = static_cast<uint8_t>(access.operand.width);
  const AccessSite site{
      .action = access.operand.action, .width = width, .value_width = width, .element_size = access.provenance.stride};
  return out_.add_probe(out_.function.instructions[access.position], {site, access.shared_variable()});
}

// Gives a predicate that tells whether the access is good, having recorded it otherwise.
std::string AccessChecks::decide(const Access& access) {
  const uint32_t width = access.operand.width;
  const uint64_t site = add_probe(access);
  const std::string address = address_in(access, {});
  std::string is_good = out_.temporary(Type::pred);
  const std::string wide = out_.temporary();
  if (!is_shared(access)) {
    const uint64_t tag = site << tag_shift | width | (access.operand.space == Space::generic ? generic_flag : 0);
    out_.append(call_routine(wide, "check", {"%context", address, std::to_string(tag)}));
    out_.line("setp.ne.u64 {}, {}, 0;", is_good, wide);
    return is_good;
  }
  const int bits = bits_of_address(access);
  const Limits limits = limits_of_shared(access);
  const std::string decided = out_.new_label();
  out_.line("sub.s{0} {1}, {1}, {2};\nsetp.le.s{0} {3}, {4}, {1};", bits, limits.end, width, is_good, address);
  out_.line("setp.ge.and.s{0} {1}, {2}, {3}, {1};", bits, is_good, address, limits.begin);
  out_.line("and.b{0} {1}, {2}, {3};\nsetp.eq.and.s{0} {4}, {1}, 0, {4};", bits, limits.end, address, width - 1,
            is_good);
  out_.line("@{} bra {};", is_good, decided);
  if (access.shared_variable() == nullptr) out_.line("mov.u32 {}, {};", limits.begin, dynamic_shared_name);
  out_.line("sub.s{0} {1}, {1}, {2};", bits, address, limits.begin);
  out_.line("{} {}, {};", is_narrow(access) ? "cvt.s64.s32" : "mov.u64", wide, address);
  out_.append(call_routine("", "record", {"%context", std::to_string(site << tag_shift | Message::bad_offset), wide}));
  out_.line("{}:", decided);
  return is_good;
}

// What a skipped access would have loaded is 0.
void AccessChecks::emit_slowly(const Stretch& stretch, uint32_t position) {
  const ptx::Instruction& instruction = out_.function.instructions[position];
  const auto [first, last] = stretch.accesses.equal_range(position);
  if (first == last) return out_.copy(instruction);
  const std::string next = out_.new_label();
  out_.skip_unless_guard_holds(instruction, next);
  const std::string is_good = decide(first->second);
  for (auto other = std::next(first); other != last; ++other) {
    out_.line("and.pred {0}, {0}, {1};", is_good, decide(other->second));
  }
  // Guards in place of these branches would keep the results' old values alive, at a cost in registers.
  const std::string skipped = out_.new_label();
  out_.line("@!{} bra {};", is_good, skipped);
  out_.copy(instruction, "");
  out_.line("bra {};\n{}:", next, skipped);
  for (const uint32_t reg : written_registers(instruction)) {
    const uint32_t size = ptx::size_of(out_.function.registers[reg].type);
    if (size >= 2 && size <= 8) out_.line("mov.b{} {}, 0;", 8 * size, out_.name_of_register(reg));
  }
  out_.line("{}:", next);
}

void AccessChecks::emit_slow_copies() {
  for (size_t number = 0; number < stretches_.size(); ++number) {
    const Stretch& stretch = stretches_[number];
    for (uint32_t position = stretch.begin; position < stretch.end; ++position) {
      if (stretch.points.contains(position)) out_.line("$slow{}:", position);
      emit_slowly(stretch, position);
      look_up_results(position);
    }
    out_.line("bra $join{};", number);
  }
}

}  // namespace warpgrind::gpu
