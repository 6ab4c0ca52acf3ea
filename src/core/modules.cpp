#include "core/modules.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/cudart/presented_device.h"
#include "checks/api/operand.h"
#include "core/context.h"
#include "memory/address_space.h"
#include "ptx/container.h"
#include "ptx/link.h"
#include "ptx/parser.h"
#include "support/text.h"

namespace warpgrind::runtime {
namespace {

constexpr const char* help_for_foreign_code = "compile every CUDA file, those of libraries too, with `warpgrind nvcc`";

[[noreturn]] void refuse_module(Call& call, std::string_view why, std::string help = {}) {
  Finding finding = checks::finding_at(Kind::unsupported, call.about());
  finding.message = fmt::format("warpgrind cannot load the program's device code: {}", why);
  finding.help = std::move(help);
  fail_with(std::move(finding), cudaErrorNoKernelImageForDevice);
}

ptx::Module parse_container(Call& call, const void* container) {
  using Status = ptx::EmbeddedPtx::Status;
  const ptx::EmbeddedPtx embedded = ptx::find_embedded_ptx(container);
  if (embedded.status != Status::found) {
    refuse_module(call, embedded.status == Status::compressed ? "its PTX is compressed" : "it holds no readable PTX",
                  help_for_foreign_code);
  }
  try {
    std::vector<ptx::Module> units;
    units.reserve(embedded.texts.size());
    for (const std::string_view text : embedded.texts) units.push_back(ptx::parse(text));
    return units.size() == 1 ? std::move(units.front()) : ptx::link(std::move(units));
  } catch (const std::runtime_error& error) {
    refuse_module(call, error.what());
  }
}

using Callers = std::unordered_multimap<std::string_view, std::string_view>;

// These functions, and all that call them directly or through others.
std::set<std::string, std::less<>> with_callers(std::vector<std::string_view> found, const Callers& callers) {
  std::set<std::string, std::less<>> names;
  while (!found.empty()) {
    const std::string_view name = found.back();
    found.pop_back();
    if (!names.emplace(name).second) continue;
    for (auto [caller, end] = callers.equal_range(name); caller != end; ++caller) found.push_back(caller->second);
  }
  return names;
}

// A volatile store, or anything at system scope, unless the host cannot see its memory.
bool may_signal_host(std::string_view spelling) {
  return (spelling.starts_with("st.volatile") || contains(spelling, ".sys")) && !contains(spelling, ".shared") &&
         !contains(spelling, ".local");
}

void survey(const ptx::Module& source, Module& module) {
  std::vector<std::string_view> signallers;
  Callers callers;
  for (const ptx::Function& function : source.functions) {
    for (const ptx::Instruction& instruction : function.instructions) {
      if (instruction.spelling.starts_with("call") && instruction.operands.size() == 3) {
        callers.emplace(instruction.operands[1].name, function.name);
      } else if (may_signal_host(instruction.spelling)) {
        signallers.push_back(function.name);
      }
    }
  }
  module.may_signal_host = with_callers(std::move(signallers), callers);
  module.may_use_heap = with_callers({"malloc", "free"}, callers);
  module.may_print = with_callers({"vprintf"}, callers);
}

}  // namespace

Modules& Modules::instance() {
  static Modules modules;
  return modules;
}

Module& Modules::add(const void* container) {
  const std::scoped_lock lock(mutex_);
  return modules_.emplace_back(container);
}

void Modules::add_symbol(Symbols& symbols, Module& module, const void* address, const char* name) {
  const std::scoped_lock lock(mutex_);
  // Several units may instantiate one template. A library that is unloaded leaves its addresses to the next.
  Symbol& symbol = symbols[address];
  if (symbol.module == nullptr || symbol.module->is_unregistered) symbol = {&module, name};
}

void Modules::add_kernel(Module& module, const void* host_function, const char* name) {
  add_symbol(kernels_, module, host_function, name);
}

void Modules::add_variable(Module& module, const void* host_variable, const char* name) {
  add_symbol(variables_, module, host_variable, name);
}

Modules::Symbol* Modules::find(Symbols& symbols, const void* address) {
  const std::scoped_lock lock(mutex_);
  const auto found = symbols.find(address);
  return found != symbols.end() ? &found->second : nullptr;
}

bool Modules::is_variable(const void* host_variable) { return find(variables_, host_variable) != nullptr; }

int Modules::cuda_major_version() {
  const std::scoped_lock lock(mutex_);
  for (const Module& module : modules_) {
    if (cuda_major_version_ != 0) break;
    if (module.is_unregistered) continue;
    for (const std::string_view text : ptx::find_embedded_ptx(module.container).texts) {
      // CUDA 12 writes PTX 8, and CUDA 13 writes PTX 9.
      cuda_major_version_ = contains(text.substr(0, 4096), ".version 8.") ? 12 : 13;
    }
  }
  return cuda_major_version_ != 0 ? cuda_major_version_ : CUDART_VERSION / 1000;
}

LoadedModule& Modules::load(Call& call, Module& module) {
  const int device = this_thread().device;
  if (const auto found = module.loaded.find(device); found != module.loaded.end()) return *found->second;
  if (!module.loaded.empty() && !module.managed_variables.empty()) {
    refuse_module(call, "its `__managed__` variables are used on more than one device");
  }
  ptx::Module parsed = parse_container(call, module.container);
  survey(parsed, module);
  if (runtime().gpu != nullptr && !parsed.debug) runtime().log.skip_check("accesses that the optimiser removed");
  module.constant_bytes = 0;
  std::vector<std::string> variables;
  for (const ptx::Variable& variable : parsed.variables) {
    if (variable.space == ptx::Space::constant) module.constant_bytes += variable.size;
    if (device != 0) variables.push_back(variable.name);
  }
  LoadedModule& loaded = runtime().machine().load(std::move(parsed));
  module.loaded[device] = &loaded;
  for (const std::string& name : variables) {
    if (Allocation* variable = loaded.variable(name)) variable->device = device;
  }
  for (const auto& [pointer, name] : module.managed_variables) {
    if (const Allocation* variable = loaded.variable(name)) *pointer = pointer_to(variable->base);
  }
  return loaded;
}

Function& Modules::function(Call& call, const void* host_function) {
  Symbol* symbol = find(kernels_, host_function);
  if (symbol == nullptr) {
    call.fail(host_function == nullptr ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle,
              "is given something that is no kernel", "pass the name of a `__global__` function");
  }
  Function& function = symbol->functions[this_thread().device];
  if (function.kernel != nullptr) return function;
  const Kernel* kernel = load(call, *symbol->module).kernel(symbol->name);
  if (kernel == nullptr)
    refuse_module(call, fmt::format("its PTX lacks kernel `{}`", symbol->name), help_for_foreign_code);
  const uint32_t left =
      presented::shared_per_block - std::min(presented::shared_per_block, kernel->static_shared_bytes);
  return function = {kernel, symbol->module, symbol->name, symbol->module->may_signal_host.contains(symbol->name),
                     left};
}

Allocation& Modules::variable(Call& call, const void* symbol) {
  if (Symbol* known = find(variables_, symbol)) {
    Allocation* variable = load(call, *known->module).variable(known->name);
    if (variable == nullptr)
      refuse_module(call, fmt::format("its PTX lacks variable `{}`", known->name), help_for_foreign_code);
    return *variable;
  }
  // Host code knows a `__managed__` variable by its real address.
  Allocation* allocation = AddressSpace::instance().in_slot(address_of(symbol));
  const bool is_declared = allocation != nullptr && runtime().ledger.entry_of(allocation) == nullptr;
  if (is_declared && allocation->kind == MemoryKind::managed && !allocation->freed) return *allocation;
  call.fail(cudaErrorInvalidSymbol, "is given something that is no `__device__` or `__constant__` variable",
            allocation != nullptr ? "this is a device pointer: use `cudaMemcpy` for it"
                                  : "pass the variable itself, with no `&`, index or quotes");
}

void Modules::reset(int device) {
  const std::scoped_lock lock(mutex_);
  for (Module& module : modules_) {
    if (const auto found = module.loaded.find(device); found != module.loaded.end()) found->second->reset_variables();
  }
  for (auto& [address, symbol] : kernels_) symbol.functions.erase(device);
}

}  // namespace warpgrind::runtime
