#include "core/modules.h"

#include <fmt/core.h>

#include <algorithm>

#include "checks/api/operand.h"
#include "core/context.h"
#include "host/python.h"
#include "memory/address_space.h"
#include "model/device_runtime.h"
#include "ptx/container.h"
#include "ptx/link.h"
#include "ptx/parser.h"
#include "ptx/spelling.h"

namespace warpgrind::core {
namespace {

constexpr const char* help_for_foreign_code = "compile every CUDA file, those of libraries too, with `warpgrind nvcc`";

[[noreturn]] void refuse_module(Call& call, std::string_view why, std::string help = {}) {
  Finding finding = checks::finding_at(Kind::unsupported, call.about());
  finding.message = fmt::format("warpgrind cannot load the program's device code: {}", why);
  finding.help = std::move(help);
  call.fail_with(std::move(finding), Error::no_device_code);
}

std::string joined_ptx(Call& call, const ptx::EmbeddedPtx& embedded) {
  using Status = ptx::EmbeddedPtx::Status;
  if (embedded.status == Status::malformed) {
    refuse_module(call, "it is packed in a way that is unknown",
                  "build it with `--no-compress`, or with `warpgrind nvcc`");
  }
  if (embedded.status != Status::found) {
    refuse_module(call, "it holds machine code, and no PTX",
                  fmt::format("build it with `-arch={}`, which includes PTX, or with `warpgrind nvcc`",
                              call.context.architecture().real_name()));
  }
  std::string all;
  for (const std::string& text : embedded.texts) all += text + '\n';
  return all;
}

ptx::Module parse_image(Call& call, const Image& image) {
  const std::string all =
      image.container != nullptr ? joined_ptx(call, ptx::find_embedded_ptx(image.container)) : image.ptx;
  try {
    std::vector<ptx::Module> units;
    for (const std::string_view text : ptx::units_of(all)) units.push_back(ptx::parse(text));
    return with_device_runtime(ptx::link(std::move(units)));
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
bool may_signal_host(const ptx::Spelling& spelling) {
  return ((spelling.opcode() == "st" && spelling.has("volatile")) || spelling.scope() == ptx::Scope::system) &&
         !spelling.is_in(ptx::Space::shared) && !spelling.is_in(ptx::Space::local);
}

}  // namespace

void Module::survey(const ptx::Module& source) {
  std::vector<std::string_view> signallers;
  Callers callers;
  for (const ptx::Function& function : source.functions) {
    for (const ptx::Instruction& instruction : function.instructions) {
      if (instruction.opcode() == "call" && instruction.operands.size() == 3) {
        callers.emplace(instruction.operands[1].name, function.name);
      } else if (may_signal_host(ptx::Spelling(instruction.spelling))) {
        signallers.push_back(function.name);
      }
    }
  }
  may_signal_host_ = with_callers(std::move(signallers), callers);
  may_use_heap_ = with_callers({"malloc", "free"}, callers);
  may_print_ = with_callers({"vprintf"}, callers);
}

Module::Module(Call& call, const Image& image) {
  if (host::python::is_frameworks_own(image.container)) {
    loaded_ = call.context.machine->load_machine_code(ptx::container_in(image.container));
    if (loaded_) return;
  }
  const int device = this_thread().device;
  const auto has_it = [&](const DeviceState& other) { return other.modules.contains(&image); };
  if (!image.managed_variables.empty() && std::ranges::any_of(call.context.devices, has_it))
    refuse_module(call, "its `__managed__` variables are used on more than one device");
  ptx::Module parsed = parse_image(call, image);
  survey(parsed);
  if (profile::Collector* collector = profile::process_collector()) collector->on_module(parsed);
  std::vector<std::string> variables;
  for (const ptx::Variable& variable : parsed.variables) {
    if (variable.space == ptx::Space::constant) constant_bytes_ += variable.size;
    if (device != 0) variables.push_back(variable.name);
  }
  loaded_ = call.context.machine->load(std::move(parsed));
  for (const std::string& name : variables) {
    if (Allocation* variable = loaded_->variable(name)) variable->device = device;
  }
  for (const auto& [pointer, name] : image.managed_variables) {
    if (const Allocation* variable = loaded_->variable(name)) *pointer = pointer_to(variable->base);
  }
}

void show_all_code(Registry& registry, profile::Collector& collector) {
  for (const void* container : registry.containers()) {
    for (const std::string& text : ptx::find_embedded_ptx(container).texts) {
      try {
        collector.on_module(ptx::parse(text));
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it is reported where the code is needed
      }
    }
  }
}

Function& Module::function(Call& call, const std::string& name) {
  if (const auto known = functions_.find(name); known != functions_.end()) return known->second;
  const std::shared_ptr<const Kernel> kernel = loaded_->kernel(name);
  if (!kernel) refuse_module(call, fmt::format("its PTX lacks kernel `{}`", name), help_for_foreign_code);
  const uint32_t shared_bytes = call.context.architecture().shared_per_block;
  return functions_[name] = {.kernel = kernel,
                             .may_signal_host = may_signal_host_.contains(name),
                             .may_use_heap = may_use_heap_.contains(name),
                             .may_print = may_print_.contains(name),
                             .constant_bytes = constant_bytes_,
                             .dynamic_shared_limit = shared_bytes - std::min(shared_bytes, kernel->static_shared_bytes),
                             .required_cluster = kernel->required_cluster};
}

Allocation& Module::variable(Call& call, const std::string& name) {
  Allocation* variable = loaded_->variable(name);
  if (variable == nullptr) refuse_module(call, fmt::format("its PTX lacks variable `{}`", name), help_for_foreign_code);
  return *variable;
}

void Module::reset() {
  loaded_->reset_variables();
  functions_.clear();
}

std::string ptx_of_image(Call& call, const void* image) {
  call.require(image != nullptr, "is given a null pointer");
  return joined_ptx(call, ptx::read_image(image));
}

Module& module_of(Call& call, const Image& image) {
  return call.context.current_device().modules.try_emplace(&image, call, image).first->second;
}

Function& function_at(Call& call, const void* host_function) {
  const Registry::Symbol* symbol = call.context.registry.find(address_of(host_function), Registry::Sort::kernel);
  if (symbol == nullptr && call.context.handles.has_given(address_of(host_function))) {
    const auto kernel = call.context.handles.get<LibraryKernel>(call, host_function);
    return kernel->library->on_current_device(call).function(call, kernel->name);
  }
  if (symbol == nullptr) {
    call.fail(host_function == nullptr ? Error::invalid_device_function : Error::invalid_handle,
              "is given something that is no kernel", "pass the name of a `__global__` function");
  }
  return module_of(call, *symbol->image).function(call, symbol->name);
}

Allocation& variable_at(Call& call, const void* symbol) {
  if (const Registry::Symbol* known = call.context.registry.find(address_of(symbol), Registry::Sort::variable))
    return module_of(call, *known->image).variable(call, known->name);
  // Host code knows a `__managed__` variable by its real address.
  Allocation* allocation = AddressSpace::instance().in_slot(address_of(symbol));
  const bool is_declared = allocation != nullptr && call.context.ledger.entry_of(allocation) == nullptr;
  if (is_declared && allocation->kind == MemoryKind::managed && !allocation->freed) return *allocation;
  call.fail(Error::invalid_symbol, "is given something that is no `__device__` or `__constant__` variable",
            allocation != nullptr ? "this is a device pointer: use `cudaMemcpy` for it"
                                  : "pass the variable itself, with no `&`, index or quotes");
}

}  // namespace warpgrind::core
