// Device code that has been loaded on one device.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/call.h"
#include "core/handles.h"
#include "core/registry.h"
#include "model/device.h"
#include "profile/collector.h"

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
  std::optional<Dim3> required_cluster;
  bool allows_large_clusters = false;
};

// Each function here fails the call where the device code cannot serve.
class Module {
 public:
  // Loads it on the current device.
  Module(Call& call, const Image& image);

  Function& function(Call& call, const std::string& name);
  Allocation& variable(Call& call, const std::string& name);
  bool has_function(const std::string& name) const { return loaded_->kernel(name) != nullptr; }
  bool has_variable(const std::string& name) const { return loaded_->variable(name) != nullptr; }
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

// Device code that the program has loaded itself: the driver API's module or library.
struct Library : Resource {
  static constexpr std::string_view noun = "a module";
  bool survives_reset() const override { return true; }

  Module& on_current_device(Call& call) { return modules.try_emplace(this_thread().device, call, image).first->second; }

  Image image;
  std::map<int, Module> modules;
  std::map<std::string, Handle> kernels;
};

struct LibraryKernel : Resource {
  static constexpr std::string_view noun = "a kernel";
  bool survives_reset() const override { return true; }

  std::shared_ptr<Library> library;
  std::string name;
};

// The PTX of what `ptx::read_image` takes. Fails the call where there is none.
std::string ptx_of_image(Call& call, const void* image);

// These three load an image of the registry on the current device when it is first needed there.
Module& module_of(Call& call, const Image& image);
Function& function_at(Call& call, const void* host_function);
Allocation& variable_at(Call& call, const void* symbol);

// Also the program's code that was never loaded.
void show_all_code(Registry& registry, profile::Collector& collector);

}  // namespace warpgrind::core
