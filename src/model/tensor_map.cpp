#include "model/tensor_map.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace warpgrind {
namespace {

std::mutex places_mutex;

std::vector<HostStack>& places() {
  // Never destroyed: programs call CUDA from static destructors.
  static auto& all = *new std::vector<HostStack>(1);
  return all;
}

}  // namespace

uint32_t TensorMap::element_size() const {
  constexpr std::array sizes = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return sizes[static_cast<size_t>(element)];
}

uint64_t TensorMap::reach() const {
  uint64_t size = extent(0) * element_size();
  for (uint32_t i = 1; i < rank(); ++i) size += last_indices[i] * strides[i - 1];
  return size;
}

bool TensorMap::is_sound() const {
  if (rank() > most_dimensions || element > Element::tf32_ftz || swizzle > 3 || address % 16 != 0) return false;
  for (uint32_t i = 0; i < rank(); ++i) {
    if (box[i] - 1U >= 256 || steps[i] - 1U >= 8 || (i != 0 && strides[i - 1] % 16 != 0)) return false;
  }
  return interleave != 0 || box[0] * element_size() % 16 == 0;
}

uint32_t note_place_of_tensor_map(const HostStack& stack) {
  const std::lock_guard lock(places_mutex);
  const auto number = static_cast<uint32_t>(std::ranges::find(places(), stack) - places().begin());
  if (number == places().size()) places().push_back(stack);
  return number;
}

HostStack place_of_tensor_map(uint32_t number) {
  const std::lock_guard lock(places_mutex);
  return number < places().size() ? places()[number] : HostStack();
}

}  // namespace warpgrind
