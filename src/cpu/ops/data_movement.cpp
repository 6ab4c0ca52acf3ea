// PTX ISA, "Data Movement and Conversion Instructions", without `cvt` and `prmt`, which only compute.
#include <array>

#include "cpu/base/addresses.h"
#include "cpu/machine/block.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ir::Value;
using ptx::Space;
using ptx::Type;

Type bits_of_size(uint32_t size) {
  switch (size) {
    case 1: return Type::b8;
    case 2: return Type::b16;
    case 4: return Type::b32;
    case 8: return Type::b64;
    default: throw NotModelledError();
  }
}

void lower_move(Lowering& lowering) {
  const bool vector = lowering.modifiers().take_vector_size() > 1;
  const Type type = lowering.modifiers().take_type();
  const auto to = lowering.parts(0);
  const auto from = lowering.parts(1);
  if (ptx::size_of(type) > 8 || to.empty() || from.empty()) throw NotModelledError();
  const uint32_t part_size = ptx::size_of(type) / std::max(to.size(), from.size());
  std::vector<Value> values;
  for (const ptx::Operand& part : from) {
    values.push_back(lowering.read(part, from.size() == 1 || vector ? type : bits_of_size(part_size)));
  }
  if (to.size() == from.size()) {
    for (size_t i = 0; i < to.size(); ++i) lowering.write(to[i], values[i]);
  } else if (to.size() == 1) {
    lowering.write(to[0], lowering.emit().join(values, std::vector(values.size(), part_size)));
  } else {
    for (uint32_t i = 0; i < to.size(); ++i)
      lowering.write(to[i], lowering.emit().extract(values[0], i * part_size, part_size));
  }
}

void lower_convert_address(Lowering& lowering) {
  const bool to_space = lowering.modifiers().take("to");
  const Space space = lowering.modifiers().take_space();
  if (lowering.modifiers().take_type() != Type::u64) throw NotModelledError();
  Value address = lowering.read(lowering.operand(1), Type::u64);
  if (!to_space) {
    address = lowering.to_generic(address, space);
  } else if (space == Space::shared) {
    address = lowering.emit().compute("sub.s64", {address, lowering.constant(addresses::shared_window, true)});
  }
  lowering.write(lowering.operand(0), address);
}

// Constant memory lies among global memory, so only a look-up tells the two apart.
const Op* run_is_constant_or_global(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  for (const uint32_t lane : EachLane(warp.active)) {
    const Datum address = warp.read(op->details->operand(1), lane);
    const Allocation* allocation = warp.block().launch().memory.in_slot(address.value);
    const bool constant = allocation != nullptr && allocation->kind == MemoryKind::constant;
    const bool global = !constant && !addresses::is_local(address.value) && !addresses::is_shared(address.value);
    const bool answer = static_cast<Space>(op->immediate) == Space::constant ? constant : global;
    warp.write(op->details->operand(0), lane,
               {answer ? 1U : 0U, address.unset ? UnsetBits::whole(address.unset.origin) : UnsetBits{}});
  }
  return op + 1;
}

void lower_is_in_space(Lowering& lowering) {
  static constexpr ir::Effect look_up{.run = run_is_constant_or_global};
  const bool is_of_cluster = lowering.modifiers().take("shared::cluster");
  const Space space = is_of_cluster ? Space::shared : lowering.modifiers().take_space();
  const Value address = lowering.read(lowering.operand(1), Type::u64);
  const auto top_bits_equal = [&](uint32_t shift, Address example) {
    const Value top = lowering.emit().compute("shr.u64", {address, lowering.constant(shift)});
    return lowering.emit().compute("setp.eq.u64", {top, lowering.constant(example >> shift, true)});
  };
  switch (space) {
    case Space::shared: {
      const Value is_shared = top_bits_equal(42, addresses::shared_window);
      return lowering.write(lowering.operand(0),
                            is_of_cluster
                                ? is_shared
                                : lowering.emit().compute("and.pred", {is_shared, is_own_shared(lowering, address)}));
    }
    case Space::param: return lowering.write(lowering.operand(0), top_bits_equal(42, addresses::parameters));
    case Space::local: return lowering.write(lowering.operand(0), top_bits_equal(61, addresses::local(0)));
    default:
      return lowering.write(lowering.operand(0),
                            lowering.effect(look_up, {false}, {address}, static_cast<uint64_t>(space))[0]);
  }
}

