// What the core needs from whatever holds memory and executes kernels: the CPU machine, or a real GPU.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "memory/allocation.h"
#include "model/launch.h"
#include "model/storage.h"
#include "model/tensor_map.h"
#include "model/texture.h"
#include "ptx/module.h"

namespace warpgrind {

// A module whose variables have been allocated, as on one device.
class LoadedModule : public std::enable_shared_from_this<LoadedModule> {
 public:
  virtual ~LoadedModule() = default;
  // Both take the name in the PTX, and give null for an unknown one.
  virtual std::shared_ptr<const Kernel> kernel(std::string_view name) = 0;
  virtual Allocation* variable(std::string_view name) = 0;
  // What stands for a device function in pointers.
  virtual Address address_of_function(std::string_view name) const = 0;
  // Gives the variables their initial values again, as cudaDeviceReset does.
  virtual void reset_variables() = 0;
};

// A launch under way. Any thread may advance it, one at a time.
class Execution {
 public:
  enum class State : uint8_t {
    finished,
    // Some thread has been polling memory for a while, and the launch may need the host or another stream to go on.
    polling,
    // Every thread waits, and nothing inside the launch can change that.
    stalled,
  };

  virtual ~Execution() = default;
  // Runs until one of the states holds. An unfinished launch goes on where it stopped at the next call.
  virtual State advance() = 0;
  // Whether an unfinished launch has been polling memory that host code can write directly.
  virtual bool polls_host_memory() const = 0;
  // A line at which threads of an unfinished launch wait, or null.
  virtual const Site* waiting_place() const { return nullptr; }
  // Whether a stalled launch waits only at barriers, which nothing outside it can complete.
  virtual bool is_stalled_for_good() const { return false; }
  // Reports where each group of threads waits, and finishes the launch.
  virtual void end_as_deadlock() = 0;
  // Asks for a `timeout` finding that shows where the threads are. Called from a signal handler; the finding may
  // follow.
  virtual void report_timeout() {}
  // Once, when finished.
  virtual LaunchResult take_result() = 0;
};

// For one thread at a time.
class Device {
 public:
  struct Traits {
    std::string name;
    Architecture architecture;  // The one that kernels are compiled for, with this device's own sizes.
    uint64_t memory_bytes = 0;  // 0 where it takes from the host's memory.
    // Its limits are real ones, so none can be waived for a program that was meant for a newer GPU.
    bool is_hardware = false;
    // `Allocation::data` holds the bytes, and `Allocation::definedness` is kept up to date.
    bool keeps_bytes_on_host = true;
    // A launch's footprints hold every byte that it touched, and so show the flags that it set.
    bool has_exact_footprints = true;
    // NVIDIA's own libraries, such as cuBLAS, put work on it that no stream of ours knows of.
    bool has_libraries = false;
  };

  virtual ~Device() = default;
  virtual const Traits& traits() const = 0;
  virtual Storage& storage() = 0;

  // The device must outlive the module. Letting go of the module and its kernels unloads it, where the device can.
  virtual std::shared_ptr<LoadedModule> load(ptx::Module module) = 0;
  // Takes a container as nvcc embeds it. Its kernels run unchecked. Null where the device cannot run them.
  virtual std::shared_ptr<LoadedModule> load_machine_code(const void* /*container*/) { return nullptr; }
  virtual std::unique_ptr<Execution> start(Launch launch) = 0;

  // Waits for those that have an `on_late_result`.
  virtual void finish_launches() {}
  // Whether one of them is known to have gone wrong. Does not wait.
  virtual bool has_unawaited_trouble() const { return false; }

  // Gives 0 where the device refuses the description.
  virtual TextureHandle create_texture(Texture texture, HostStack created_at) = 0;
  // Gives what stands for the object in footprints, or null.
  virtual Allocation* destroy_texture(TextureHandle handle) = 0;

  // Fills in the opaque bytes that its kernels take.
  virtual void encode(const TensorMap& map, std::span<std::byte, TensorMap::bytes> bytes) {
    std::ranges::fill(bytes, std::byte{0});
    std::memcpy(bytes.data(), &map, sizeof map);
  }
  virtual TensorMap decode(std::span<const std::byte, TensorMap::bytes> bytes) const {
    TensorMap map;
    std::memcpy(static_cast<void*>(&map), bytes.data(), sizeof map);
    return map;
  }

  // What only hardware knows. The first takes a `cudaDeviceAttr`, and the second counts on one multiprocessor.
  virtual std::optional<int> real_attribute(int /*id*/) const { return std::nullopt; }
  virtual std::optional<uint32_t> real_occupancy(const Kernel& /*kernel*/, uint32_t /*threads*/,
                                                 uint32_t /*dynamic_shared_bytes*/) const {
    return std::nullopt;
  }
  // A block of the device heap that holds `address` and that the address space does not know, or null.
  virtual std::shared_ptr<Allocation> heap_block_at(Address /*address*/) { return nullptr; }
  // From now on, launches should have footprints even if those cannot be exact.
  virtual void take_samples() {}

  // The process is ending, so it is time to report what has been summed up.
  virtual void conclude() {}

  // These are for `Traits::has_libraries`. The second gives a handle that the libraries accept, or 0, and the other two
  // take one. The last gives what runs the captured work to its end, or null where there was none.
  virtual void wait_for_libraries() {}
  virtual uintptr_t create_stream_for_libraries() { return 0; }
  virtual bool begin_capture_of_libraries(uintptr_t /*stream*/) noexcept { return false; }
  virtual std::function<void()> end_capture_of_libraries(uintptr_t /*stream*/) { return nullptr; }
};

}  // namespace warpgrind
