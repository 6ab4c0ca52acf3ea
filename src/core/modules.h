// Device code that has been loaded on one device.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/call.h"
#include "core/registry.h"
#include "model/device.h"

namespace warpgrind::core {

// A kernel on one device, with what the program has set for it.
struct Function {
  std::shared_ptr<const Kernel> kernel;
  // It does so itself, or calls a function that does.
  bool may_signal_host = false;
  bool may_use_heap = false;
  bool may_print = false;
  uint64_t constant_bytes = 0;  // Of its module.
  uint32_t dynamic_shared_limit = 0;
  int shared_carveout = -1;
};

// Each function here fails the call where the device code cannot serve.
class Module {
 public:
  // Loads it on the current device.
  Module(Call& call, const Image& image);

  Function& function(Call& call, const std::string& name);
  Allocation& variable(Call& call, const std::string& name);
  // As cudaDeviceReset does.
  void reset();

 private:
  using Names = std::set<std::string, std::less<>>;

  void survey(const ptx::Module& source);

  std::shared_ptr<LoadedModule> loaded_;
  std::map<std::string, Function> functions_;
  Names may_signal_host_;
  Names may_use_heap_;
  Names may_print_;
  uint64_t constant_bytes_ = 0;
};

// These three load an image of the registry on the current device when it is first needed there.
Module& module_of(Call& call, const Image& image);
Function& function_at(Call& call, const void* host_function);
Allocation& variable_at(Call& call, const void* symbol);

}  // namespace warpgrind::core
