#include "gpu/messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "memory/address_space.h"
#include "memory/host_memory.h"

namespace warpgrind::gpu {
namespace {

using Problem = BadAccess::Problem;
using Ending = LaunchResult::Ending;

template <class T>
T read_as(std::span<const std::byte> bytes) {
  T value{};
  std::memcpy(static_cast<void*>(&value), bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

Problem problem_within(const MemoryObject& object, Address address, uint32_t width) {
  const uint64_t offset = address - object.base;
  return offset >= object.size || width > object.size - offset ? Problem::out_of_bounds : Problem::misaligned;
}

}  // namespace

std::vector<MessageReader::Received> MessageReader::split(std::span<const std::byte> log, size_t& used) const {
  std::vector<Received> messages;
  for (used = 0; used + sizeof(Message) <= log.size();) {
    const auto header = read_as<Message>(log.subspan(used));
    if (header.size < sizeof header || header.size > log.size() - used) break;
    const Received message{header, log.subspan(used + sizeof header, header.size - sizeof header)};
    if (message.site() < probes_.list.size()) messages.push_back(message);
    used += (header.size + 7) / 8 * 8;
  }
  return messages;
}

Threads MessageReader::threads_of(const Received& message, uint64_t count) const {
  const uint64_t thread = message.header.thread;
  return {probes_.list[message.site()].access.site, thread >> thread_shift,
          static_cast<uint32_t>(thread % (1U << thread_shift)), count};
}

std::string MessageReader::literal_at(Address address) const {
  auto after = initial_values_.upper_bound(address);
  if (after == initial_values_.begin()) return {};
  const auto& [base, bytes] = *--after;
  const auto begin = bytes.begin() + std::min<uint64_t>(address - base, bytes.size());
  return {begin, std::find(begin, bytes.end(), 0)};
}

// Leaves the block's base at 0 where the message's granule describes another address.
void MessageReader::describe_heap_block(const Received& message, Allocation& block) const {
  const auto granule = read_as<HeapGranule>(message.payload);
  if (message.header.value + heap_granule - granule.base >= granule.size + (uint64_t{3} * heap_granule)) return;
  describe(granule, probes_, block);
}

void describe(const HeapGranule& granule, const Probes& probes, Allocation& block) {
  const auto place = [&](uint32_t index) {
    return index < probes.heap_places.size() ? probes.heap_places[index] : nullptr;
  };
  block.kind = MemoryKind::heap;
  block.base = granule.base;
  block.size = granule.size;
  block.allocated_on_device = place(granule.allocated_at);
  block.freed = (granule.freed_at & freed_flag) != 0;
  block.freed_on_device = place(granule.freed_at & ~freed_flag);
}

void MessageReader::report_access(const Threads& threads, BadAccess fault) {
  (fault.problem == Problem::misaligned ? result.misaligned_address : result.illegal_address) = true;
  report_({threads, fault});
}

void MessageReader::report_address(const Threads& threads, const AccessSite& access, Address address,
                                   const Allocation* heap_block) {
  const AddressSpace& space = AddressSpace::instance();
  const Allocation* allocation = heap_block != nullptr ? heap_block : space.find(address);
  if (allocation == nullptr) allocation = space.nearest(address);
  const Problem problem = allocation == nullptr ? (is_host_memory(address) ? Problem::host_memory : Problem::wild)
                          : allocation->freed   ? Problem::freed
                                                : problem_within(*allocation, address, access.width);
  report_access(threads, {problem, &access, address, allocation, allocation});
}

void MessageReader::report_offset(const Threads& threads, const Probe& probe, uint64_t value) {
  const uint64_t number = value >> offset_bits;
  auto offset = static_cast<int64_t>(value << (64 - offset_bits)) >> (64 - offset_bits);
  MemoryObject object =
      number < probe.objects->size() ? (*probe.objects)[number] : MemoryObject{.kind = MemoryKind::local};
  if (object.kind == MemoryKind::shared && object.size == 0) {
    // The driver keeps the first bytes of shared memory for itself.
    constexpr int64_t reserved_bytes = 1024;
    offset -= reserved_bytes;
    object.size = launch_.kernel->static_shared_bytes + launch_.dynamic_shared_bytes;
  }
  if (object.kind == MemoryKind::dynamic_shared) object.size = launch_.dynamic_shared_bytes;
  // Any number that tells the objects apart.
  object.base = (number + 1) << offset_bits;
  const Address address = object.base + offset;
  report_access(threads, {problem_within(object, address, probe.access.width), &probe.access, address, &object});
}

void MessageReader::report_stop(const Threads& threads, const Probe& probe, uint64_t value) {
  using Stop = Probe::Stop;
  if (probe.stop == Stop::assertion || probe.stop == Stop::trap) {
    result.ending = probe.stop == Stop::assertion ? Ending::assertion : Ending::trap;
    return report_({threads, FailedAssertion{probe.stop == Stop::assertion ? literal_at(value) : ""}});
  }
  if (probe.stop == Stop::bad_call && value / first_function != 1) {
    result.illegal_address = true;
    return report_({threads, BadCall{value}});
  }
  result.ending = Ending::unsupported;
  report_({threads, NotModelled{probe.stop == Stop::bad_call ? "calls to a device function of another module on a GPU"
                                                             : probe.unsupported}});
}

void MessageReader::report_fault(const Received& message, const Threads& threads) {
  const Probe& probe = probes_.list[message.site()];
  const uint64_t value = message.header.value;
  Allocation block;
  describe_heap_block(message, block);
  const Allocation* heap_block = block.base != 0 ? &block : nullptr;
  switch (message.kind()) {
    case Message::bad_address: return report_address(threads, probe.access, value, heap_block);
    case Message::bad_offset: return report_offset(threads, probe, value);
    case Message::bad_free:
      return report_(
          {threads, BadHeapFree{value, heap_block != nullptr ? heap_block : AddressSpace::instance().find(value)}});
    default: return report_stop(threads, probe, value);
  }
}

size_t MessageReader::read_faults(std::span<const std::byte> log, std::span<const FaultCount> fault_counts) {
  constexpr Address near_null = Address{16} << 20;
  size_t used = 0;
  std::map<uint64_t, Received> lowest;  // By site.
  // Threads that were given a null pointer in place of one that they could not load.
  std::set<uint64_t> misled;
  std::set<uint64_t> consequences;
  for (const Received& message : split(log, used)) {
    if (message.kind() == Message::exhausted) {
      if (result.ending == Ending::completed) result.ending = Ending::too_many_faults;
      continue;
    }
    Received& known = lowest.try_emplace(message.site(), message).first->second;
    if (message.header.thread < known.header.thread) known = message;
    const AccessSite& access = probes_.list[message.site()].access;
    const bool is_null = message.kind() == Message::bad_address && message.header.value < near_null;
    if (is_null && misled.contains(message.header.thread)) consequences.insert(message.site());
    if (!access.writes() && access.width >= sizeof(Address) && !is_null) misled.insert(message.header.thread);
  }
  for (const auto& [site, message] : lowest) {
    const uint64_t count = fault_counts.empty() ? 1 : fault_counts[site % fault_counter_count].count;
    uint64_t& reported = reported_[site];
    if (count <= reported || consequences.contains(site)) continue;
    report_fault(message, threads_of(message, count - reported));
    reported = count;
  }
  return used;
}

void MessageReader::read_samples(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    Allocation* allocation = AddressSpace::instance().find(sample.address);
    if (allocation == nullptr || sample.site >= probes_.list.size()) continue;
    const AccessSite& access = probes_.list[sample.site].access;
    Footprint& footprint = result.footprints.emplace_back(allocation->shared_from_this());
    Footprint::Use& use = access.writes() ? footprint.writes : footprint.reads;
    const uint64_t offset = sample.address - allocation->base;
    use.bytes.add({offset, offset + access.width});
    use.site = access.site;
  }
}

// One thread's call of `printf`.
class MessageReader::Printer final : public PrintfMemory {
 public:
  using Texts = std::map<Address, std::span<const std::byte>>;

