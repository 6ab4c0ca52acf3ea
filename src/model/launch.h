#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "memory/allocation.h"
#include "memory/place.h"
#include "support/byte_set.h"

namespace warpgrind {

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }
  // The coordinates of the `index`th element, x running fastest.
  Dim3 at(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }
  uint64_t index_of(Dim3 place) const { return place.x + (uint64_t{x} * (place.y + (uint64_t{y} * place.z))); }
  bool operator==(const Dim3&) const = default;

  // Axis by axis.
  Dim3 operator+(Dim3 other) const { return {x + other.x, y + other.y, z + other.z}; }
  Dim3 operator*(Dim3 other) const { return {x * other.x, y * other.y, z * other.z}; }
  Dim3 operator/(Dim3 other) const { return {x / other.x, y / other.y, z / other.z}; }
  Dim3 operator%(Dim3 other) const { return {x % other.x, y % other.y, z % other.z}; }
};

// Owned by its module. A device derives from it to attach its code.
struct Kernel {
  struct Parameter {
    uint32_t offset = 0;
    uint32_t size = 0;
    std::string name;  // Empty without debug information, as are the next two.
    ElementType type;
    ElementType pointee;
  };

  // What the driver says of a kernel that has no PTX.
  struct MachineCode {
    uint32_t registers = 0;
    uint32_t source_architecture = 0;
    uint32_t architecture = 0;
  };

  std::string name;  // As the user would write it.
  std::string symbol;
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  uint32_t static_shared_bytes = 0;
  uint32_t local_bytes = 0;
  uint32_t max_threads = 1024;  // Lowered by `__launch_bounds__`.
  bool has_launch_bounds = false;
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;
  uint32_t max_cluster = 0;  // In blocks; 0 for no bound of its own.
  bool needs_cluster = false;
  std::optional<MachineCode> machine_code;
};

class Family;
class Inquiry;
class Sample;
struct EarlierKernel;
struct LaunchResult;

// A launch whose configuration has been found valid.
struct Launch {
  // A guess, by which memory and its shadows are given huge pages.
  bool may_cover(uint64_t bytes) const { return sample == nullptr && bytes / 1024 / block.count() <= grid.count(); }
  std::shared_ptr<const Kernel> kernel;  // Shares the ownership of its module.
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> arguments;  // Laid out as `Kernel::parameters` says.
  bool cooperative = false;
  uint64_t resident_blocks = 1;  // How many blocks of this launch the presented device holds at once.
  uint64_t stack_bytes = 1024;
  uint64_t heap_bytes = 8 << 20;
  uint64_t printf_bytes = 1 << 20;
  int device = 0;
  HostStack launched_at;
  uintptr_t host_function = 0;   // What stands for the kernel in host code, if anything does.
  std::string script_arguments;  // The arrays that a Python program has passed, in words.
  const Architecture* architecture = &modelled_architecture();
  // Both are set when it starts, and only where the user has asked about values.
  Inquiry* inquiry = nullptr;
  uint64_t number = 0;  // Among the launches of its process, from 1.

  Sample* sample = nullptr;
  // Where this is set, the device may count the launch as finished before it has. What came of it then arrives here,
  // by `Device::finish_launches` at the latest, and perhaps joined with what came of launches like it.
  std::function<void(const LaunchResult&)> on_late_result;

  Dim3 cluster;
  bool has_explicit_cluster = false;
  // It is a programmatic dependent launch. Once it starts, `overlaps` is the kernel that may still be running.
  bool may_start_early = false;
  std::shared_ptr<const EarlierKernel> overlaps;

  // For a kernel that launches others, and for those. Faults and observers number the blocks of all in one row.
  uint64_t pending_launches = 2048;
  Family* family = nullptr;
  uint32_t member = 0;  // 0 for what the host launched.
  uint64_t first_block = 0;

  Dim3 clusters() const { return grid / cluster; }
  uint64_t block_of(uint64_t cluster_index, uint32_t rank) const {
    return grid.index_of((clusters().at(cluster_index) * cluster) + cluster.at(rank));
  }

  // The bytes of an argument of up to 8, zero-extended.
  uint64_t argument(const Kernel::Parameter& parameter) const {
    uint64_t bits = 0;
    std::memcpy(&bits, arguments.data() + parameter.offset, std::min<size_t>(parameter.size, sizeof bits));
    return bits;
  }
};

// The exact bytes of one allocation that a launch touched.
struct Footprint {
  struct Use {
    ByteSet bytes;
    const Site* site = nullptr;  // One of the lines that touched them.
    bool decides = false;        // What an atomic or volatile access read there decided a branch.
    bool reaches_host = false;   // One was volatile, or had the scope of the system.
  };

  std::shared_ptr<Allocation> allocation;
  Use reads;
  Use writes;
  // Atomic, volatile, acquire and release accesses. They never race with one another.
  Use strong_reads;
  Use strong_writes;

  void absorb(Footprint& other) {
    allocation = other.allocation;
    for (const auto use :
         {&Footprint::reads, &Footprint::writes, &Footprint::strong_reads, &Footprint::strong_writes}) {
      (this->*use).bytes.absorb((other.*use).bytes);
      (this->*use).reaches_host |= (other.*use).reaches_host;
      (this->*use).decides |= (other.*use).decides;
      if ((this->*use).site == nullptr) (this->*use).site = (other.*use).site;
    }
  }
};

struct LaunchResult {
  // Why the launch ended early.
  enum class Ending : uint8_t {
    completed,
    assertion,
    trap,
    stack_overflow,
    deadlock,
    too_many_faults,
    unsupported,
    abandoned
  };

  Ending ending = Ending::completed;
  // Faults that were reported and skipped, and that would have ended the launch on a GPU.
  bool illegal_address = false;
  bool misaligned_address = false;
  // The buffers that skipped stores were aimed at, and whether a fault may have cost the launch any other store.
  std::vector<std::shared_ptr<Allocation>> missed;
  bool may_have_missed_others = false;
  bool has_fences = false;
  // A real GPU takes no more work from this process.
  bool is_device_lost = false;
  std::vector<Footprint> footprints;
  // They hold only a few of the bytes, and do not show the flags by which kernels may keep order.
  bool has_mere_spot_checks = false;
  std::string output;  // What `printf` left in its buffer.
  const Site* printed_at = nullptr;
  std::string assertion_output;  // What failed assertions write to stderr.
};

}  // namespace warpgrind
