#include "gpu/channel.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "gpu/driver.h"

namespace warpgrind::gpu {
namespace {

struct State {
  Context context;
  std::array<uint64_t, 8> grid_workspace;
  Samples samples;
  std::array<FaultCount, fault_counter_count> fault_counts;
};

constexpr size_t fault_log_bytes = 1 << 20;
constexpr std::array zero{std::byte{0}};

std::span<std::byte> allocate_log(size_t size) {
  void* bytes = nullptr;
  WARPGRIND_DRIVER(cuMemHostAlloc, &bytes, size, CU_MEMHOSTALLOC_DEVICEMAP);
  return {static_cast<std::byte*>(std::memset(bytes, 0, size)), size};
}

Log log_at(std::span<std::byte> bytes) { return {reinterpret_cast<Address>(bytes.data()), bytes.size()}; }

}  // namespace

Channel::Channel(Memory& memory)
    : memory_(memory), state_(memory.allocate({.size = sizeof(State)})), faults_(allocate_log(fault_log_bytes)) {
  if (!state_) throw std::bad_alloc();
  WARPGRIND_DRIVER(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  memory_.fill_box({state_->base, state_->size}, zero);
}

Address Channel::prepare(CUstream stream, const Context& heap, bool is_cooperative, uint64_t output_bytes) {
  if (output_bytes > output_.size()) {
    if (!output_.empty() && memory_.is_idle()) WARPGRIND_DRIVER(cuMemFreeHost, output_.data());
    output_ = allocate_log(output_bytes);
  }
  Context context = heap;
  context.table = memory_.table();
  context.faults = log_at(faults_);
  context.output = log_at(output_);
  context.fault_counts = state_->base + offsetof(State, fault_counts);
  context.samples = state_->base + offsetof(State, samples);
  context.grid_workspace = is_cooperative ? state_->base + offsetof(State, grid_workspace) : 0;
  if (context != on_device_) WARPGRIND_DRIVER(cuMemcpyHtoDAsync, state_->base, &context, sizeof context, stream);
  // A kernel that may print counts there what it sends, also where none of that fits.
  on_device_ = output_bytes == 0 ? std::optional(context) : std::nullopt;
  return state_->base;
}

std::vector<FaultCount> Channel::fault_counts() const {
  if (memory_.is_lost()) return {};
  std::vector<FaultCount> copied(fault_counter_count);
  const size_t size = std::span(copied).size_bytes();
  memory_.copy_box({reinterpret_cast<Address>(copied.data()), size},
                   {state_->base + offsetof(State, fault_counts), size});
  return copied;
}

Samples Channel::take_samples() {
  Samples copied;
  const Box on_device{state_->base + offsetof(State, samples), sizeof copied};
  memory_.copy_box({reinterpret_cast<Address>(copied.data()), sizeof copied}, on_device);
  memory_.fill_box(on_device, zero);
  return copied;
}

void Channel::clear(size_t fault_bytes, size_t output_bytes) {
  std::fill_n(output_.data(), std::min(output_bytes, output_.size()), std::byte{0});
  if (fault_bytes == 0) return;
  std::fill_n(faults_.data(), fault_bytes, std::byte{0});
  memory_.fill_box({state_->base, state_->size}, zero);
  on_device_.reset();
}

}  // namespace warpgrind::gpu
