#include "gpu/tensor_maps.h"

#include <algorithm>

#include "gpu/driver.h"

namespace warpgrind::gpu {
namespace {

constexpr size_t most_recent = 1 << 16;

CUtensorMapDataType type_of(TensorMap::Element element) {
  switch (element) {
    case TensorMap::Element::f32_ftz: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ;
    case TensorMap::Element::f64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    case TensorMap::Element::bf16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    default: return static_cast<CUtensorMapDataType>(element);
  }
}

template <class To, class From, size_t Size>
std::array<To, Size> widened(const std::array<From, Size>& values) {
  std::array<To, Size> result{};
  std::ranges::copy(values, result.begin());
  return result;
}

}  // namespace

TensorMaps::Key TensorMaps::key_of(std::span<const std::byte, TensorMap::bytes> bytes) {
  Key key{};
  std::ranges::copy(bytes, key.begin());
  // The bit of `TensorMap::spare` that libraries clear.
  key[10] &= ~std::byte{0x20};
  return key;
}

void TensorMaps::encode(const TensorMap& map, std::span<std::byte, TensorMap::bytes> bytes) {
  auto* const place = reinterpret_cast<CUtensorMap*>(bytes.data());
  auto extents = widened<cuuint64_t>(map.last_indices);
  for (cuuint64_t& extent : extents) ++extent;
  const auto steps = widened<cuuint32_t>(map.steps);
  const auto interleave = static_cast<CUtensorMapInterleave>(map.interleave);
  const auto swizzle = static_cast<CUtensorMapSwizzle>(map.swizzle);
  const auto fill = static_cast<CUtensorMapFloatOOBfill>(map.fills_with_nan);
  if (map.pixels == 0) {
    WARPGRIND_DRIVER(cuTensorMapEncodeTiled, place, type_of(map.element), map.rank(), pointer_to(map.address),
                     extents.data(), map.strides.data(), widened<cuuint32_t>(map.box).data(), steps.data(), interleave,
                     swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill);
  } else {
    WARPGRIND_DRIVER(cuTensorMapEncodeIm2col, place, type_of(map.element), map.rank(), pointer_to(map.address),
                     extents.data(), map.strides.data(), widened<int>(map.lower_corner).data(),
                     widened<int>(map.upper_corner).data(), map.box[0], map.pixels, steps.data(), interleave, swizzle,
                     CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill);
  }
  if (recent_.size() == most_recent) older_ = std::exchange(recent_, {});
  recent_[key_of(bytes)] = map;
}

TensorMap TensorMaps::decode(std::span<const std::byte, TensorMap::bytes> bytes) const {
  const Key key = key_of(bytes);
  for (const auto* known : {&recent_, &older_}) {
    if (const auto found = known->find(key); found != known->end()) return found->second;
  }
  return {};
}

}  // namespace warpgrind::gpu
