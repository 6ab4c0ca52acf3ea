// The kernels and variables that the program's start-up code registers. A module is parsed when it is first used.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/call.h"
#include "model/device.h"

namespace warpgrind::runtime {

struct Module {
  struct ManagedVariable {
    void** pointer = nullptr;  // Through which host code reaches it.
    std::string name;
  };

  const void* container = nullptr;
  bool is_unregistered = false;
  std::vector<ManagedVariable> managed_variables;
  std::map<int, LoadedModule*> loaded;  // By device.
  // The functions that do so themselves, or call one that does.
  std::set<std::string, std::less<>> may_signal_host;
  std::set<std::string, std::less<>> may_use_heap;
  std::set<std::string, std::less<>> may_print;
  uint64_t constant_bytes = 0;
};

// A kernel on one device.
struct Function {
  const Kernel* kernel = nullptr;
  const Module* module = nullptr;
  std::string mangled_name;
  bool may_signal_host = false;
  uint32_t dynamic_shared_limit = 0;
  int shared_carveout = -1;
};

// Registering comes before the runtime starts, and must not start it: the program may yet fork.
class Modules {
 public:
  static Modules& instance();

  Module& add(const void* container);
  void add_kernel(Module& module, const void* host_function, const char* name);
  void add_variable(Module& module, const void* host_variable, const char* name);
  bool is_variable(const void* host_variable);
  // Of the toolkit that compiled the program, where the two versions' interfaces differ.
  int cuda_major_version();
  static bool is_before_cuda_13() { return instance().cuda_major_version() < 13; }

  // These need the runtime's lock, and act on the current device.
  LoadedModule& load(Call& call, Module& module);
  Function& function(Call& call, const void* host_function);
  Allocation& variable(Call& call, const void* symbol);
  void reset(int device);

 private:
  struct Symbol {
    Module* module = nullptr;
    std::string name;
    std::map<int, Function> functions;  // By device.
  };
  using Symbols = std::unordered_map<const void*, Symbol>;

  void add_symbol(Symbols& symbols, Module& module, const void* address, const char* name);
  Symbol* find(Symbols& symbols, const void* address);

  std::mutex mutex_;  // For the containers themselves.
  std::deque<Module> modules_;
  Symbols kernels_;
  Symbols variables_;
  int cuda_major_version_ = 0;
};

}  // namespace warpgrind::runtime
