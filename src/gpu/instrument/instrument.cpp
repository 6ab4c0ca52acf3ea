#include "gpu/instrument/instrument.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "gpu/instrument/access_checks.h"
#include "gpu/instrument/calls.h"
#include "gpu/instrument/routines.h"
#include "memory/address_space.h"

namespace warpgrind::gpu {
namespace {

using Kind = ptx::Operand::Kind;

// Without the closing parenthesis.
std::string signature_of(const ptx::Function& function) {
  const auto declared = [&](const std::vector<uint32_t>& indices) {
    std::vector<std::string> items;
    items.reserve(indices.size());
    for (const uint32_t index : indices) {
      items.push_back(declaration_of(function.variables[index], name_of_own_variable(index)));
    }
    return items;
  };
  std::vector<std::string> parameters = declared(function.parameters);
  parameters.emplace_back(".param .b64 $context");
  if (!function.is_kernel) parameters.emplace_back(".param .b64 $locals");
  const std::string results =
      function.results.empty() ? "" : fmt::format("({}) ", fmt::join(declared(function.results), ", "));
  return fmt::format("{} {}{}({}", function.is_kernel ? ".visible .entry" : ".func", results, function.name,
                     fmt::join(parameters, ", "));
}

class ModuleWriter {
 public:
  ModuleWriter(const Surroundings& surroundings, uint32_t kernel, Wishes wishes)
      : surroundings_(surroundings),
        module_(surroundings.module),
        kernel_(module_.describe_kernel(kernel)),
        functions_(module_.reachable_from({kernel})) {
    survey();
    if (calls_through_pointers_) {
      std::vector<uint32_t> roots = module_.address_taken_functions();
      roots.insert(roots.begin(), kernel);
      functions_ = module_.reachable_from(std::move(roots));
      survey();
    }
    objects_.settle(wishes.may_have_margins);
    // A kernel that polls may order its accesses in ways that samples do not show.
    result_.takes_samples = wishes.takes_samples && !result_.may_poll;
  }

  Instrumented write() && {
    // Callers come before the functions that only they call, and so can tell them their site.
    const std::string kernel_body = body_of(functions_.front());
    std::string prototypes;
    std::string definitions;
    for (const uint32_t index : std::span(functions_).subspan(1)) {
      if (!function(index).has_body) continue;
      prototypes += signature_of(function(index)) + ");\n";
      definitions += signature_of(function(index)) + ")\n" + body_of(index);
    }
    const std::string declarations = objects_.shared_declarations();
    result_.margin_bytes = objects_.margin_bytes();
    if (result_.unchecked_access == nullptr && objects_.confuses_shared()) result_.unchecked_access = first_site_;
    // A routine's search needs no margins for itself, since only a function that has searched can lead it to shared
    // memory.
    const std::string routines = common_routines(module_.may_have_clusters(), objects_);
    const std::string hints =
        result_.hints.empty() ? ""
                              : fmt::format(", .param .align 8 .b8 $hints[{}]", result_.hints.size() * sizeof(Bounds));
    result_.before_tuning =
        fmt::format(".version {}\n.target {}\n.address_size 64\n{}{}{}{}{}{}{}{})\n", module_.source().version,
                    module_.source().target, declarations, routines, result_.uses_heap ? heap_routines() : "",
                    prototypes, function_table(), definitions, signature_of(function(functions_.front())), hints);
    result_.after_tuning = "\n" + kernel_body;
    std::map<uint32_t, bool> is_finished;
    result_.may_recurse = calls_through_pointers_ || leads_to_cycle(functions_.front(), is_finished);
    return std::move(result_);
  }

 private:
  const ptx::Function& function(uint32_t index) const { return module_.source().functions[index]; }

  void note_shared(const ptx::Operand& operand) {
    for (const ptx::Operand& part : operand.parts) note_shared(part);
    const ptx::Variable* variable = operand.kind == Kind::symbol ? module_.declaration(operand.name) : nullptr;
    if (variable != nullptr && variable->space == ptx::Space::shared) objects_.add_shared(*variable);
    if (operand.kind == Kind::special && operand.name.starts_with("%reserved_smem")) objects_.note_reserved_shared();
  }

  void survey() {
    callees_.clear();
    call_counts_.clear();
    for (const uint32_t index : functions_) {
      result_.may_poll |= may_poll(function(index));
      const Provenances& provenances = provenances_.try_emplace(index, module_, function(index), kernel_).first->second;
      if (!provenances.stray_locals().empty()) objects_.note_stray_locals();
      for (const ptx::Variable& variable : function(index).variables) {
        if (variable.space == ptx::Space::shared) objects_.add_shared(variable);
      }
      for (const ptx::Instruction& instruction : function(index).instructions) {
        for (const ptx::Operand& operand : instruction.operands) note_shared(operand);
        const ptx::Spelling spelling(instruction.spelling);
        result_.uses_arrays |= spelling.is_any_of({"tex", "tld4", "suld", "sust", "sured"});
        result_.passes_rounded_addresses |= module_.source().debug && may_round_to_word(instruction);
        result_.writes_surfaces |= spelling.is_any_of({"sust", "sured"});
        if (spelling.opcode() != "call") continue;
        calls_through_pointers_ |= instruction.operands[1].kind == Kind::reg;
        ++call_counts_[instruction.operands[1].name];
        if (const auto callee = module_.function_index(instruction.operands[1].name)) callees_[index].insert(*callee);
      }
    }
  }

