#include "cpu/program/special_registers.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "cpu/ir/ir.h"
#include "cpu/machine/launch_state.h"
#include "cpu/machine/warp.h"

namespace warpgrind::cpu {
namespace {

using Lane = uint32_t;
using At = const Position&;

constexpr uint32_t multiprocessors = 108;
constexpr uint32_t warps_per_multiprocessor = 64;

Dim3 thread_of(At at, Lane lane) { return at.launch.launch.block.at(at.warp * warp_size + lane); }
Dim3 block_of(At at) { return at.launch.launch.grid.at(at.block); }

constexpr auto registers = std::to_array<SpecialRegister>({
    {"%tid.x", Tier::warp, [](At at, Lane lane) { return thread_of(at, lane).x; }},
    {"%tid.y", Tier::warp, [](At at, Lane lane) { return thread_of(at, lane).y; }},
    {"%tid.z", Tier::warp, [](At at, Lane lane) { return thread_of(at, lane).z; }},
    {"%ctaid.x", Tier::block, [](At at, Lane) { return block_of(at).x; }},
    {"%ctaid.y", Tier::block, [](At at, Lane) { return block_of(at).y; }},
    {"%ctaid.z", Tier::block, [](At at, Lane) { return block_of(at).z; }},
    {"%ntid.x", Tier::launch, [](At at, Lane) { return at.launch.launch.block.x; }},
    {"%ntid.y", Tier::launch, [](At at, Lane) { return at.launch.launch.block.y; }},
    {"%ntid.z", Tier::launch, [](At at, Lane) { return at.launch.launch.block.z; }},
    {"%nctaid.x", Tier::launch, [](At at, Lane) { return at.launch.launch.grid.x; }},
    {"%nctaid.y", Tier::launch, [](At at, Lane) { return at.launch.launch.grid.y; }},
    {"%nctaid.z", Tier::launch, [](At at, Lane) { return at.launch.launch.grid.z; }},
    {"%laneid", Tier::warp, [](At, Lane lane) { return lane; }},
    {"%warpid", Tier::warp, [](At at, Lane) { return at.warp; }},
    {"%nwarpid", Tier::launch, [](At, Lane) { return warps_per_multiprocessor; }},
    {"%smid", Tier::block, [](At at, Lane) -> uint32_t { return at.block % multiprocessors; }},
    {"%nsmid", Tier::launch, [](At, Lane) { return multiprocessors; }},
    {"%lanemask_eq", Tier::warp, [](At, Lane lane) { return lane_bit(lane); }},
    {"%lanemask_lt", Tier::warp, [](At, Lane lane) { return lowest_lanes(lane); }},
    {"%lanemask_le", Tier::warp, [](At, Lane lane) { return lowest_lanes(lane + 1); }},
    {"%lanemask_ge", Tier::warp, [](At, Lane lane) { return ~lowest_lanes(lane); }},
    {"%lanemask_gt", Tier::warp, [](At, Lane lane) { return ~lowest_lanes(lane + 1); }},
    {"%dynamic_smem_size", Tier::launch, [](At at, Lane) { return at.launch.launch.dynamic_shared_bytes; }},
    {"%total_smem_size", Tier::launch,
     [](At at, Lane) { return at.launch.launch.dynamic_shared_bytes + at.launch.launch.kernel->static_shared_bytes; }},
    {"%envreg1", Tier::launch, [](At at, Lane) { return static_cast<uint32_t>(at.launch.grid_workspace() >> 32); }},
    {"%envreg2", Tier::launch, [](At at, Lane) { return static_cast<uint32_t>(at.launch.grid_workspace()); }},
});

// The presented device ticks once a nanosecond.
template <uint32_t shift>
const Op* run_clock(const Op* op, Registers& lanes) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  for (const uint32_t lane : EachLane(lanes.active)) lanes.result<uint64_t>(op->slots[0])[lane] = now.count() >> shift;
  Warp::of(lanes).define(op->slots[0], lanes.active);
  if (op->immediate != 0) Warp::of(lanes).note_clock_read();
  return op + 1;
}

}  // namespace

std::optional<uint32_t> find_special_register(std::string_view name) {
  const auto* const found = std::ranges::find(registers, name, &SpecialRegister::name);
  return found == registers.end() ? std::nullopt : std::optional<uint32_t>(found - registers.begin());
}

const SpecialRegister& special_register(uint32_t index) { return registers[index]; }

const ir::Effect* find_clock(std::string_view name) {
  static constexpr ir::Effect whole{.run = run_clock<0>, .polls = true, .reads_clock = true};
  static constexpr ir::Effect high_half{.run = run_clock<32>, .polls = true, .reads_clock = true};
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer" || name == "%globaltimer_lo") return &whole;
  return name == "%clock_hi" || name == "%globaltimer_hi" ? &high_half : nullptr;
}

}  // namespace warpgrind::cpu
