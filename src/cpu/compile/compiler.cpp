// Functions are cleaned up from the leaves of the call graph upwards, so that what gets inlined is already small.
#include "cpu/compile/compiler.h"

#include <map>
#include <unordered_map>

#include "cpu/base/addresses.h"
#include "cpu/base/float_mode.h"
#include "cpu/compile/emit.h"
#include "cpu/compile/inspect.h"
#include "cpu/ir/passes.h"
#include "cpu/lower/lowering.h"
#include "cpu/ops/rules.h"

namespace warpgrind::cpu {
namespace {

// Beyond these, a call stays a call.
constexpr size_t max_inlined_callee = 30'000;
constexpr size_t max_inlining_caller = 150'000;

class Compiler {
 public:
  Compiler(const LinkedModule& module, const Kernel& kernel, const Options& options, Program& program)
      : context_{instruction_set(), module, kernel, program, options.questions, options.collector},
        options_(options),
        emitter_(program, options, module.source().debug) {}

  void run() {
    routine_for(*context_.module.kernel_index(context_.kernel.symbol));
    for (uint32_t routine = 0; routine < routine_functions_.size(); ++routine) {
      const uint32_t index = routine_functions_[routine];
      ir::Function function = prepare(index).function;
      link_calls(function);
      emitter_.emit(function, routine, name_of(index));
    }
    emitter_.finish();
  }

 private:
  struct Prepared {
    ir::Function function;
    size_t size = 0;
    bool in_progress = true;
    bool recursive = false;
  };

  std::string_view name_of(uint32_t function) const { return context_.module.source().functions[function].source_name; }

  uint32_t routine_for(uint32_t function) {
    const auto [entry, added] = routine_of_function_.try_emplace(function, routine_functions_.size());
    if (!added) return entry->second;
    routine_functions_.push_back(function);
    context_.program.routines.emplace_back();
    // Under a GPU's numbering, only functions whose address is taken have one of their own.
    if (const ptx::Function& source = context_.module.source().functions[function]; !source.is_kernel)
      context_.program.routine_at.emplace(*context_.module.address_of(source.name), entry->second);
    return entry->second;
  }

  void link_calls(ir::Function& function) {
    function.for_each_instruction([&](ir::Instruction& call) {
      if (call.opcode == ir::Opcode::call) call.immediate = routine_for(call.immediate);
      if (call.opcode != ir::Opcode::call_indirect) return;
      for (const uint32_t index : context_.module.address_taken_functions()) {
        const ptx::Function& candidate = context_.module.source().functions[index];
        if (candidate.results.size() + candidate.parameters.size() + 1 == call.inputs.size()) routine_for(index);
      }
    });
  }

  const Prepared& prepare(uint32_t index) {
    const auto [entry, added] = prepared_.try_emplace(index);
    Prepared& prepared = entry->second;
    if (!added) {
      prepared.recursive |= prepared.in_progress;
      return prepared;
    }
    ir::Function& function = prepared.function = lower(context_, index);
    const Inspector inspect{options_, name_of(index)};
    inspect.after("lowering", function);
    if (options_.optimize) simplify(function, inspect);
    ir::note_printf_arguments(function, context_.module.source().debug);
    if (options_.optimize) optimize(function, inspect);
    ir::mark_seeds_of_swaps(function);
    ir::narrow_widened_atomics(function);
    inspect.after("narrow_widened_atomics", function);
    prepared.size = function.instruction_count();
    prepared.in_progress = false;
    return prepared;
  }

  static void simplify(ir::Function& function, const Inspector& inspect) {
    ir::simplify(function);
    inspect.after("simplify", function);
  }

  void optimize(ir::Function& function, const Inspector& inspect) {
    size_t size = function.instruction_count();
    const size_t size_before = size;
    const auto body_of = [&](uint32_t index) -> const ir::Function* {
      const Prepared& callee = prepare(index);
      if (callee.recursive || callee.size > max_inlined_callee || size > max_inlining_caller) return nullptr;
      size += callee.size;
      return &callee.function;
    };
    ir::inline_calls(function, body_of);
    inspect.after("inline_calls", function);
    if (size != size_before) simplify(function, inspect);
    // A local whose address was kept in a promoted one can be promoted in turn, as can an array whose loops
    // have been written out.
    while (ir::promote_locals(function) || ir::unroll_loops(function)) {
      inspect.after("promote_locals or unroll_loops", function);
      simplify(function, inspect);
    }
  }

  CompileContext context_;
  const Options& options_;
  ProgramEmitter emitter_;
  std::map<uint32_t, Prepared> prepared_;
  std::vector<uint32_t> routine_functions_;
  std::unordered_map<uint32_t, uint32_t> routine_of_function_;
};

}  // namespace

std::unique_ptr<Program> compile(const LinkedModule& module, const Kernel& kernel, const Options& options,
                                 std::span<const Kernel* const> family) {
  const DefaultFloatMode float_mode;
  auto program = std::make_unique<Program>();
  Compiler(module, kernel, options, *program).run();
  if (family.empty()) return program;

  const auto relatives = std::make_shared<std::map<Address, Program::Relative>>();
  Program& root = *program;
  for (const Kernel* member : family) {
    Program& code = member == &kernel ? root : *root.descendants.emplace_back(std::make_unique<Program>());
    if (&code != &root) {
      code.accesses = std::move(root.accesses);
      Compiler(module, *member, options, code).run();
      root.accesses = std::exchange(code.accesses, {});
    }
    root.facts.has_agents |= code.facts.has_agents;
    (*relatives)[*module.address_of(member->symbol)] = {member, &code};
  }
  root.facts.accesses = root.accesses;
  // A launch orders memory as a release does.
  root.facts.orders_memory = true;
  root.relatives = relatives;
  for (const auto& descendant : root.descendants) {
    descendant->facts = root.facts;
    descendant->relatives = relatives;
  }
  return program;
}

}  // namespace warpgrind::cpu
