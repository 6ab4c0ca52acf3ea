#include "cpu/device.h"

#include <utility>

#include "cpu/machine/execution.h"
#include "cpu/module.h"
#include "cpu/probes/probes.h"
#include "cpu/storage.h"
#include "model/family.h"

namespace warpgrind::cpu {
namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice(const Options& options, KernelWatcher& watcher, const Architecture& architecture)
      : traits_{"warpgrind CPU device", architecture}, options_(options), watcher_(watcher), pool_(options.jobs) {
    options_.observe_steps = make_probes;
  }

  const Traits& traits() const override { return traits_; }
  Storage& storage() override { return *storage_; }

  std::shared_ptr<LoadedModule> load(ptx::Module source) override {
    return std::make_shared<Module>(std::move(source), options_);
  }

  std::unique_ptr<Execution> start(Launch launch) override {
    const auto& kernel = static_cast<const CpuKernel&>(*launch.kernel);
    launch.arguments.resize(kernel.parameter_bytes);
    const Program& program = kernel.module->program_of(kernel);
    if (!program.relatives)
      return std::make_unique<CpuExecution>(std::move(launch), program, options_, &watcher_, textures_, pool_);
    return run_family(
        std::move(launch), program.facts, watcher_, [this, &program](const Launch& member, LaunchWatcher& watcher) {
          const Address address = addresses::function(static_cast<const CpuKernel&>(*member.kernel).function);
          return std::make_unique<CpuExecution>(member, *program.relatives->at(address).program, options_, &watcher,
                                                textures_, pool_);
        });
  }

  TextureHandle create_texture(Texture texture, HostStack created_at) override {
    textures_.add(++last_texture_, std::move(texture), std::move(created_at));
    return last_texture_;
  }
  TextureTable& textures() { return textures_; }

  Allocation* destroy_texture(TextureHandle handle) override {
    TextureObject& object = *textures_.find(handle);
    object.is_destroyed = true;
    return object.descriptor.get();
  }

 private:
  Traits traits_;
  Options options_;
  KernelWatcher& watcher_;
  std::unique_ptr<Storage> storage_ = make_storage();
  TextureTable textures_;
  TextureHandle last_texture_ = 0;
  WorkerPool pool_;
};

}  // namespace

void add_twin(Device& machine, TextureHandle handle, Texture texture, HostStack created_at) {
  static_cast<CpuDevice&>(machine).textures().add(handle, std::move(texture), std::move(created_at));
}

std::shared_ptr<LoadedModule> load_twin(const ptx::Module& source, LoadedModule& original) {
  return std::make_shared<Module>(source, Options(), &original);
}

std::unique_ptr<Device> make_device(const Options& options, KernelWatcher& watcher, const Architecture& architecture) {
  return std::make_unique<CpuDevice>(options, watcher, architecture);
}

}  // namespace warpgrind::cpu
