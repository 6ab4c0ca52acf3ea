#include "cpu/program/special_registers.h"

#include <algorithm>
#include <array>

namespace warpgrind::cpu {
namespace {

using Lane = uint32_t;
using At = const Position&;

Dim3 thread_of(At at, Lane lane) { return at.launch.block.at(at.warp * warp_size + lane); }
Dim3 block_of(At at) { return at.launch.grid.at(at.block); }

Dim3 cluster_of(At at) { return block_of(at) / at.launch.cluster; }
Dim3 place_in_cluster(At at) { return block_of(at) % at.launch.cluster; }
uint32_t shared_bytes(At at, Lane /*lane*/) {
  return at.launch.dynamic_shared_bytes + at.launch.kernel->static_shared_bytes;
}

constexpr auto registers = std::to_array<SpecialRegister>({
    {"%tid.x", Tier::warp, [](At at, Lane lane) { return thread_of(at, lane).x; }},
    {"%tid.y", Tier::warp, [](At at, Lane lane) { return thread_of(at, lane).y; }},
    {"%tid.z", Tier::warp, [](At at, Lane lane) { return thread_of(at, lane).z; }},
    {"%ctaid.x", Tier::block, [](At at, Lane) { return block_of(at).x; }},
    {"%ctaid.y", Tier::block, [](At at, Lane) { return block_of(at).y; }},
    {"%ctaid.z", Tier::block, [](At at, Lane) { return block_of(at).z; }},
    {"%ntid.x", Tier::launch, [](At at, Lane) { return at.launch.block.x; }},
    {"%ntid.y", Tier::launch, [](At at, Lane) { return at.launch.block.y; }},
    {"%ntid.z", Tier::launch, [](At at, Lane) { return at.launch.block.z; }},
    {"%nctaid.x", Tier::launch, [](At at, Lane) { return at.launch.grid.x; }},
    {"%nctaid.y", Tier::launch, [](At at, Lane) { return at.launch.grid.y; }},
    {"%nctaid.z", Tier::launch, [](At at, Lane) { return at.launch.grid.z; }},
    {"%laneid", Tier::warp, [](At, Lane lane) { return lane; }},
    {"%warpid", Tier::warp, [](At at, Lane) { return at.warp; }},
    {"%nwarpid", Tier::launch,
     [](At at, Lane) { return at.launch.architecture->threads_per_multiprocessor / warp_size; }},
    {"%smid", Tier::block, [](At at, Lane) -> uint32_t { return at.block % at.launch.architecture->multiprocessors; }},
    {"%nsmid", Tier::launch, [](At at, Lane) { return at.launch.architecture->multiprocessors; }},
    {"%lanemask_eq", Tier::warp, [](At, Lane lane) { return lane_bit(lane); }},
    {"%lanemask_lt", Tier::warp, [](At, Lane lane) { return lowest_lanes(lane); }},
    {"%lanemask_le", Tier::warp, [](At, Lane lane) { return lowest_lanes(lane + 1); }},
    {"%lanemask_ge", Tier::warp, [](At, Lane lane) { return ~lowest_lanes(lane); }},
    {"%lanemask_gt", Tier::warp, [](At, Lane lane) { return ~lowest_lanes(lane + 1); }},
    {"%dynamic_smem_size", Tier::launch, [](At at, Lane) { return at.launch.dynamic_shared_bytes; }},
    {"%total_smem_size", Tier::launch, shared_bytes},
    {"%aggr_smem_size", Tier::launch,
     [](At at, Lane) { return shared_bytes(at, 0) + at.launch.architecture->shared_reserved_per_block; }},
    {"%clusterid.x", Tier::block, [](At at, Lane) { return cluster_of(at).x; }},
    {"%clusterid.y", Tier::block, [](At at, Lane) { return cluster_of(at).y; }},
    {"%clusterid.z", Tier::block, [](At at, Lane) { return cluster_of(at).z; }},
    {"%nclusterid.x", Tier::launch, [](At at, Lane) { return at.launch.clusters().x; }},
    {"%nclusterid.y", Tier::launch, [](At at, Lane) { return at.launch.clusters().y; }},
    {"%nclusterid.z", Tier::launch, [](At at, Lane) { return at.launch.clusters().z; }},
    {"%cluster_ctaid.x", Tier::block, [](At at, Lane) { return place_in_cluster(at).x; }},
    {"%cluster_ctaid.y", Tier::block, [](At at, Lane) { return place_in_cluster(at).y; }},
    {"%cluster_ctaid.z", Tier::block, [](At at, Lane) { return place_in_cluster(at).z; }},
    {"%cluster_nctaid.x", Tier::launch, [](At at, Lane) { return at.launch.cluster.x; }},
    {"%cluster_nctaid.y", Tier::launch, [](At at, Lane) { return at.launch.cluster.y; }},
    {"%cluster_nctaid.z", Tier::launch, [](At at, Lane) { return at.launch.cluster.z; }},
    {"%cluster_ctarank", Tier::block,
     [](At at, Lane) -> uint32_t { return at.launch.cluster.index_of(place_in_cluster(at)); }},
    {"%cluster_nctarank", Tier::launch, [](At at, Lane) -> uint32_t { return at.launch.cluster.count(); }},
    {"%is_explicit_cluster", Tier::launch, [](At at, Lane) { return at.launch.has_explicit_cluster ? 1U : 0U; }},
    {"%envreg1", Tier::launch, [](At at, Lane) { return static_cast<uint32_t>(at.grid_workspace >> 32); }},
    {"%envreg2", Tier::launch, [](At at, Lane) { return static_cast<uint32_t>(at.grid_workspace); }},
});

}  // namespace

std::optional<uint32_t> find_special_register(std::string_view name) {
  const auto* const found = std::ranges::find(registers, name, &SpecialRegister::name);
  return found == registers.end() ? std::nullopt : std::optional<uint32_t>(found - registers.begin());
}

const SpecialRegister& special_register(uint32_t index) { return registers[index]; }

}  // namespace warpgrind::cpu
