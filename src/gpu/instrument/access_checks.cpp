#include "gpu/instrument/access_checks.h"

#include <algorithm>

#include "gpu/instrument/protocol.h"
#include "gpu/instrument/routines.h"

namespace warpgrind::gpu {
namespace {

using ptx::Space;
using ptx::Type;
using Kind = ptx::Operand::Kind;

}  // namespace

AccessChecks::AccessChecks(Emitter& out, Instrumented& kernel)
    : out_(out),
      hints_(kernel.hints),
      takes_samples_(kernel.takes_samples),
      stretches_(
          plan_checks(out.function, out.provenances, kernel.passes_rounded_addresses && !out.function.is_kernel)),
      irregular_(plan_irregular_checks(out.function, out.provenances)) {
  // Samples are taken with the checks of each turn.
  if (!takes_samples_) loops_ = plan_counted_loops(out.function, stretches_);
  for (const Stretch& stretch : stretches_) {
    for (const auto& [position, access] : stretch.accesses) note_lookup(access);
  }
  for (const auto& [position, access] : irregular_) note_lookup(access);
}

void AccessChecks::note_lookup(const Access& access) {
  const Source& source = access.provenance.source;
  if (source.kind != Source::Kind::loaded || access.is_private()) return;
  Lookup& lookup = lookups_[source.index];
  lookup.is_generic |= access.is_generic();
  if (!lookup.limits.begin.empty()) return;
  lookup.limits = new_limits();
  out_.line("mov.u64 {}, 0;\nmov.u64 {}, 0;", lookup.limits.begin, lookup.limits.end);
}

void AccessChecks::before(uint32_t position) {
  if (current_ == stretches_.size()) return;
  if (const auto loop = loops_.find(position); loop != loops_.end()) emit_bare_loop(position, loop->second);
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
  const int bits = access.address_bits();
  const std::string text = out_.text_of(base, substitutes);
  const int base_bits = base.kind == Kind::reg ? 8 * ptx::size_of(out_.function.registers[base.index].type) : bits;
  std::string address = out_.temporary(access.address_type());
  if (base_bits != bits) {
    out_.line("cvt.u{}.u{} {}, {};", bits, base_bits, address, text);
  } else {
    out_.line("mov.u{} {}, {};", bits, address, text);
  }
  if (base.kind != Kind::reg && access.operand.space == Space::generic && access.is_private()) {
    out_.line("cvta.{1}.u64 {0}, {0};", address, access.provenance.source.is_in(Space::local) ? "local" : "shared");
  }
  if (const int64_t offset = out_.offset_in(*access.operand.address) + access.lowest; offset != 0)
    out_.line("add.s{0} {1}, {1}, {2};", bits, address, offset);
  if (access.operand.space == Space::local && access.is_generic()) out_.line("cvta.local.u64 {0}, {0};", address);
  // Another block's shared memory is laid out as the thread's own.
  if (access.operand.may_be_remote)
    out_.line("mov.u32 {1}, %cluster_ctarank;\nmapa.shared::cluster.u32 {0}, {0}, {1};", address,
              out_.temporary(Type::b32));
  return address;
}

std::string AccessChecks::early_address(const Access& access, uint32_t point, Copies& copies) {
  Emitter::Substitutes substitutes;
  const ptx::Operand& base = access.operand.base();
  if (base.kind == Kind::reg) compute_early(base.index, access.position, point, copies, substitutes);
  return address_in(access, substitutes);
}

AccessChecks::Limits AccessChecks::new_limits(Type type) {
  return {{out_.temporary(type), out_.temporary(type), out_.temporary()}};
}

AccessChecks::Limits AccessChecks::private_limits(const Access& access, const std::string& address) {
  const Source& source = access.provenance.source;
  Limits limits = new_limits(access.address_type());
  if (!access.has_private_source()) {
    out_.append(out_.objects.search_shared(address, access.address_bits(), limits));
    return limits;
  }
  out_.append(source.is_in(Space::shared)
                  ? out_.objects.bounds_of_shared(*source.variable, access.address_bits(), limits)
                  : out_.locals.bounds_of(source.index, access.is_generic(), limits, out_.objects));
  limits.is_aligned = out_.provenances.alignment_of(source) >= access.operand.width;
  return limits;
}

AccessChecks::Limits AccessChecks::hinted_limits(const Access& access) {
  const uint32_t offset = access.provenance.source.index;
  auto hint = std::ranges::find(hints_, offset, &Hint::offset);
  if (hint == hints_.end()) hint = hints_.insert(hint, {offset});
  const bool is_aligned = access.provenance.alignment >= access.operand.width;
  if (is_aligned) hint->alignment = std::max(hint->alignment, access.operand.width);
  Limits limits = new_limits();
  limits.is_aligned = is_aligned;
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
  if (lookup.is_generic) out_.append(out_.objects.search(address, limits));
}

void AccessChecks::look_up_results(uint32_t position) {
  if (lookups_.empty()) return;
  for (const uint32_t reg : written_registers(out_.function.instructions[position])) {
    const auto lookup = lookups_.find(reg);
    if (lookup != lookups_.end()) look_up(out_.name_of_register(reg), lookup->second);
  }
}

AccessChecks::Limits AccessChecks::limits_for(const Access& access, const std::string& address) {
  if (access.is_private()) return private_limits(access, address);
  const Source& source = access.provenance.source;
  if (source.kind == Source::Kind::loaded) return lookups_.at(source.index).limits;
  if (source.kind == Source::Kind::parameter &&
      (hints_.size() < most_hints || std::ranges::count(hints_, source.index, &Hint::offset) != 0)) {
    return hinted_limits(access);
  }
  Limits limits = new_limits();
  if (source.is_in(Space::global) || source.is_in(Space::constant)) {
    const Address begin = out_.surroundings.address_of_variable(source.variable->name);
    out_.line("mov.u64 {}, {:#x};\nmov.u64 {}, {:#x};", limits.begin, begin, limits.end, begin + source.variable->size);
    limits.is_aligned = true;
  } else {
    look_up(address, {limits, access.is_generic()});
  }
  return limits;
}

// The comparisons are signed, and their right sides seldom change, so the driver's compiler can move those out of
// loops.
void AccessChecks::compare(const Check& check, const std::string& address, const Limits& limits,
                           const std::string& fails) {
  const int bits = check.first.address_bits();
  const std::string scratch = out_.temporary(check.first.address_type());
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
}

void AccessChecks::emit_point(uint32_t point, const std::vector<Check>& checks) {
  Copies copies;
  std::vector<std::string> addresses;
  const std::string fails = out_.temporary(Type::pred);
  out_.line("setp.ne.u32 {}, 0, 0;", fails);
  for (const Check& check : checks) {
    const std::string address = addresses.emplace_back(early_address(check.first, point, copies));
    compare(check, address, limits_for(check.first, address), fails);
    if (check.last) {
      const std::string last = early_address(*check.last, point, copies);
      out_.line("sub.s{0} {1}, {1}, {2};\nsetp.ne.or.s{0} {3}, {1}, {4}, {3};", check.first.address_bits(), last,
                address, fails, check.distance);
    }
  }
  out_.line("@{} bra $slow{};", fails, point);
  for (size_t i = 0; takes_samples_ && i < checks.size(); ++i) take_sample(checks[i].first, addresses[i]);
}

// Only the first threads of the grid do this, as all would wait for the same bytes.
void AccessChecks::take_sample(const Access& access, const std::string& address) {
  const Source& source = access.provenance.source;
  const auto hint = std::ranges::find(hints_, source.index, &Hint::offset);
  if (source.kind != Source::Kind::parameter || access.is_private() || hint == hints_.end() ||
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
  const AccessSite site{.action = access.operand.action,
                        .width = width,
                        .value_width = width,
                        .element_size = access.provenance.stride,
                        .doer = access.operand.is_bulk ? AccessSite::Doer::bulk_copy : AccessSite::Doer::thread};
  return out_.add_probe(out_.function.instructions[access.position], {site});
}

// Has the predicate `is_good` tell whether the access fits, and records it otherwise. `bytes` has 64 bits.
void AccessChecks::decide(const Access& access, const std::string& bytes, const std::string& is_good) {
  const uint32_t width = access.operand.width;
  const std::string tag =
      std::to_string(add_probe(access) << tag_shift | width | (access.is_generic() ? generic_flag : 0));
  const std::string address = address_in(access, {});
  const std::string wide = out_.temporary();
  if (!access.is_private()) {
    out_.append(call_routine(wide, "check", {"%context", "%locals", address, bytes, tag}));
    out_.line("setp.ne.u64 {}, {}, 0;", is_good, wide);
    return;
  }
  const int bits = access.address_bits();
  const Limits limits = private_limits(access, address);
  const std::string size = out_.temporary();
  const std::string decided = out_.new_label();
  const std::string_view widen = access.is_narrow() ? "cvt.s64.s32" : "mov.u64";
  out_.line("sub.s{0} {1}, {1}, {2};\n{3} {4}, {1};", bits, limits.end, limits.begin, widen, size);
  out_.line("and.b{0} {1}, {2}, {3};\nsetp.eq.s{0} {4}, {1}, 0;", bits, limits.end, address, width - 1, is_good);
  out_.line("selp.b64 {0}, {0}, 0, {1};", size, is_good);
  out_.line("sub.s{0} {1}, {1}, {2};\n{3} {4}, {1};", bits, address, limits.begin, widen, wide);
  out_.line("setp.ge.and.s64 {0}, {1}, 0, {0};", is_good, wide);
  out_.line("sub.s64 {1}, {2}, {3};\nsetp.le.and.s64 {0}, {4}, {1}, {0};", is_good, out_.temporary(), size, bytes,
            wide);
  out_.line("@{} bra {};", is_good, decided);
  out_.append(call_routine("", "refuse", {"%context", tag, wide, size, limits.number}));
  out_.line("{}:", decided);
}

// What a skipped access would have loaded is 0, and a skipped wait is over.
void AccessChecks::emit_unless_bad(const ptx::Instruction& instruction, const std::string& is_good,
                                   const std::string& next) {
  // Guards in place of these branches would keep the results' old values alive, at a cost in registers.
  const std::string skipped = out_.new_label();
  out_.line("@!{} bra {};", is_good, skipped);
  out_.copy(instruction, "");
  out_.line("bra {};\n{}:", next, skipped);
  for (const uint32_t reg : written_registers(instruction)) {
    const Type type = out_.function.registers[reg].type;
    const uint32_t size = ptx::size_of(type);
    if (type == Type::pred) out_.line("setp.eq.u32 {}, 0, 0;", out_.name_of_register(reg));
    if (size >= 2 && size <= 8) out_.line("mov.b{} {}, 0;", 8 * size, out_.name_of_register(reg));
  }
  out_.line("{}:", next);
}

void AccessChecks::emit_slowly(const Stretch& stretch, uint32_t position) {
  const ptx::Instruction& instruction = out_.function.instructions[position];
  const auto [first, last] = stretch.accesses.equal_range(position);
  if (first == last) return out_.copy(instruction);
  const std::string next = out_.new_label();
  const std::string are_good = out_.temporary(Type::pred);
  out_.skip_unless_guard_holds(instruction, next);
  for (auto each = first; each != last; ++each) {
    const std::string is_good = each == first ? are_good : out_.temporary(Type::pred);
    decide(each->second, std::to_string(each->second.operand.width), is_good);
    if (each != first) out_.line("and.pred {0}, {0}, {1};", are_good, is_good);
  }
  emit_unless_bad(instruction, are_good, next);
}

void AccessChecks::emit_slow_copies() {
  for (const auto& detour : detours_) detour();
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
