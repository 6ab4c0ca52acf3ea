#include "sample/rehearsal.h"

#include <algorithm>
#include <cstring>

#include "memory/address_space.h"

namespace warpgrind::sample {
namespace {

constexpr uint64_t page_bytes = 32 << 10;
constexpr int64_t turns_for_a_page = 256;

}  // namespace

Rehearsal::~Rehearsal() {
  for (const auto& [base, allocation] : own) {
    if (!allocation->freed) AddressSpace::instance().release(*allocation);
  }
  // The checks may keep a copy, to describe it.
  for (auto& [base, copy] : copies_) copy.own->fetch = nullptr;
}

Allocation& Rehearsal::stand_in_for(Allocation& allocation) {
  Copy& copy = copies_[allocation.base];
  if (copy.own) return *copy.own;
  copy.real = allocation.shared_from_this();
  copy.own = std::make_shared<Allocation>();
  Allocation& own_copy = *copy.own;
  static_cast<MemoryObject&>(own_copy) = allocation;
  own_copy.device = allocation.device;
  own_copy.storage = Pages(std::max<uint64_t>(allocation.size, 1), Pages::Use::sparse);
  own_copy.data = own_copy.storage.data();
  own_copy.definedness.reset(allocation.size, Definedness::Threads::one);
  own_copy.fetch = [this, &copy](ByteRange range) {
    for (uint64_t page = range.begin / page_bytes; page * page_bytes < range.end; ++page) {
      if (copy.fetched_pages.insert(page).second) fetch(copy, page);
    }
  };
  return own_copy;
}

// What the sample has written into the page stays.
void Rehearsal::fetch(Copy& copy, uint64_t page) {
  Allocation& to = *copy.own;
  const uint64_t begin = page * page_bytes;
  page_.resize(std::min(page_bytes, to.size - begin));
  memory_.read(*copy.real, begin, page_, state_of_page_);
  turns_left -= turns_for_a_page;
  std::vector<ByteRange> untouched;
  to.definedness.for_each_undefined({begin, begin + page_.size()}, [&](ByteRange hole, OriginId origin) {
    if (origin == never_written) untouched.push_back(hole);
  });
  for (const ByteRange range : untouched) {
    std::memcpy(to.data + range.begin, &page_[range.begin - begin], range.size());
    to.definedness.copy_from(state_of_page_, {range.begin - begin, range.end - begin}, range.begin);
  }
}

// The real device has its own heap and layout of tensor maps.
bool Rehearsal::can_follow(const Fault& fault) const {
  if (const auto* bad = std::get_if<BadAccess>(&fault.what)) return !real_.heap_block_at(bad->address);
  if (const auto* bad = std::get_if<BadOperand>(&fault.what))
    return is_the_launch || bad->problem != BadOperand::Problem::not_a_tensor_map;
  if (const auto* bad = std::get_if<BadHeapFree>(&fault.what))
    return is_the_launch && !real_.heap_block_at(bad->address);
  return is_the_launch || !std::holds_alternative<NotModelled>(fault.what);
}

Rehearsal::Place Rehearsal::place_of(const Fault& fault) {
  const Site* const site = fault.threads.site;
  return {fault.what.index(), site != nullptr ? site->file : "", site != nullptr ? site->line : 0};
}

bool Rehearsal::is_real(const Fault& fault) {
  if (!can_follow(fault)) return false;
  reported_[place_of(fault)] += fault.threads.count;
  return true;
}

bool Rehearsal::has_news(Fault& fault) {
  if (std::holds_alternative<StoppedByGpu>(fault.what)) return reported_.empty();
  const auto known = reported_.find(place_of(fault));
  if (known == reported_.end()) return true;
  const uint64_t repeats = std::min(known->second, fault.threads.count);
  known->second -= repeats;
  return (fault.threads.count -= repeats) != 0;
}

void Rehearsal::translate(LaunchResult& result, Writes writes) {
  const auto is_the_machines = [&](const std::shared_ptr<Allocation>& allocation) {
    return allocation->kind != MemoryKind::texture && !copies_.contains(allocation->base);
  };
  std::erase_if(result.footprints, [&](const Footprint& footprint) { return is_the_machines(footprint.allocation); });
  std::erase_if(result.missed, is_the_machines);
  for (std::shared_ptr<Allocation>& buffer : result.missed) buffer = copies_.at(buffer->base).real;
  for (Footprint& footprint : result.footprints) {
    if (footprint.allocation->kind == MemoryKind::texture) continue;
    const Copy& copy = copies_.at(footprint.allocation->base);
    footprint.allocation = copy.real;
    if (writes == Writes::are_dropped || copy.real->freed) continue;
    for (const Footprint::Use* use : {&footprint.writes, &footprint.strong_writes}) {
      use->bytes.for_each_range([&](ByteRange range) {
        writes == Writes::are_made ? memory_.write(*copy.real, *copy.own, range)
                                   : memory_.note_write(*copy.real, *copy.own, range);
      });
    }
    if (copy.real->definedness.is_tracked()) copy.real->definedness.extend_prefix();
  }
}

}  // namespace warpgrind::sample
