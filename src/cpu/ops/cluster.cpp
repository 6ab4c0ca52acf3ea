// PTX ISA: mapa, getctarank and barrier.cluster.
#include "cpu/machine/cluster.h"

#include <array>

#include "cpu/machine/control.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

using ptx::Type;

// Both take a shared address in either form, and give the same form.
const Op* run_map_address(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  Block& block = warp.block();
  for (const uint32_t lane : EachLane(warp.active)) {
    Datum address = warp.read(op->details->operand(1), lane);
    const Datum rank = warp.read(op->details->operand(2), lane);
    // Only an access through it is a mistake, and libraries map addresses that they never use.
    const auto mapped =
        block.address_in(std::min<uint32_t>(rank.value, Architecture::largest_cluster - 1), address.value);
    if (!mapped) {
      return end_launch(op, warp, NotModelled{"clusters in a kernel with this many shared variables"},
                        LaunchResult::Ending::unsupported);
    }
    if (rank.unset) address.unset = UnsetBits::whole(rank.unset.origin);
    warp.write(op->details->operand(0), lane, {*mapped, address.unset});
  }
  return op + 1;
}

const Op* run_rank_of_address(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  Block& block = warp.block();
  for (const uint32_t lane : EachLane(warp.active)) {
    const Datum address = warp.read(op->details->operand(1), lane);
    const uint32_t index = addresses::shared_object(address.value);
    const uint32_t rank = block.shared_object(index) != nullptr ? block.owner_of(index).rank() : block.rank();
    warp.write(op->details->operand(0), lane,
               {rank, address.unset ? UnsetBits::whole(address.unset.origin) : UnsetBits{}});
  }
  return op + 1;
}

constexpr ir::Effect rank_of_address{.run = run_rank_of_address};

const Op* run_arrive(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  warp.block().cluster().arrive(warp, op->immediate != 0);
  return op + 1;
}

const Op* run_wait(const Op* op, Registers& registers) {
  Warp& warp = Warp::of(registers);
  return Cluster::pass(warp) ? op + 1 : warp.retry_later(op, Deadlock::Waiters::Reason::cluster_barrier);
}

void lower_map_address(Lowering& lowering) {
  static constexpr ir::Effect map{.run = run_map_address, .has_agents = true};
  lowering.modifiers().take_space();
  lowering.modifiers().take_type();
  const std::vector inputs{lowering.read(lowering.operand(1), Type::u64),
                           lowering.read(lowering.operand(2), Type::u32)};
  lowering.write(lowering.operand(0), lowering.effect(map, {true}, inputs).front());
}

void lower_rank_of_address(Lowering& lowering) {
  lowering.modifiers().take_space();
  lowering.modifiers().take_type();
  lowering.write(lowering.operand(0),
                 lowering.effect(rank_of_address, {false}, {lowering.read(lowering.operand(1), Type::u64)}).front());
}

constexpr std::array rules = {Rule{"mapa", lower_map_address}, Rule{"getctarank", lower_rank_of_address}};

}  // namespace

std::span<const Rule> cluster_rules() { return rules; }

void lower_cluster_barrier(Lowering& lowering) {
  static constexpr ir::Effect arrive{.run = run_arrive, .has_agents = true};
  static constexpr ir::Effect wait{.run = run_wait, .has_agents = true};
  Modifiers& modifiers = lowering.modifiers();
  modifiers.take("aligned");
  const bool is_relaxed = modifiers.take_any({"relaxed", "release", "acquire"}) == 0;
  lowering.effect(modifiers.take_one({"arrive", "wait"}) == 0 ? arrive : wait, {}, {}, is_relaxed ? 1 : 0);
}

ir::Value is_own_shared(Lowering& lowering, ir::Value address) {
  if (!lowering.module().may_have_clusters()) return lowering.constant(1);
  const ir::Value own = lowering.read({.kind = ptx::Operand::Kind::special, .name = "%cluster_ctarank"}, Type::u32);
  return lowering.emit().compute("setp.eq.u32", {lowering.effect(rank_of_address, {false}, {address}).front(), own});
}

}  // namespace warpgrind::cpu
