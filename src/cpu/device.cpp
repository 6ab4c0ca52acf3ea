#include "cpu/device.h"

#include <mutex>
#include <utility>
#include <vector>

#include "cpu/machine/execution.h"
#include "cpu/module.h"

namespace warpgrind::cpu {
namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice(const Options& options, KernelWatcher& watcher)
      : options_(options), watcher_(watcher), pool_(options.jobs) {}

  LoadedModule& load(ptx::Module source) override {
    auto module = std::make_unique<Module>(std::move(source), options_);
    // Modules outlive their device, since the origins of undefined values point at their sites.
    static auto* const modules = new std::vector<std::unique_ptr<Module>>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    return *modules->emplace_back(std::move(module));
  }

  std::unique_ptr<Execution> start(Launch launch) override {
    const auto& kernel = static_cast<const CpuKernel&>(*launch.kernel);
    launch.arguments.resize(kernel.parameter_bytes);
    return std::make_unique<CpuExecution>(std::move(launch), kernel.module->program_of(kernel), options_, watcher_,
                                          pool_);
  }

 private:
  Options options_;
  KernelWatcher& watcher_;
  WorkerPool pool_;
};

}  // namespace

std::unique_ptr<Device> make_device(const Options& options, KernelWatcher& watcher) {
  return std::make_unique<CpuDevice>(options, watcher);
}

}  // namespace warpgrind::cpu
