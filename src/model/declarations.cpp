#include "model/declarations.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace warpgrind {
namespace {

uint32_t aligned(uint32_t offset, uint32_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

// Calls `visit(name, is_callee)` for each mention of a variable or function of the module.
template <class Visit>
void for_each_symbol(const ptx::Function& function, Visit visit) {
  for (const ptx::Instruction& instruction : function.instructions) {
    for (const ptx::Operand& operand : instruction.operands) {
      const bool nested = operand.kind == ptx::Operand::Kind::address && !operand.parts.empty();
      const ptx::Operand& named = nested ? operand.parts[0] : operand;
      if (named.kind == ptx::Operand::Kind::symbol) visit(named.name, instruction.opcode() == "call");
    }
  }
}

MemoryKind kind_of(const ptx::Variable& variable) {
  if (variable.managed) return MemoryKind::managed;
  return variable.space == ptx::Space::constant ? MemoryKind::constant : MemoryKind::variable;
}

}  // namespace

MemoryObject describe_variable(const ptx::Variable& variable, MemoryKind kind) {
  MemoryObject object{.kind = kind, .size = variable.size, .declared_alignment = variable.alignment};
  if (variable.source) object.source = *variable.source;
  if (object.source.name.empty()) object.source.name = variable.name;
  return object;
}

std::optional<MemoryObject> describe_module_variable(const ptx::Variable& variable) {
  if (variable.space == ptx::Space::shared || variable.linkage == ptx::Linkage::external) return std::nullopt;
  return describe_variable(variable, kind_of(variable));
}

void write_initial_value(const ptx::Variable& variable, std::span<std::byte> bytes,
                         const std::function<Address(std::string_view)>& address_of) {
  const size_t given = std::min(variable.initial_bytes.size(), bytes.size());
  std::copy_n(reinterpret_cast<const std::byte*>(variable.initial_bytes.data()), given, bytes.data());
  std::ranges::fill(bytes.subspan(given), std::byte{0});
  for (const ptx::Relocation& relocation : variable.relocations) {
    if (relocation.offset + relocation.size > bytes.size()) continue;
    const Address address = (address_of(relocation.symbol) + relocation.addend) >> (8 * relocation.first_byte);
    std::memcpy(&bytes[relocation.offset], &address, relocation.size);
  }
}

Declarations::Declarations(ptx::Module source) : source_(std::move(source)) {
  for (uint32_t i = 0; i < source_.functions.size(); ++i) functions_.emplace(source_.functions[i].name, i);
  for (const ptx::Variable& variable : source_.variables) declarations_.emplace(variable.name, &variable);
}

std::optional<uint32_t> Declarations::function_index(std::string_view name) const {
  const auto entry = functions_.find(name);
  return entry == functions_.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<uint32_t> Declarations::kernel_index(std::string_view name) const {
  const auto index = function_index(name);
  return index && source_.functions[*index].is_kernel && source_.functions[*index].has_body ? index : std::nullopt;
}

bool Declarations::is_external(const ptx::Operand& callee) const {
  const std::optional<uint32_t> index = function_index(callee.name);
  return callee.kind != ptx::Operand::Kind::reg && !(index && source_.functions[*index].has_body);
}

const ptx::Variable* Declarations::declaration(std::string_view name) const {
  const auto entry = declarations_.find(name);
  return entry == declarations_.end() ? nullptr : entry->second;
}

const std::vector<uint32_t>& Declarations::address_taken_functions() const {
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

std::vector<uint32_t> Declarations::reachable_from(std::vector<uint32_t> functions) const {
  std::set<uint32_t> reached(functions.begin(), functions.end());
  for (size_t i = 0; i < functions.size(); ++i) {
    for_each_symbol(source_.functions[functions[i]], [&](std::string_view name, bool is_callee) {
      const auto callee = is_callee ? function_index(name) : std::nullopt;
      if (callee && reached.insert(*callee).second) functions.push_back(*callee);
    });
  }
  return functions;
}

bool Declarations::may_call(uint32_t function, std::string_view callee) const {
  const std::optional<uint32_t> index = function_index(callee);
  return index && std::ranges::count(reachable_from({function}), *index) != 0;
}

std::vector<uint32_t> Declarations::kernels_launched_by(uint32_t kernel) const {
  std::vector<uint32_t> kernels = {kernel};
  if (!function_index(device_launch_name)) return {};
  bool launches = false;
  const auto note = [&](std::string_view name, bool /*is_callee*/) {
    launches |= name == device_launch_name;
    const auto index = kernel_index(name);
    if (index && std::ranges::count(kernels, *index) == 0) kernels.push_back(*index);
  };
  for (size_t next = 0; next < kernels.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    for (const uint32_t index : reachable_from({kernels[next]})) for_each_symbol(source_.functions[index], note);
    // A table of kernels may be read anywhere.
    for (const ptx::Variable& variable : launches ? std::span(source_.variables) : std::span<const ptx::Variable>()) {
      for (const ptx::Relocation& relocation : variable.relocations) note(relocation.symbol, false);
    }
  }
  return launches ? kernels : std::vector<uint32_t>();
}

uint32_t Declarations::static_shared_bytes(uint32_t kernel) const {
  uint32_t bytes = 0;
  std::set<const ptx::Variable*> counted;
  const auto count = [&](const ptx::Variable* variable) {
    if (variable == nullptr || variable->space != ptx::Space::shared || variable->size == 0) return;
    if (counted.insert(variable).second) bytes = aligned(bytes, variable->alignment) + variable->size;
  };
  for (const uint32_t index : reachable_from({kernel})) {
    for (const ptx::Variable& variable : source_.functions[index].variables) count(&variable);
    for_each_symbol(source_.functions[index],
                    [&](std::string_view name, bool /*is_callee*/) { count(declaration(name)); });
  }
  return bytes;
}

Kernel Declarations::describe_kernel(uint32_t index) const {
  const ptx::Function& function = source_.functions[index];
  Kernel kernel;
  kernel.name = function.source_name;
  kernel.symbol = function.name;
  kernel.has_launch_bounds = function.max_threads || function.required_threads;
  for (const uint32_t parameter : function.parameters) {
    const ptx::Variable& variable = function.variables[parameter];
    const uint32_t offset = aligned(kernel.parameter_bytes, variable.alignment);
    const ptx::SourceVariable source = variable.source.value_or(ptx::SourceVariable());
    kernel.parameters.push_back(
        {offset, static_cast<uint32_t>(variable.size), source.name, source.type, source.pointee});
    kernel.parameter_bytes = offset + variable.size;
  }
  kernel.static_shared_bytes = static_shared_bytes(index);
  for (const ptx::Variable& variable : function.variables) {
    if (variable.space == ptx::Space::local) kernel.local_bytes += variable.size;
  }
  if (const auto& bound = function.max_threads) {
    kernel.max_threads = std::min<uint64_t>(kernel.max_threads, Dim3{(*bound)[0], (*bound)[1], (*bound)[2]}.count());
  }
  if (const auto& exact = function.required_threads) kernel.required_block = {(*exact)[0], (*exact)[1], (*exact)[2]};
  if (const auto& size = function.required_cluster) kernel.required_cluster = {(*size)[0], (*size)[1], (*size)[2]};
  kernel.max_cluster = function.max_cluster;
  kernel.needs_cluster = function.needs_cluster;
  return kernel;
}

}  // namespace warpgrind
