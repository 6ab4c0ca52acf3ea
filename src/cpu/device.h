#pragma once

#include <memory>

#include "cpu/base/options.h"
#include "model/device.h"
#include "model/events.h"

namespace warpgrind::cpu {

// The machine that executes PTX on the CPU. `watcher` must outlive it.
std::unique_ptr<Device> make_device(const Options& options, KernelWatcher& watcher,
                                    const Architecture& architecture = modelled_architecture());

// Has such a machine know a texture under the handle that another device has given it.
void add_twin(Device& machine, TextureHandle handle, Texture texture, HostStack created_at);

// The same code as another device's module, with the same variables, for launches that have a `Sample`.
std::shared_ptr<LoadedModule> load_twin(const ptx::Module& source, LoadedModule& original);

}  // namespace warpgrind::cpu
