// Turns the messages of one launch into the faults that the CPU machine would raise, and into its output.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "gpu/instrument/instrument.h"
#include "gpu/instrument/protocol.h"
#include "model/events.h"

namespace warpgrind::gpu {

// The initial bytes of the modules' variables, by address. String literals are read from here.
using InitialValues = std::map<Address, std::span<const uint8_t>>;

class MessageReader {
 public:
  MessageReader(const Probes& probes, const InitialValues& initial_values, const Launch& launch,
                std::function<void(const Fault&)> report)
      : probes_(probes), initial_values_(initial_values), launch_(launch), report_(std::move(report)) {}

  // May be called again as the log grows, and reports only what is new. Without fault_counts, each place counts once.
  // Both give how many bytes of the log are in use.
  size_t read_faults(std::span<const std::byte> log, std::span<const FaultCount> fault_counts = {});
  size_t read_output(std::span<const std::byte> log);

  // Each becomes a footprint of a few bytes.
  void read_samples(std::span<const Sample> samples);

  LaunchResult result;

 private:
  struct Received {
    Message header;
    std::span<const std::byte> payload;

    Message::Kind kind() const { return static_cast<Message::Kind>(header.tag & 0xFF); }
    uint64_t site() const { return header.tag >> tag_shift; }
  };
  class Printer;

  std::vector<Received> split(std::span<const std::byte> log, size_t& used) const;
  Threads threads_of(const Received& message, uint64_t count = 1) const;
  std::string literal_at(Address address) const;
  void report_fault(const Received& message, const Threads& threads);
  void report_access(const Threads& threads, BadAccess fault);
  void report_address(const Threads& threads, const AccessSite& access, Address address, const Allocation* heap_block);
  void report_offset(const Threads& threads, const Probe& probe, uint64_t value);
  void report_stop(const Threads& threads, const Probe& probe, uint64_t value);
  void describe_heap_block(const Received& message, Allocation& block) const;

  const Probes& probes_;
  const InitialValues& initial_values_;
  const Launch& launch_;
  std::function<void(const Fault&)> report_;
  std::map<uint64_t, uint64_t> reported_;  // Counts, by site.
};

void describe(const HeapGranule& granule, const Probes& probes, Allocation& block);

}  // namespace warpgrind::gpu
