// A kernel and all that it calls, ready to execute.
#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "cpu/base/op.h"
#include "cpu/isa/semantics.h"
#include "cpu/program/address_terms.h"
#include "cpu/program/reach.h"
#include "model/events.h"
#include "model/faults.h"
#include "model/printf_format.h"
#include "profile/collector.h"

namespace warpgrind::cpu {

inline constexpr Slot register_bytes = 4 * warp_size;  // A 64-bit register takes two of these.

// How a memory instruction finds its address, `base + index * scale + Op::immediate`, and what it moves.
// Its inputs are the base, the 32-bit index and then any data.
struct MemoryForm {
  AccessSite access;
  ptx::Space space = ptx::Space::generic;
  uint32_t scale = 1;
  bool signed_index = false;
  bool signed_value = false;
  bool uniform_base = false;  // The base is the same in all lanes.
  // Not 0 where an atomic access moves the aligned word of this size around its address, but counts as one to that
  // byte.
  uint8_t enclosing_word = 0;
  bool stores_private_pointer = false;  // See `PrivatePointers`.

  uint32_t value_count() const { return access.width / access.value_width; }
};

struct RegisterRef {
  Slot slot = 0;
  bool wide = false;
};

// What an op that does nothing tells a `StepObserver`.
enum class Mark : uint8_t {
  none,
  line,       // Its line begins.
  test,       // Its input is the outcome of a condition in the source.
  set,        // `OpNotes::object` gets its input, at the offset in `Op::immediate`.
  math_call,  // Its inputs are the result and the floating-point arguments of the function in `OpNotes::text`.
};

// What only some ops have.
struct OpNotes {
  std::string text;
  std::vector<PrintfArgument> printf_arguments;
  bool printf_arguments_known = false;
  std::vector<uint32_t> barriers_behind;  // By `BarrierForm::id`: those that no thread here can still reach.
  Mark mark = Mark::none;
  std::shared_ptr<const MemoryObject> object;
  ElementType type;
  BadInnerIndex inner_index;  // All but the index.
  std::vector<MemoryForm> agent_accesses;
  std::shared_ptr<const profile::Tally> tally;
};

// All about an op that its hot path does not need.
struct OpDetails {
  MemoryForm memory;
  const char* name = "";  // For printing.
  const Site* site = nullptr;
  const Semantics* semantics = nullptr;  // Set where the op only computes.
  uint8_t result_count = 0;
  uint8_t input_count = 0;
  bool accesses_memory = false;
  bool serves_barriers = false;  // It is one, or tells them where threads are.
  bool is_collective = false;
  bool only_checks = false;                // It may report a fault, by its inputs and the warp's live lanes alone.
  bool is_plain_access = false;            // A load or a store, as opposed to an atomic or an asynchronous copy.
  bool compares_with_itself = false;       // As in `ir::Instruction`.
  std::vector<MemoryForm> agent_accesses;  // Of an op that starts an agent, whose handler finds the addresses.
  std::vector<Slot> slots;
  std::vector<bool> wide;
  // At a backward jump or a call: the live registers that can decide whether the enclosing loops go on.
  std::vector<RegisterRef> decisive;
  // At a branch that only chooses values (`cpu/ir/choices.h`): how many ops ahead its paths meet, and what it chose.
  int32_t choice_length = 0;
  std::vector<RegisterRef> outcomes;
  std::shared_ptr<const OpNotes> notes;
  uint32_t tally = 0;  // Its index in `Program::tallies`, if its notes have one.

  Slot input(size_t index) const { return slots[result_count + index]; }
  RegisterRef operand(size_t index) const { return {slots[index], wide[index]}; }
};

// How often a value changes: once per launch, with the warp's place in its block, with the block, or at any time.
enum class Tier : uint8_t { launch, warp, block, varying };

// A register that is filled before any op runs.
struct Seed {
  enum class Source : uint8_t { constant, special, parameter };

  RegisterRef target;
  Source source = Source::constant;
  uint32_t index = 0;  // Of the special register, or the parameter's offset.
  uint64_t bits = 0;   // The constant, or the parameter's form.

  static constexpr uint64_t parameter_form(uint32_t size, bool is_signed) {
    return 2 * size + (is_signed && size < 4 ? 1 : 0);
  }
  uint64_t parameter_value(const Launch& launch) const {
    const uint32_t size = bits / 2;
    uint64_t value = 0;
    std::memcpy(&value, launch.arguments.data() + index, size);
    const uint32_t spare = 64 - (8 * size);
    return bits % 2 != 0 ? static_cast<uint64_t>(static_cast<int64_t>(value << spare) >> spare) : value;
  }
};

// Sets up the registers of one tier: the seeds, then what was hoisted because it depends on them alone.
struct Prologue {
  std::vector<Seed> seeds;
  std::vector<Op> ops;
};

struct LocalVariable {
  std::shared_ptr<const MemoryObject> object;
  uint32_t first_word = 0;
};

// The kernel, or a function that could not be inlined.
struct Routine {
  std::vector<Op> ops;
  Prologue warp_prologue;
  std::vector<Slot> arguments;  // The addresses of the results and parameters, then that of the first local variable.
  Slot frame_bytes = 0;
  Slot reused_bytes = 0;  // The registers beyond these keep one value for good.
  std::vector<LocalVariable> locals;
  uint32_t local_words = 0;
  uint32_t stack_bytes = 0;  // The least that an activation takes of a GPU's stack.
  uint32_t live_words = 0;   // Of registers and locals; on a GPU, a recursive call may have to save them all.
};

struct Program {
  std::deque<Routine> routines;  // The kernel comes first.
  std::unordered_map<Address, uint32_t> routine_at;
  Prologue launch_prologue;
  Prologue block_prologue;
  Slot pool_bytes = 0;
  std::vector<MemoryObject> shared_objects;
  std::vector<const AccessSite*> accesses;
  std::vector<profile::PlacedTally> tallies;
  KernelFacts facts;
  std::map<Uses, PointerSources> pointer_sources;  // Of the accesses that may be to global memory.
  AddressTerms address_terms;
  bool polls = false;      // Some loop waits on memory.
  bool sets_bits = false;  // With `atomicOr`.
  bool clears_bits = false;
  std::deque<OpDetails> details;

  // For a kernel that launches others: all that may run as its descendants, by their addresses. The accesses of these
  // programs are numbered in one row, and `facts` speaks of them all.
  struct Relative {
    const Kernel* kernel = nullptr;
    const Program* program = nullptr;
  };
  std::shared_ptr<const std::map<Address, Relative>> relatives;
  std::vector<std::unique_ptr<Program>> descendants;
};

}  // namespace warpgrind::cpu
