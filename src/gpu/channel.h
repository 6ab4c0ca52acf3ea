// What one launch at a time needs beside its code: a stream, a `Context`, and the logs that it writes.
#pragma once

#include <cuda.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gpu/instrument/protocol.h"
#include "gpu/memory.h"

namespace warpgrind::gpu {

using Samples = std::array<Sample, size_t{2} * most_hints>;

class Channel {
 public:
  explicit Channel(Memory& memory);

  CUstream stream() const { return stream_; }
  // Brings the device's context up to date, for a launch in `stream`, and gives its address. `heap` has the members
  // about the heap.
  Address prepare(CUstream stream, const Context& heap, bool is_cooperative, uint64_t output_bytes);

  std::span<std::byte> faults() const { return faults_; }
  std::span<std::byte> output() const { return output_; }
  bool has_faults() const { return reinterpret_cast<const Message*>(faults_.data())->size != 0; }
  std::vector<FaultCount> fault_counts() const;
  Samples take_samples();
  // After a launch that used this many bytes of each log.
  void clear(size_t fault_bytes, size_t output_bytes);

 private:
  Memory& memory_;
  CUstream stream_ = nullptr;
  std::shared_ptr<Allocation> state_;
  std::span<std::byte> faults_;
  std::span<std::byte> output_;
  std::optional<Context> on_device_;
};

}  // namespace warpgrind::gpu
