// A dynamic backward slice (Agrawal and Horgan, PLDI 1990) of one value in one thread, over data alone: the loads that
// only chose a branch or an address are no sources.
#include <algorithm>
#include <cstring>

#include "cpu/base/addresses.h"
#include "cpu/probes/probes.h"

namespace warpgrind::cpu {
namespace {

// An access keeps its index register, its base, and then its results. A base that all lanes share is kept once.
size_t base_bytes(const OpDetails& details) { return details.memory.uniform_base ? 64 : 2 * register_bytes; }
size_t result_bytes(const OpDetails& details) { return details.wide[0] ? 2 * register_bytes : register_bytes; }

void copy_register(std::byte* to, const std::byte* from, size_t size) {
  std::memcpy(to, from, register_bytes);
  if (size > register_bytes) std::memcpy(to + register_bytes, from + register_bytes, register_bytes);
}

}  // namespace

void History::begin_block() {
  for (Ring& ring : warps_) ring.count = ring.written = 0;
}

void History::before(const Op* op, Warp& warp) {
  Ring& ring = warps_[warp.index()];
  const OpDetails& details = *op->details;
  ring.results = nullptr;
  ring.entries.data<Entry>()[ring.count++ % most_ops] = {op, &warp.activation(), warp.active, ring.written};
  if (!is_access(details) || (!details.is_plain_access && !is_atomic_update(details))) return;
  std::byte* at = ring.bytes.data() + (ring.written % most_bytes);
  copy_register(at, warp.input<std::byte>(details.input(1)), register_bytes);
  if (details.memory.uniform_base) {
    std::memcpy(at + register_bytes, warp.input<std::byte>(details.input(0)), sizeof(Address));
  } else {
    copy_register(at + register_bytes, warp.input<std::byte>(details.input(0)), base_bytes(details));
  }
  ring.results = at + register_bytes + base_bytes(details);
  ring.written += register_bytes + base_bytes(details) + (details.result_count * result_bytes(details));
}

void History::after(const Op* op, Warp& warp) {
  std::byte* results = warps_[warp.index()].results;
  if (results == nullptr) return;
  const size_t size = result_bytes(*op->details);
  for (size_t i = 0; i < op->details->result_count; ++i)
    copy_register(results + (i * size), warp.input<std::byte>(op->slots[i]), size);
}

class History::Search {
 public:
  Search(History& history, Warp& warp, uint32_t lane) : history_(history), warp_(warp), lane_(lane) {}

  void want(const Activation* activation, Slot slot) {
    if (slot >= 0 && slot < activation->routine.reused_bytes) registers_.emplace(activation, slot);
  }
  bool is_done() const { return registers_.empty() && locals_.empty(); }

  // `payload` is null where it has been overwritten. Gives false where the search cannot go on.
  bool step_back(const Entry& entry, const std::byte* payload, std::vector<Deed>& found) {
    const OpDetails& details = *entry.op->details;
    if (entry.op->writes_memory && details.is_plain_access && !locals_.empty()) {
      if (payload != nullptr) undo_store(entry, address_in(entry, payload));
      return payload != nullptr;
    }
    for (uint32_t i = details.result_count; i-- > 0;) {
      if (registers_.erase({entry.activation, details.slots[i]}) == 0) continue;
      if (details.semantics != nullptr) {
        const bool has_condition = details.semantics->rule == ShadowRule::select;
        for (size_t input = 0; input + (has_condition ? 1 : 0) < details.input_count; ++input)
          want(entry.activation, details.input(input));
      } else if (is_shuffle(details)) {
        found.push_back(history_.deed(Action::shuffle, details.site, warp_, lane_));
      } else if (details.is_plain_access || is_atomic_update(details)) {
        if (payload == nullptr) return false;
        undo_load(entry, payload, i, found);
      }
    }
    return true;
  }

 private:
  template <class Lane>
  static Lane lane_of(const std::byte* values, uint32_t lane) {
    return reinterpret_cast<const Lane*>(values)[lane];
  }

  Address address_in(const Entry& entry, const std::byte* payload) const {
    const MemoryForm& form = entry.op->details->memory;
    const auto index = lane_of<uint32_t>(payload, lane_);
    return lane_of<uint64_t>(payload + register_bytes, form.uniform_base ? 0 : lane_) + entry.op->immediate +
           ((form.signed_index ? sign_extend(index, 4) : index) * form.scale);
  }

  void undo_store(const Entry& entry, Address address) {
    const OpDetails& details = *entry.op->details;
    const uint32_t width = details.memory.access.value_width;
    for (uint32_t i = 0; i < details.memory.value_count(); ++i, address += width) {
      if (std::erase_if(locals_, [&](Address byte) { return byte - address < width; }) != 0)
        want(entry.activation, details.input(2 + i));
    }
  }

  // A thread's own variables are no sources, whether or not they lie in memory.
  void undo_load(const Entry& entry, const std::byte* payload, uint32_t index, std::vector<Deed>& found) {
    const OpDetails& details = *entry.op->details;
    const uint32_t width = details.memory.access.value_width;
    const Address address = address_in(entry, payload);
    if (is_built_in(details.site) && !addresses::is_local(address)) return;
    if (addresses::is_local(address)) {
      for (uint32_t byte = 0; byte < width; ++byte) locals_.insert(address + (uint64_t{index} * width) + byte);
    } else if (addresses::is_parameter(address)) {
      return;
    } else if (std::optional<Deed> load = history_.access(Action::read, entry.op, warp_, lane_, address, index)) {
      const std::byte* values = payload + register_bytes + base_bytes(details) + (index * result_bytes(details));
      load->site = warp_.full_site(details.site, *entry.activation);
      load->bits = details.wide[0] ? lane_of<uint64_t>(values, lane_) : lane_of<uint32_t>(values, lane_);
      found.push_back(std::move(*load));
    }
  }

  History& history_;
  Warp& warp_;
  uint32_t lane_;
  std::set<std::pair<const Activation*, Slot>> registers_;
  std::set<Address> locals_;
};

void History::find_sources(Warp& warp, uint32_t lane, std::span<const Slot> inputs, ElementLog::Writes& writes) {
  constexpr size_t most_sources = 32;
  const Ring& ring = warps_[warp.index()];
  Search search(*this, warp, lane);
  for (const Slot slot : inputs) search.want(&warp.activation(), slot);
  writes.sources.clear();
  uint64_t at = ring.count - 1;
  while (at > 0 && ring.count - at < most_ops && !search.is_done() && writes.sources.size() < most_sources) {
    const Entry& entry = ring.entries.data<Entry>()[(at - 1) % most_ops];
    const bool is_kept = ring.written - entry.payload <= most_bytes;
    const std::byte* payload = is_kept ? ring.bytes.data() + (entry.payload % most_bytes) : nullptr;
    if (has_lane(entry.lanes, lane) && !search.step_back(entry, payload, writes.sources)) {
      writes.has_more_sources = true;
      return void(std::ranges::reverse(writes.sources));
    }
    --at;
  }
  writes.has_more_sources = at > 0 && !search.is_done();
  std::ranges::reverse(writes.sources);
}

}  // namespace warpgrind::cpu
