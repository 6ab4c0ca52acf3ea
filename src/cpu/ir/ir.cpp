#include "cpu/ir/ir.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <unordered_map>

#include "support/check.h"

namespace warpgrind::cpu::ir {

Value Function::new_result(bool wide) {
  values.push_back({.wide = wide});
  return values.size() - 1;
}

Value Function::leaf(const ValueInfo& info) {
  const auto [entry, added] = leaves_.try_emplace(info, values.size());
  if (added) values.push_back(info);
  return entry->second;
}

Value Function::constant(uint64_t bits, bool wide) {
  return leaf({ValueInfo::Kind::constant, wide, 0, wide ? bits : static_cast<uint32_t>(bits)});
}

void Function::replace(Value old, Value replacement) {
  if (old >= replacements_.size()) replacements_.resize(values.size());
  replacements_[old] = replacement;
}

Value Function::resolve(Value value) const {
  while (value < replacements_.size() && replacements_[value] != no_value) value = replacements_[value];
  return value;
}

void Function::apply_replacements() {
  if (replacements_.empty()) return;
  for_each_use([&](Value& use) { use = resolve(use); });
  replacements_.clear();
}

BlockId Function::new_block() {
  blocks.emplace_back();
  return blocks.size() - 1;
}

void Function::link(BlockId from, BlockId to) {
  blocks[from].successors.push_back(to);
  blocks[to].predecessors.push_back(from);
}

size_t Function::predecessor_index(BlockId to, BlockId from) const {
  return std::ranges::find(blocks[to].predecessors, from) - blocks[to].predecessors.begin();
}

void Function::drop_predecessor(BlockId to, BlockId from) {
  const auto index = static_cast<ptrdiff_t>(predecessor_index(to, from));
  blocks[to].predecessors.erase(blocks[to].predecessors.begin() + index);
  for (Instruction& phi : blocks[to].phis) phi.inputs.erase(phi.inputs.begin() + index);
}

BlockId Function::split_edge(BlockId from, BlockId to) {
  const BlockId middle = new_block();
  blocks[middle] = {.end = Block::End::jump, .site = blocks[from].site, .successors = {to}, .predecessors = {from}};
  std::ranges::replace(blocks[from].successors, to, middle);
  std::ranges::replace(blocks[to].predecessors, from, middle);
  return middle;
}

size_t Function::instruction_count() const {
  size_t count = 0;
  for (const Block& block : blocks) count += block.weight() + 1;
  return count;
}

std::vector<Instruction*> Function::definitions() {
  std::vector<Instruction*> table(values.size());
  for_each_instruction([&](Instruction& instruction) {
    for (const Value result : instruction.results) table[result] = &instruction;
  });
  return table;
}

std::vector<uint32_t> Function::use_counts(bool counts_looks) {
  std::vector<uint32_t> counts(values.size());
  for_each_use([&](Value use) { ++counts[use]; });
  for_each_instruction([&](const Instruction& instruction) {
    if (counts_looks || !instruction.is(&Effect::only_looks)) return;
    for (const Value input : instruction.inputs) --counts[input];
  });
  return counts;
}

void Function::sweep_removed() {
  const auto removed = [](const Instruction& instruction) { return instruction.opcode == Opcode::removed; };
  for (Block& block : blocks) {
    std::erase_if(block.phis, removed);
    std::erase_if(block.code, removed);
  }
}

const Semantics& known_semantics(std::string_view spelling, size_t input_count) {
  const Semantics* semantics = find_semantics(spelling, 1, input_count);
  CHECK(semantics != nullptr);
  return *semantics;
}

Role role_of(const Semantics& semantics) {
  static const auto* const roles = [] {
    auto* table = new std::unordered_map<std::string, Role>{{"mul.wide.s32", Role::multiply_wide_signed},
                                                            {"mul.wide.u32", Role::multiply_wide_unsigned},
                                                            {"cvt.s64.s32", Role::sign_extend},
                                                            {"cvt.u64.u32", Role::zero_extend},
                                                            {"cvt.u32.u64", Role::truncate},
                                                            {"not.pred", Role::negate_predicate},
                                                            {"and.pred", Role::both},
                                                            {"or.pred", Role::either}};
    for (const char* spelling : {"cvt.u32.u8", "cvt.u16.u8"}) table->emplace(spelling, Role::keep_low_byte);
    for (const char* spelling : {"cvt.u32.u16", "cvt.u16.u32"}) table->emplace(spelling, Role::keep_low_half);
    table->emplace("and.b16", Role::bit_and);
    for (const std::string type : {"s32", "u32", "b32", "s64", "u64", "b64"}) {
      table->insert({{"add." + type, Role::add},
                     {"sub." + type, Role::subtract},
                     {"mul.lo." + type, Role::multiply},
                     {"mad.lo." + type, Role::multiply_add},
                     {"shl." + type, Role::shift_left},
                     {"shr." + type, Role::shift_right},
                     {"and." + type, Role::bit_and},
                     {"or." + type, Role::bit_or},
                     {"selp." + type, Role::select},
                     {"div." + type, Role::divide},
                     {"rem." + type, Role::remainder},
                     {"setp.lt." + type, Role::less},
                     {"setp.le." + type, Role::less_or_equal},
                     {"setp.gt." + type, Role::greater},
                     {"setp.ge." + type, Role::greater_or_equal},
                     {"setp.eq." + type, Role::equal},
                     {"setp.ne." + type, Role::unequal}});
    }
    return table;
  }();
  const auto entry = roles->find(semantics.spelling);
  return entry == roles->end() ? Role::other : entry->second;
}

bool may_divide_by_zero(const Function& function, const Instruction& computation) {
  if (computation.semantics->rule != ShadowRule::divide) return false;
  return !function.is_constant(computation.inputs[1]) || function.values[computation.inputs[1]].bits == 0;
}

Value Emitter::compute(std::string_view spelling, std::vector<Value> inputs) {
  const Semantics& semantics = known_semantics(spelling, inputs.size());
  return compute(semantics, std::move(inputs)).front();
}

std::vector<Value> Emitter::compute(const Semantics& semantics, std::vector<Value> inputs) {
  std::vector<Value> results;
  results.reserve(semantics.results.size());
  for (const ptx::Type type : semantics.results) results.push_back(function_.new_result(ptx::size_of(type) == 8));
  code_.push_back({.opcode = Opcode::compute,
                   .role = role_of(semantics),
                   .results = results,
                   .inputs = std::move(inputs),
                   .site = site_,
                   .semantics = &semantics});
  return results;
}

Value Emitter::resize(Value value, bool wide, bool is_signed) {
  if (function_.is_wide(value) == wide) return value;
  if (!wide) return compute("cvt.u32.u64", {value});
  return compute(is_signed ? "cvt.s64.s32" : "cvt.u64.u32", {value});
}

Value Emitter::extend_low(Value value, uint32_t bytes, bool is_signed) {
  if (bytes == 1) return compute(is_signed ? "cvt.s32.s8" : "cvt.u32.u8", {value});
  if (bytes == 2) return compute(is_signed ? "cvt.s32.s16" : "cvt.u32.u16", {value});
  return value;
}

Value Emitter::extract(Value value, uint32_t offset, uint32_t size) {
  if (offset != 0) {
    value =
        compute(function_.is_wide(value) ? "shr.u64" : "shr.u32", {value, function_.constant(8ULL * offset, false)});
  }
  return resize(value, size > 4);
}

Value Emitter::join(const std::vector<Value>& parts, const std::vector<uint32_t>& sizes) {
  if (parts.size() == 1) return parts.front();
  const bool wide = std::reduce(sizes.begin(), sizes.end()) > 4;
  Value whole = no_value;
  uint32_t offset = 0;
  for (size_t i = 0; i < parts.size(); offset += sizes[i++]) {
    Value part = resize(parts[i], wide);
    if (sizes[i] != 4) {
      part = compute(wide ? "and.b64" : "and.b32", {part, function_.constant((1ULL << (8 * sizes[i])) - 1, wide)});
    }
    if (offset != 0) part = compute(wide ? "shl.b64" : "shl.b32", {part, function_.constant(8ULL * offset, false)});
    whole = i == 0 ? part : compute(wide ? "or.b64" : "or.b32", {whole, part});
  }
  return whole;
}

}  // namespace warpgrind::cpu::ir
