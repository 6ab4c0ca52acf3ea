// The passes between lowered PTX and code that is worth executing.
//
// A pass keeps every access to memory that another thread or a bad index could reach, the definedness of every value,
// and the call chain of every instruction. Some passes also mark accesses, for example as the seed of a swap. A mark
// changes no verdict by itself: `checks/exemptions.cpp` decides what follows from it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "cpu/ir/flow.h"
#include "cpu/ir/ir.h"

namespace warpgrind::cpu::ir {

struct Variable {
  bool wide = false;
  uint32_t unset = 0;  // Index in `Function::unset`.
};

// Replaces each `get_variable` and `set_variable` with values and phis.
void build_ssa(Function& function, const std::vector<Variable>& variables);

// Folds constants, merges equal computations, straightens jumps and drops what is unused. Leaves the blocks ordered.
void simplify(Function& function);
void remove_dead_code(Function& function);
// Drops the checks of an index that is a constant within range, or that its line has just checked.
void drop_needless_index_checks(Function& function);
// Part of `simplify`; true where it changed anything.
bool simplify_jumps(Function& function);

// The result of a computation whose inputs `bits_of` all knows.
std::optional<uint64_t> evaluate(const Instruction& instruction,
                                 const std::function<std::optional<uint64_t>(Value)>& bits_of);

// Writes out the innermost loops that take a few turns, the same in every thread. True where there were any.
// To be followed by `simplify` if so.
bool unroll_loops(Function& function);

// Turns into values the locals whose address goes nowhere and whose every access is provably in bounds and aligned.
// True where there were any.
bool promote_locals(Function& function);

// Inlines the calls for which `body_of` gives a function.
void inline_calls(Function& function, const std::function<const Function*(uint32_t)>& body_of);

// Notes on each call of `printf` what was stored in its argument buffer. To be run before inlining.
void note_printf_arguments(Function& function, bool is_debug_code);
// Marks each compare-and-swap that expects what was read at its address, and the plain reads there that come before it.
void mark_seeds_of_swaps(Function& function);
// There are no atomics of one byte and few of two, so code rounds the address down and works on the whole word. Such an
// access gets its own address back, and a `MemoryForm::enclosing_word`.
void narrow_widened_atomics(Function& function);
// Adds where the accesses of `function` that may be to global memory take their pointers from.
void trace_pointers(Function& function, std::map<Uses, PointerSources>& sources);

// Where one access takes its pointer from. It counts as anywhere unless a short search tells.
PointerSources sources_of(const Instruction& access, const Function& function,
                          const std::vector<Instruction*>& definitions, size_t max_steps);
// For a laid-out kernel whose addresses are not fused yet.
AddressTerms describe_addresses(Function& function, const std::vector<Loop>& loops);

// Sets `AccessSite::parameter`. Only for a kernel.
void note_parameters(Function& function);
// Sets `MemoryForm::stores_private_pointer`. To be run before locals are placed.
void mark_stores_of_private_pointers(Function& function);

// Tells what each atomic and volatile access is for, and takes the mark from seeds that have other uses too.
void mark_intent(Function& function, const std::vector<Loop>& loops);

// Gives the barriers of a laid-out kernel what they need to tell threads that pass them by, or that come in different
// turns of a loop. Only for unoptimised PTX, which has the branches of the source. To be followed by `lay_out`.
// `note_passing` tells the block that the active lanes are past `OpNotes::barriers_behind`.
void watch_barriers(Function& function, const std::vector<Loop>& loops, const Effect& note_passing);

// The effects with which `watch_accumulators` works. A ticket is a number that tells a group of products, or 0.
struct AccumulatorEffects {
  const Effect& check;   // Takes a ticket.
  const Effect& store;   // Takes a ticket and an address. Its immediate tells whether the loads from there are watched.
  const Effect& reload;  // Takes an address, and gives the ticket that was last stored there.
};
// Follows each result of a `wgmma` to its uses, and has them check that it has been waited for. To be run before
// locals are placed.
void watch_accumulators(Function& function, const AccumulatorEffects& effects);

// Fuses floating-point products into sums as an optimised build does, where the PTX leaves the rounding open.
void contract_floats(Function& function);

// Moves index arithmetic into the accesses that use it.
void fuse_addresses(Function& function);
void fuse_multiply_add(Function& function);
void hoist_out_of_loops(Function& function, const std::vector<Loop>& loops);

// By value: how seldom it changes.
std::vector<Tier> find_tiers(Function& function);

// Computations that need not run in every thread, taken out of their blocks.
struct Hoisted {
  std::vector<Tier> tiers;  // By value.
  std::vector<Instruction> code;
};
Hoisted hoist_invariants(Function& function, bool enabled);

// By value: whether it can decide what a loop does next. `always_in_loop` is for a function that a loop may call.
std::vector<bool> find_decisive_values(Function& function, const std::vector<Loop>& loops, bool always_in_loop);
// Whether the loop seems to wait for another thread or the clock.
bool polls(const Function& function, Loop loop, const std::vector<bool>& decisive);

}  // namespace warpgrind::cpu::ir