  bool leads_to_cycle(uint32_t index, std::map<uint32_t, bool>& is_finished) {
    if (const auto [seen, is_new] = is_finished.emplace(index, false); !is_new) return !seen->second;
    if (std::ranges::any_of(callees_[index], [&](uint32_t callee) { return leads_to_cycle(callee, is_finished); })) {
      return true;
    }
    is_finished[index] = true;
    return false;
  }

  std::string function_table() const {
    if (!calls_through_pointers_) return {};
    std::string names;
    for (const uint32_t index : module_.address_taken_functions()) names += function(index).name + ", ";
    return fmt::format(".global .u64 {}[] = {{{}0}};\n", function_table_name, names);
  }

  static void begin_body(Emitter& out, const Calls& calls) {
    const ptx::Function& source = out.function;
    out.line(".reg .b64 %context, %locals;\nld.param.b64 %context, [$context];");
    out.append(source.is_kernel ? "mov.u64 %locals, 0;\n" : "ld.param.b64 %locals, [$locals];\n");
    for (uint32_t index = 0; index < source.variables.size(); ++index) {
      const bool is_in_signature =
          std::ranges::count(source.parameters, index) != 0 || std::ranges::count(source.results, index) != 0;
      ptx::Variable variable = source.variables[index];
      if (is_in_signature || calls.is_replaced(index) || variable.space == ptx::Space::shared) continue;
      variable.size = out.locals.size_of(index);
      out.line("{};", declaration_of(variable, name_of_own_variable(index)));
    }
    out.append(out.locals.enlist(out.objects));
  }

  std::string body_of(uint32_t number) {
    const ptx::Function& source = function(number);
    Emitter out(surroundings_, objects_, source, provenances_.at(number), only_callers_[source.name]);
    Calls calls(out, result_);
    begin_body(out, calls);
    AccessChecks checks(out, result_);
    std::multimap<uint32_t, uint32_t> labels;
    for (uint32_t index = 0; index < source.labels.size(); ++index)
      labels.emplace(source.labels[index].instruction, index);
    for (uint32_t position = 0;; ++position) {
      for (auto [label, end] = labels.equal_range(position); label != end; ++label) {
        const std::vector<uint32_t>& targets = source.labels[label->second].targets;
        out.line("$L{}:", label->second);
        if (!targets.empty()) out.line(".branchtargets $L{};", fmt::join(targets, ", $L"));
      }
      if (position == source.instructions.size()) break;
      const ptx::Instruction& instruction = source.instructions[position];
      if (instruction.opcode() == "call" && call_counts_[instruction.operands[1].name] == 1) {
        only_callers_[instruction.operands[1].name] = out.site_of(instruction);
      }
      if (result_.unchecked_access == nullptr && is_unchecked_access(instruction))
        result_.unchecked_access = out.site_of(instruction);
      if (first_site_ == nullptr) first_site_ = out.site_of(instruction);
      checks.before(position);
      // The checks need registers of their own, so a warpgroup cannot hand any over.
      if (!calls.emit(position) && !checks.emit_irregular(position) && !checks.emit_end_of_loop(position) &&
          instruction.opcode() != "setmaxnreg")
        out.copy(instruction);
      checks.after(position);
    }
    out.line("ret;");
    checks.emit_slow_copies();
    return "{\n" + out.finish() + "}\n";
  }

  const Surroundings& surroundings_;
  const Declarations& module_;
  const Kernel kernel_;
  std::vector<uint32_t> functions_;  // The kernel first.
  bool calls_through_pointers_ = false;
  PrivateObjects objects_{surroundings_.probes.objects.emplace_back()};
  std::map<uint32_t, Provenances> provenances_;
  const Site* first_site_ = nullptr;
  std::map<uint32_t, std::set<uint32_t>> callees_;
  std::map<std::string_view, uint32_t> call_counts_;
  std::map<std::string_view, const Site*> only_callers_;
  Instrumented result_;
};

}  // namespace

Instrumented instrument(const Surroundings& surroundings, uint32_t kernel, Wishes wishes) {
  return ModuleWriter(surroundings, kernel, wishes).write();
}

std::vector<Bounds> bounds_for(std::span<const Hint> hints, std::span<const std::byte> arguments) {
  std::vector<Bounds> all(hints.size());
  for (size_t i = 0; i < hints.size(); ++i) {
    Address pointer = 0;
    std::memcpy(&pointer, &arguments[hints[i].offset], sizeof pointer);
    const Allocation* object = AddressSpace::instance().find(pointer);
    if (object != nullptr && !object->freed && pointer % hints[i].alignment == 0) {
      all[i] = {object->base, object->base + object->size};
    }
  }
  return all;
}

Address address_of_function(const Surroundings& surroundings, std::string_view name) {
  const std::vector<uint32_t>& taken = surroundings.module.address_taken_functions();
  const auto found = std::ranges::find(taken, surroundings.module.function_index(name).value_or(UINT32_MAX));
  return first_function + (Address{surroundings.module_number} << module_shift) +
         (static_cast<Address>(found - taken.begin()) << function_shift);
}

}  // namespace warpgrind::gpu