  Printer(MessageReader& reader, const Received& call, Texts texts)
      : reader_(reader), call_(call), texts_(std::move(texts)) {}

  std::optional<uint64_t> argument(uint32_t offset, uint32_t size) override {
    if (offset + size > call_.payload.size()) return std::nullopt;
    return read_as<uint64_t>(call_.payload.subspan(offset, size));
  }

  std::string text(Address address, size_t max_length) override {
    const auto sent = texts_.find(address);
    if (sent == texts_.end()) return reader_.literal_at(address).substr(0, max_length);
    const std::string_view bytes(reinterpret_cast<const char*>(sent->second.data()), sent->second.size());
    if (!bytes.ends_with('\0') && bytes.size() < std::min(max_length, longest_text)) {
      reader_.report_address(reader_.threads_of(call_), reader_.probes_.list[call_.site()].access,
                             address + bytes.size(), nullptr);
    }
    return std::string(bytes.substr(0, std::min(max_length, bytes.find('\0'))));
  }

 private:
  MessageReader& reader_;
  const Received& call_;
  Texts texts_;
};

size_t MessageReader::read_output(std::span<const std::byte> log) {
  size_t used = 0;
  std::map<uint64_t, Printer::Texts> texts;  // By thread.
  for (const Received& message : split(log, used)) {
    const Message& header = message.header;
    const Threads threads = threads_of(message);
    if (message.kind() == Message::text) {
      texts[header.thread][header.value] = message.payload;
    } else if (message.kind() == Message::assertion) {
      const auto [file, line, function] = read_as<std::array<uint64_t, 3>>(message.payload);
      result.assertion_output += failed_assertion_text(launch_, threads, literal_at(header.value), literal_at(file),
                                                       line, literal_at(function));
    } else if (header.value != 0) {
      auto sent = texts.extract(header.thread);
      Printer printer(*this, message, sent ? std::move(sent.mapped()) : Printer::Texts());
      const auto& passed = probes_.list[message.site()].printf_arguments;
      const Printed printed = format_printf(printer.text(header.value, longest_text),
                                            passed ? std::optional(std::span(*passed)) : std::nullopt, printer);
      if (printed.problem) report_({threads, *printed.problem});
      result.output += printed.text;
      if (result.printed_at == nullptr) result.printed_at = threads.site;
    }
  }
  return used;
}

}  // namespace warpgrind::gpu