ir::Instruction describe_access(Lowering& lowering, ir::Opcode opcode, Type& type) {
  Modifiers& modifiers = lowering.modifiers();
  const Space space = modifiers.take_space();
  const uint32_t count = modifiers.take_vector_size();
  type = modifiers.take_type();
  const bool non_coherent = modifiers.take("nc") || modifiers.opcode() == "ldu";
  modifiers.drop_cache_hints();
  modifiers.take("weak");
  const auto action = opcode == ir::Opcode::load ? AccessSite::Action::read : AccessSite::Action::write;
  ir::Instruction access{.opcode = opcode,
                         .floating = type == Type::f32 || type == Type::f64,
                         .memory = memory_form(action, space, type, count)};
  access.memory.access.non_coherent = non_coherent;
  access.memory.access.is_volatile = modifiers.take("volatile");
  take_ordering(modifiers, access.memory.access);
  modifiers.take("mmio");
  if (lowering.parts(opcode == ir::Opcode::load ? 0 : 1).size() != count) throw NotModelledError();
  return access;
}

void lower_load(Lowering& lowering) {
  Type type{};
  ir::Instruction load = describe_access(lowering, ir::Opcode::load, type);
  const Lowering::Pointer pointer = lowering.pointer(lowering.operand(1), load.memory.space);
  const auto results = lowering.parts(0);
  const std::vector<Value> values = lowering.access(std::move(load), pointer, results.size());
  for (size_t i = 0; i < results.size(); ++i) lowering.write(results[i], values[i], ptx::is_signed(type));
}

void lower_store(Lowering& lowering) {
  if (lowering.modifiers().take("async")) return lower_remote_store(lowering);
  Type type{};
  ir::Instruction store = describe_access(lowering, ir::Opcode::store, type);
  const Lowering::Pointer pointer = lowering.pointer(lowering.operand(0), store.memory.space);
  for (const ptx::Operand& part : lowering.parts(1)) store.inputs.push_back(lowering.read(part, type));
  lowering.access(std::move(store), pointer, 0);
}

// These only steer the caches.
void lower_hint(Lowering& lowering) { lowering.modifiers() = Modifiers(ptx::Spelling("")); }

void lower_create_policy(Lowering& lowering) {
  lower_hint(lowering);
  lowering.write(lowering.operand(0), lowering.constant(0, true));
}

constexpr std::array rules = {
    Rule{"mov", lower_move},
    Rule{"cvta", lower_convert_address},
    Rule{"isspacep", lower_is_in_space},
    Rule{"ld", lower_load},
    Rule{"ldu", lower_load},
    Rule{"st", lower_store},
    Rule{"prefetch", lower_hint},
    Rule{"prefetchu", lower_hint},
    Rule{"applypriority", lower_hint},
    Rule{"discard", lower_hint},
    Rule{"createpolicy", lower_create_policy},
};

}  // namespace

std::span<const Rule> data_movement_rules() { return rules; }

void take_ordering(Modifiers& modifiers, AccessSite& access) {
  const bool both = modifiers.take("acq_rel");
  access.acquires = modifiers.take("acquire") || both;
  access.releases = modifiers.take("release") || both;
  access.atomic =
      modifiers.take("relaxed") || access.acquires || access.releases || access.action == AccessSite::Action::update;
  if (access.atomic) access.scope = modifiers.take_scope().value_or(Scope::device);
}

}  // namespace warpgrind::cpu
