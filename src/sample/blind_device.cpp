#include "sample/blind_device.h"

#include <cstring>
#include <unordered_map>

#include "cpu/device.h"
#include "model/sample.h"

namespace warpgrind::sample {
namespace {

// The same bytes, all counting as defined.
std::shared_ptr<Allocation> alias_of(const Allocation& allocation) {
  auto alias = std::make_shared<Allocation>();
  static_cast<MemoryObject&>(*alias) = allocation;
  alias->data = allocation.data;
  alias->definedness.stop_tracking();
  return alias;
}

LocatedBox aliased(LocatedBox place) {
  if (place.allocation) place.allocation = alias_of(*place.allocation);
  return place;
}

class BlindWatcher final : public LaunchWatcher {
 public:
  explicit BlindWatcher(std::unique_ptr<LaunchWatcher> checks) : checks_(std::move(checks)) {}

  bool on_fault(const Fault& fault) override {
    const auto* const bad = std::get_if<BadAccess>(&fault.what);
    const bool is_seen =
        (bad != nullptr && (bad->object == nullptr || bad->allocation != nullptr)) ||
        std::holds_alternative<BadPrintf>(fault.what) || std::holds_alternative<FailedAssertion>(fault.what) ||
        std::holds_alternative<BadHeapFree>(fault.what) || std::holds_alternative<NotModelled>(fault.what);
    return is_seen && checks_->on_fault(fault);
  }

 private:
  std::unique_ptr<LaunchWatcher> checks_;
};

class BlindRun final : public Execution, Sample {
 public:
  BlindRun(Device& machine, Launch launch, decltype(own)& heap) : machine_(machine), heap_(heap) {
    own = heap;
    launch.sample = this;
    execution_ = machine.start(std::move(launch));
  }

  State advance() override { return execution_->advance(); }
  bool polls_host_memory() const override { return execution_->polls_host_memory(); }
  void end_as_deadlock() override { throw std::runtime_error("a launch would hang a GPU"); }
  LaunchResult take_result() override {
    LaunchResult result = execution_->take_result();
    result.footprints.clear();
    result.missed.clear();
    result.has_mere_spot_checks = true;
    heap_ = own;
    return result;
  }

 private:
  Allocation& stand_in_for(Allocation& allocation) override {
    std::shared_ptr<Allocation>& alias = aliases_[allocation.base];
    if (alias) return *alias;
    alias = alias_of(allocation);
    alias->definedness.track_afresh(alias->size);
    alias->definedness.define({0, alias->size});
    alias->definedness.extend_prefix();
    return *alias;
  }
  TensorMap decode(std::span<const std::byte, TensorMap::bytes> bytes) const override { return machine_.decode(bytes); }
  bool is_real(const Fault& /*fault*/) override { return true; }

  Device& machine_;
  decltype(own)& heap_;
  std::unordered_map<Address, std::shared_ptr<Allocation>> aliases_;
  std::unique_ptr<Execution> execution_;
};

class BlindDevice final : public Device, Storage, KernelWatcher {
 public:
  BlindDevice(KernelWatcher& checks, const Architecture& architecture)
      : checks_(checks), machine_(cpu::make_device({.jobs = 1}, *this, architecture)), traits_(machine_->traits()) {
    traits_.keeps_bytes_on_host = traits_.has_exact_footprints = false;
  }

  const Traits& traits() const override { return traits_; }
  Storage& storage() override { return *this; }
  std::shared_ptr<LoadedModule> load(ptx::Module module) override { return machine_->load(std::move(module)); }
  std::unique_ptr<Execution> start(Launch launch) override {
    return std::make_unique<BlindRun>(*machine_, std::move(launch), heap_);
  }
  TextureHandle create_texture(Texture texture, HostStack created_at) override {
    return machine_->create_texture(std::move(texture), std::move(created_at));
  }
  Allocation* destroy_texture(TextureHandle handle) override { return machine_->destroy_texture(handle); }

 private:
  std::shared_ptr<Allocation> allocate(const MemoryObject& description) override {
    std::shared_ptr<Allocation> allocation = machine_->storage().allocate(description);
    if (allocation) allocation->definedness.stop_tracking();
    return allocation;
  }
  void release(Allocation& allocation) override { machine_->storage().release(allocation); }
  void copy(const LocatedBox& to, const LocatedBox& from) override {
    machine_->storage().copy(aliased(to), aliased(from));
  }
  void fill(const LocatedBox& to, std::span<const std::byte> pattern) override {
    machine_->storage().fill(aliased(to), pattern);
  }
  std::unique_ptr<LaunchWatcher> watch(const Launch& launch, const KernelFacts& facts) override {
    return std::make_unique<BlindWatcher>(checks_.watch(launch, facts));
  }

  KernelWatcher& checks_;
  std::unique_ptr<Device> machine_;
  Traits traits_;
  std::map<Address, std::shared_ptr<Allocation>> heap_;
};

}  // namespace

std::unique_ptr<Device> make_blind_device(KernelWatcher& watcher, const Architecture& architecture) {
  return std::make_unique<BlindDevice>(watcher, architecture);
}

}  // namespace warpgrind::sample
