#include "cpu/module.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "cpu/compile/compiler.h"
#include "cpu/machine/addresses.h"
#include "model/address_space.h"

namespace warpgrind::cpu {
namespace {

uint32_t aligned(uint32_t offset, uint32_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

// Calls `visit(name, is_callee)` for each mention of a variable or function of the module.
template <class Visit>
void for_each_symbol(const ptx::Function& function, Visit visit) {
  for (const ptx::Instruction& instruction : function.instructions) {
    for (const ptx::Operand& operand : instruction.operands) {
      const bool nested = operand.kind == ptx::Operand::Kind::address && !operand.parts.empty();
      const ptx::Operand& named = nested ? operand.parts[0] : operand;
      if (named.kind == ptx::Operand::Kind::symbol) visit(named.name, instruction.spelling.starts_with("call"));
    }
  }
}

MemoryKind kind_of(const ptx::Variable& variable) {
  if (variable.managed) return MemoryKind::managed;
  return variable.space == ptx::Space::constant ? MemoryKind::constant : MemoryKind::variable;
}

}  // namespace

MemoryObject describe_variable(const ptx::Variable& variable, MemoryKind kind) {
  MemoryObject object{.kind = kind, .size = variable.size};
  if (variable.source) object.source = *variable.source;
  if (object.source.name.empty()) object.source.name = variable.name;
  return object;
}

Module::Module(ptx::Module source, const Options& options) : source_(std::move(source)), options_(options) {
  for (uint32_t i = 0; i < source_.functions.size(); ++i) functions_.emplace(source_.functions[i].name, i);
  for (const ptx::Variable& variable : source_.variables) {
    declarations_.emplace(variable.name, &variable);
    if (variable.space == ptx::Space::shared || variable.linkage == ptx::Linkage::external) continue;
    std::shared_ptr<Allocation> memory =
        AddressSpace::instance().allocate(describe_variable(variable, kind_of(variable)));
    if (!memory) throw std::bad_alloc();
    allocations_.emplace(variable.name, std::move(memory));
  }
  reset_variables();
}

void Module::reset_variables() {
  for (const auto& [name, allocation] : allocations_) initialize(*declarations_.at(name), *allocation);
}

void Module::initialize(const ptx::Variable& variable, Allocation& allocation) const {
  const size_t given = std::min(variable.initial_bytes.size(), allocation.size);
  std::copy_n(reinterpret_cast<const std::byte*>(variable.initial_bytes.data()), given, allocation.data);
  std::fill(allocation.data + given, allocation.data + allocation.size, std::byte{0});
  for (const ptx::Relocation& relocation : variable.relocations) {
    if (relocation.offset + relocation.size > allocation.size) continue;
    const Address address =
        (address_of(relocation.symbol).value_or(0) + relocation.addend) >> (8 * relocation.first_byte);
    std::memcpy(allocation.data + relocation.offset, &address, relocation.size);
  }
  allocation.definedness.define({0, allocation.size});
  allocation.definedness.extend_prefix();
}

Allocation* Module::variable(std::string_view name) {
  const auto entry = allocations_.find(name);
  return entry == allocations_.end() ? nullptr : entry->second.get();
}

std::optional<uint32_t> Module::function_index(std::string_view name) const {
  const auto entry = functions_.find(name);
  return entry == functions_.end() ? std::nullopt : std::optional(entry->second);
}

const ptx::Variable* Module::declaration(std::string_view name) const {
  const auto entry = declarations_.find(name);
  return entry == declarations_.end() ? nullptr : entry->second;
}

std::optional<Address> Module::address_of(std::string_view name) const {
  if (const auto entry = allocations_.find(name); entry != allocations_.end()) return entry->second->base;
  if (const auto function = function_index(name)) return addresses::function(*function);
  return std::nullopt;
}

const std::vector<uint32_t>& Module::address_taken_functions() {
  if (address_taken_) return *address_taken_;
  std::set<uint32_t> taken;
  const auto note = [&](std::string_view name, bool is_callee) {
    const auto index = is_callee ? std::nullopt : function_index(name);
    if (index && source_.functions[*index].has_body && !source_.functions[*index].is_kernel) taken.insert(*index);
  };
  for (const ptx::Variable& variable : source_.variables) {
    for (const ptx::Relocation& relocation : variable.relocations) note(relocation.symbol, false);
  }
  for (const ptx::Function& function : source_.functions) for_each_symbol(function, note);
  return address_taken_.emplace(taken.begin(), taken.end());
}

uint32_t Module::static_shared_bytes(uint32_t kernel) {
  uint32_t bytes = 0;
  std::set<const ptx::Variable*> counted;
  const auto count = [&](const ptx::Variable* variable) {
    if (variable == nullptr || variable->space != ptx::Space::shared || variable->size == 0) return;
    if (counted.insert(variable).second) bytes = aligned(bytes, variable->alignment) + variable->size;
  };
  std::set<uint32_t> reached{kernel};
  for (std::vector<uint32_t> pending{kernel}; !pending.empty();) {
    const ptx::Function& function = source_.functions[pending.back()];
    pending.pop_back();
    for (const ptx::Variable& variable : function.variables) count(&variable);
    for_each_symbol(function, [&](std::string_view name, bool is_callee) {
      count(declaration(name));
      const auto callee = is_callee ? function_index(name) : std::nullopt;
      if (callee && reached.insert(*callee).second) pending.push_back(*callee);
    });
  }
  return bytes;
}

std::unique_ptr<CpuKernel> Module::describe_kernel(uint32_t index) {
  const ptx::Function& function = source_.functions[index];
  auto kernel = std::make_unique<CpuKernel>();
  kernel->module = this;
  kernel->function = index;
  kernel->name = function.source_name;
  for (const uint32_t parameter : function.parameters) {
    const ptx::Variable& variable = function.variables[parameter];
    const uint32_t offset = aligned(kernel->parameter_bytes, variable.alignment);
    kernel->parameters.push_back(
        {offset, static_cast<uint32_t>(variable.size), variable.source ? variable.source->name : ""});
    kernel->parameter_bytes = offset + variable.size;
  }
  kernel->static_shared_bytes = static_shared_bytes(index);
  for (const ptx::Variable& variable : function.variables) {
    if (variable.space == ptx::Space::local) kernel->local_bytes += variable.size;
  }
  if (const auto& bound = function.max_threads) {
    kernel->max_threads = std::min<uint64_t>(kernel->max_threads, Dim3{(*bound)[0], (*bound)[1], (*bound)[2]}.count());
  }
  if (const auto& exact = function.required_threads) kernel->required_block = {(*exact)[0], (*exact)[1], (*exact)[2]};
  return kernel;
}

const Kernel* Module::kernel(std::string_view name) {
  const auto index = function_index(name);
  if (!index || !source_.functions[*index].is_kernel || !source_.functions[*index].has_body) return nullptr;
  const std::lock_guard lock(mutex_);
  std::unique_ptr<CpuKernel>& kernel = kernels_[*index];
  if (!kernel) kernel = describe_kernel(*index);
  return kernel.get();
}

const Program& Module::program_of(const CpuKernel& kernel) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Program>& program = kernels_.at(kernel.function)->program;
  if (!program) program = compile(*this, kernel, options_);
  return *program;
}

}  // namespace warpgrind::cpu
