#include "race/arena.h"

#include <algorithm>
#include <mutex>

namespace warpgrind::race {
namespace {

constexpr size_t first_chunk = size_t{16} << 10;
constexpr size_t large_chunk = size_t{4} << 20;
constexpr size_t max_spare_chunks = 32;

struct Spares {
  std::mutex mutex;
  std::vector<Pages> chunks;
};

// Never destroyed: programs call CUDA from static destructors.
Spares& spares() {
  static auto* const all = new Spares;
  return *all;
}

void give_back(Pages& chunk) {
  if (chunk.size() != large_chunk) return;
  const std::lock_guard lock(spares().mutex);
  if (spares().chunks.size() < max_spare_chunks) spares().chunks.push_back(std::move(chunk));
}

}  // namespace

Arena::~Arena() { std::ranges::for_each(chunks_, give_back); }

void Arena::clear() {
  used_ = 0;
  if (chunks_.size() <= 1) return;
  std::for_each(chunks_.begin(), chunks_.end() - 1, give_back);
  chunks_.erase(chunks_.begin(), chunks_.end() - 1);
}

void Arena::grow(size_t size) {
  used_ = 0;
  size = std::max(size, chunks_.empty() ? first_chunk : std::min(large_chunk, 16 * chunks_.back().size()));
  if (size == large_chunk) {
    const std::lock_guard lock(spares().mutex);
    if (!spares().chunks.empty()) {
      chunks_.push_back(std::move(spares().chunks.back()));
      spares().chunks.pop_back();
      return;
    }
  }
  chunks_.emplace_back(size);
}

}  // namespace warpgrind::race
