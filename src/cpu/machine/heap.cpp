#include "cpu/machine/heap.h"

#include <algorithm>
#include <map>

#include "cpu/machine/block.h"

namespace warpgrind::cpu {
namespace {

std::mutex heap_mutex;

// By device. A reset frees blocks behind our back, so this may be too high.
uint64_t& bytes_in_use(int device) {
  static auto* const bytes = new std::map<int, uint64_t>;
  return (*bytes)[device];
}

// Blocks are aligned to 16 bytes.
uint64_t cost_of(uint64_t size) { return std::max<uint64_t>(16, (size + 15) / 16 * 16); }

}  // namespace

bool Heap::has_room(uint64_t cost) {
  uint64_t& in_use = bytes_in_use(launch_.device);
  const auto fits = [&] { return in_use + cost + (credit_ / 2) <= launch_.heap_bytes; };
  if (fits() || std::exchange(has_counted_, true)) return fits();
  in_use = 0;
  for (const auto& block : AddressSpace::instance().live_allocations()) {
    if (block->kind == MemoryKind::heap && block->device == launch_.device) in_use += cost_of(block->size);
  }
  return fits();
}

Address Heap::allocate(Warp& warp, uint64_t size, const Site* site) {
  const std::lock_guard lock(heap_mutex);
  const uint64_t cost = cost_of(std::min(size, launch_.heap_bytes + 1));
  uint64_t uncovered = cost;
  for (uint64_t* credit : {&warp.heap_credit(), &warp.block().heap_credit()}) {
    const uint64_t used = std::min(*credit, uncovered);
    *credit -= used;
    credit_ -= used;
    uncovered -= used;
  }
  const auto block =
      has_room(cost)
          ? AddressSpace::instance().allocate({.kind = MemoryKind::heap, .size = size, .allocated_on_device = site})
          : nullptr;
  if (!block) {
    has_run_out_ = true;
    return 0;
  }
  block->device = launch_.device;
  if (launch_.sample != nullptr) launch_.sample->own[block->base] = block;
  bytes_in_use(launch_.device) += cost;
  return block->base;
}

bool Heap::free(Warp& warp, Allocation& block, const Site* site) {
  const std::lock_guard lock(heap_mutex);
  if (block.kind != MemoryKind::heap || block.freed) return false;
  if (launch_.sample != nullptr && launch_.sample->own.erase(block.base) == 0) return false;
  const uint64_t cost = cost_of(block.size);
  bytes_in_use(block.device) -= cost;
  if (gives_credit_) {
    warp.heap_credit() += cost;
    credit_ += cost;
  }
  block.freed_on_device = site;
  AddressSpace::instance().release(block);
  return true;
}

void Heap::on_block_finished(uint64_t credit) {
  if (!has_credit()) return;
  const std::lock_guard lock(heap_mutex);
  credit_of_wave_.push_back(credit);
  if (credit_of_wave_.size() < launch_.resident_blocks) return;
  credit_ -= credit_of_wave_.front();
  credit_of_wave_.pop_front();
}

}  // namespace warpgrind::cpu
