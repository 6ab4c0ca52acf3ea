// PTX ISA, "Data Movement and Conversion Instructions: cp.async". The source is read when the copy is issued. The
// destination counts as written both then and when the copy is waited for, and reading it in between is a fault.
#include <array>

#include "cpu/machine/block.h"
#include "cpu/machine/lane_access.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ir::Value;
using ptx::Space;
using ptx::Type;

const Op* run_issue(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  const OpDetails& details = *op->details;
  const LaneAccess access(op, warp);
  const OriginId in_flight = intern_origin({.cause = Origin::Cause::copy_in_flight, .site = details.site});
  for (const uint32_t lane : EachLane(access.valid())) {
    PendingCopy& copy = warp.pending_copies().emplace_back(PendingCopy{op, 0, lane, access.address(lane)});
    for (uint32_t i = 0; i < details.memory.value_count(); ++i) copy.words[i] = warp.read(details.operand(2 + i), lane);
    access.target(lane).definedness->undefine({access.offset(lane), access.offset(lane) + details.memory.access.width},
                                              in_flight);
  }
  return op + 1;
}

const Op* run_commit(const Op* op, Registers& registers) {
  for (PendingCopy& copy : Warp::of(registers).pending_copies())
    copy.age += has_lane(registers.active, copy.lane) ? 1 : 0;
  return op + 1;
}

const Op* run_wait(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  warp.block().handed_copies().land_all(warp);
  complete_copies(warp, registers.active, op->immediate);
  return op + 1;
}

// Only the first `size` bytes are read; the rest are zero.
std::vector<Value> load_part(Lowering& lowering, Lowering::Pointer from, uint32_t words, Value size) {
  std::vector<Value> values;
  for (uint32_t word = 0; word < words; ++word) {
    std::vector<Value> bytes;
    for (uint32_t at = 4 * word; at < 4 * word + 4; ++at) {
      const Value wanted = lowering.emit().compute("setp.gt.u32", {size, lowering.constant(at)});
      bytes.push_back(lowering.choose(
          wanted, [&] { return lowering.load({from.base, from.offset + at}, Space::global, Type::u8); },
          [&] { return std::vector{lowering.constant(0)}; })[0]);
    }
    values.push_back(lowering.emit().join(bytes, {1, 1, 1, 1}));
  }
  return values;
}

// The optional fourth operand is the number of bytes to read, or a predicate that says to read none.
Value source_size(Lowering& lowering, uint32_t size, bool has_policy) {
  if (lowering.operand_count() < (has_policy ? 5 : 4)) return lowering.constant(size);
  const ptx::Operand& operand = lowering.operand(3);
  if (operand.kind != ptx::Operand::Kind::reg || lowering.source().registers[operand.index].type != Type::pred) {
    return lowering.read(operand, Type::u32);
  }
  const Value ignored = lowering.read(operand, Type::pred);
  return lowering.emit().compute("selp.b32", {lowering.constant(0), lowering.constant(size), ignored});
}

void lower_copy(Lowering& lowering) {
  static constexpr ir::Effect issue{.run = run_issue, .accesses_memory = true};
  Modifiers& modifiers = lowering.modifiers();
  const bool has_policy = modifiers.take("L2::cache_hint");
  modifiers.drop_cache_hints();
  const auto size = static_cast<uint32_t>(lowering.operand(2).value);
  if (modifiers.take_space() != Space::shared || modifiers.take_space() != Space::global) throw NotModelledError();
  if (size != 4 && size != 8 && size != 16) throw NotModelledError();
  const Lowering::Pointer to = lowering.pointer(lowering.operand(0), Space::shared);
  const Lowering::Pointer from = lowering.pointer(lowering.operand(1), Space::global);
  const Value read_size = source_size(lowering, size, has_policy);
  const Value whole = lowering.emit().compute("setp.ge.u32", {read_size, lowering.constant(size)});
  std::vector<Value> words = lowering.choose(
      whole, [&] { return lowering.load(from, Space::global, Type::b32, size / 4); },
      [&] { return load_part(lowering, from, size / 4, read_size); });
  MemoryForm form = memory_form(AccessSite::Action::write, Space::shared, Type::b32, size / 4);
  form.access.doer = AccessSite::Doer::small_copy;
  lowering.access({.opcode = ir::Opcode::effect, .inputs = std::move(words), .effect = &issue, .memory = form}, to, 0);
}

void lower_async_copy(Lowering& lowering) {
  static constexpr ir::Effect commit{.run = run_commit};
  static constexpr ir::Effect wait{.run = run_wait};
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take_one({"async"});
  if (modifiers.take("bulk")) {
    lower_bulk_copy(lowering, modifiers.take("reduce"));
  } else if (modifiers.take("commit_group")) {
    lowering.effect(commit, {}, {});
  } else if (modifiers.take("wait_group")) {
    lowering.effect(wait, {}, {}, lowering.operand(0).value + 1);
  } else if (modifiers.take("wait_all")) {
    lowering.effect(wait, {}, {}, 0);
  } else if (modifiers.take("mbarrier") && modifiers.take("arrive")) {
    arrive_for_copies(lowering);
  } else {
    lower_copy(lowering);
  }
}

constexpr std::array rules = {Rule{"cp", lower_async_copy}};

}  // namespace

std::span<const Rule> async_copy_rules() { return rules; }

}  // namespace warpgrind::cpu
