// The instructions that do more than compute. Each family's file has a table of rules, with their handlers.
#pragma once

#include <span>
#include <string_view>

#include "cpu/lower/lowering.h"

namespace warpgrind::cpu {

std::span<const Rule> control_rules();
std::span<const Rule> data_movement_rules();
std::span<const Rule> stack_rules();
std::span<const Rule> atomic_rules();
std::span<const Rule> synchronization_rules();
std::span<const Rule> mbarrier_rules();
std::span<const Rule> cluster_rules();
std::span<const Rule> tensor_map_rules();
std::span<const Rule> warpgroup_rules();
std::span<const Rule> warp_rules();
std::span<const Rule> async_copy_rules();
std::span<const Rule> matrix_rules();
std::span<const Rule> texture_rules();
std::span<const Rule> surface_rules();

const InstructionSet& instruction_set();

// Lowers a call of a function that the driver would supply, given the addresses of its results and parameters.
// False where there is no such function.
bool lower_library_call(Lowering& lowering, std::string_view name, std::span<const ir::Value> addresses);

// The same for the runtime's functions.
bool lower_runtime_call(Lowering& lowering, std::string_view name, std::span<const ir::Value> addresses);

const ir::Effect* find_clock(std::string_view name);
// Takes `.relaxed`, `.acquire`, `.release`, `.acq_rel` and the scope.
void take_ordering(Modifiers& modifiers, AccessSite& access);
// `stacksave` and `stackrestore`.
ir::Value mark_stack(Lowering& lowering);
void restore_stack(Lowering& lowering, ir::Value mark);
// Makes all lanes of the warp that have not exited meet, as a `.sync.aligned` instruction needs. It orders no memory.
void gather_whole_warp(Lowering& lowering);
// `__shfl_sync(~0, value, lane)` of a 32-bit value.
ir::Value shuffle_from(Lowering& lowering, ir::Value value, ir::Value lane);
// `__syncwarp(mask)`
void synchronize_warp(Lowering& lowering, ir::Value mask);
// Tells the block that the active lanes are past `OpNotes::barriers_behind`.
extern const ir::Effect note_barriers_behind;
// `cp.async.mbarrier.arrive`
void arrive_for_copies(Lowering& lowering);
MemoryForm mbarrier_form(AccessSite::Action action, ptx::Space space);
// Each is called once the modifiers in its comment have been taken.
// `cp.async.bulk` and `cp.reduce.async.bulk`
void lower_bulk_copy(Lowering& lowering, bool reduces);
// `st.async` and `red.async`
void lower_remote_store(Lowering& lowering);
// `barrier.cluster`
void lower_cluster_barrier(Lowering& lowering);
// `isspacep.shared`: whether an address in the cluster's window is the block's own.
ir::Value is_own_shared(Lowering& lowering, ir::Value address);
extern const ir::AccumulatorEffects accumulator_effects;

}  // namespace warpgrind::cpu
