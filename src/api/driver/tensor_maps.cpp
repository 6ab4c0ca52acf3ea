// The rules are those that `cuda.h` lists for these functions.
#include <span>

#include "api/driver/serve.h"
#include "model/tensor_map.h"

namespace warpgrind::driver {
namespace {

using Element = TensorMap::Element;

struct Tensor {
  CUtensorMapDataType type;
  uint32_t rank;
  void* address;
  const uint64_t* extents;
  const uint64_t* strides;
  const uint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

void require_multiple(Call& call, std::string_view what, uint64_t bytes, uint64_t unit, std::string_view help) {
  if (bytes % unit != 0)
    call.fail(Error::invalid_value, compose("is given {} of {} bytes, which is no multiple of {}", what, bytes, unit),
              std::string(help));
}

uint32_t alignment_for(const TensorMap& map) { return map.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16; }

void set_address(Call& call, TensorMap& map, const void* address) {
  call.require_that(address_of(address) % alignment_for(map) == 0, Error::invalid_value,
                    "is given a tensor whose address is no multiple of {}", alignment_for(map));
  map.address = address_of(address);
  map.encoded_at = note_place_of_tensor_map(call.about().stack);
}

TensorMap describe(Call& call, const Tensor& given, uint32_t least_rank) {
  using enum Element;
  constexpr std::array elements = {u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz};
  const Architecture& architecture = call.context.architecture();
  if (!architecture.has_clusters()) {
    call.fail(Error::not_supported,
              compose("is called on compute capability {}, which has no tensor maps", architecture.capability()),
              "name a newer GPU, as with `--arch sm_90a`");
  }
  if (architecture.number > newest_modelled &&
      (given.type >= elements.size() || given.swizzle > CU_TENSOR_MAP_SWIZZLE_128B))
    call.unsupported("with a packed type or a swizzle of compute capability 10.0");
  call.require_between("the data type", given.type, 0, elements.size() - 1);
  call.require_between("the interleave", given.interleave, 0, CU_TENSOR_MAP_INTERLEAVE_32B);
  call.require_between("the swizzle", given.swizzle, 0, CU_TENSOR_MAP_SWIZZLE_128B);
  call.require_between("the L2 promotion", given.promotion, 0, CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  call.require_between("the fill", given.fill, 0, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  call.require_between("the rank", given.rank, given.interleave != 0 ? 3 : least_rank, TensorMap::most_dimensions);
  TensorMap map{.last_dimension = static_cast<uint8_t>(given.rank - 1),
                .element = elements[given.type],
                .interleave = static_cast<uint8_t>(given.interleave),
                .swizzle = static_cast<uint8_t>(given.swizzle),
                .fills_with_nan = static_cast<uint8_t>(given.fill)};
  call.require(map.fills_with_nan == 0 || map.element >= f16, "is asked to fill a tensor of integers with NaN");
  set_address(call, map, given.address);
  for (uint32_t i = 0; i < given.rank; ++i) {
    call.require_between(fmt::format("`globalDim[{}]`", i), static_cast<int64_t>(call.at(given.extents + i)), 1,
                         int64_t{1} << 32);
    call.require_between(fmt::format("`elementStrides[{}]`", i), call.at(given.steps + i), 1, 8);
    map.last_indices[i] = given.extents[i] - 1;
    map.steps[i] = given.steps[i];
    if (i == 0) continue;
    call.require_between(fmt::format("`globalStrides[{}]`", i - 1),
                         static_cast<int64_t>(call.at(given.strides + i - 1)), 0, (int64_t{1} << 40) - 1);
    require_multiple(call, "a stride", map.strides[i - 1] = given.strides[i - 1], alignment_for(map),
                     "strides count bytes, not elements, and start with the second dimension; pad each row if need be");
  }
  return map;
}

void set_box(Call& call, TensorMap& map, uint32_t dimension, uint32_t size, std::string_view name) {
  call.require_between(name, size, 1, 256);
  map.box[dimension] = size;
  if (dimension != 0 || map.interleave != 0) return;
  const uint32_t bytes = size * map.element_size();
  require_multiple(call, "a box with rows", bytes, 16, "the first size of the box is the innermost: widen it");
  if (const uint32_t span = 16U << map.swizzle; map.swizzle != 0 && bytes > span) {
    call.fail(Error::invalid_value, compose("is given a box with rows of {} bytes, and a swizzle of {}", bytes, span),
              "a row of the box must fit the swizzle: make the box narrower, and copy several");
  }
}

std::span<std::byte, TensorMap::bytes> bytes_at(Call& call, CUtensorMap* place) {
  call.require(address_of(place) % TensorMap::alignment == 0,
               "is given a `CUtensorMap` that is not aligned to 64 bytes");
  return std::as_writable_bytes(std::span<CUtensorMap, 1>(&call.at(place), 1));
}

void encode_tiled(Call& call, CUtensorMap* place, const Tensor& given, const uint32_t* box) {
  TensorMap map = describe(call, given, 1);
  for (uint32_t i = 0; i < given.rank; ++i) set_box(call, map, i, call.at(box + i), fmt::format("`boxDim[{}]`", i));
  call.context.machine->encode(map, bytes_at(call, place));
}

void encode_im2col(Call& call, CUtensorMap* place, const Tensor& given, const int* lower, const int* upper,
                   uint32_t channels, uint32_t pixels) {
  TensorMap map = describe(call, given, 3);
  map.box.fill(1);
  set_box(call, map, 0, channels, "`channelsPerPixel`");
  call.require_between("`pixelsPerColumn`", pixels, 1, 1024);
  map.pixels = pixels;
  const int limit = 1 << ((16 / (given.rank - 2)) - 1);
  for (uint32_t i = 0; i + 2 < given.rank; ++i) {
    for (const int corner : {call.at(lower + i), call.at(upper + i)})
      call.require_between("a corner's offset", corner, -limit, limit - 1);
    call.require(lower[i] < map.extent(i + 1) + upper[i], "is given corners with no pixel between them");
    map.lower_corner[i] = static_cast<int16_t>(lower[i]);
    map.upper_corner[i] = static_cast<int16_t>(upper[i]);
  }
  call.context.machine->encode(map, bytes_at(call, place));
}

void replace_address(Call& call, CUtensorMap* place, const void* address) {
  TensorMap map = call.context.machine->decode(bytes_at(call, place));
  call.require(map.is_sound(), "is given a tensor map that has not been encoded");
  set_address(call, map, address);
  call.context.machine->encode(map, bytes_at(call, place));
}

}  // namespace

// clang-format off
DRIVER_SERVES(cuTensorMapEncodeTiled, initialised,
  (CUtensorMap* map, CUtensorMapDataType type, uint32_t rank, void* address, const uint64_t* extents,
   const uint64_t* strides, const uint32_t* box, const uint32_t* steps, CUtensorMapInterleave interleave,
   CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill),
  encode_tiled(call, map, {type, rank, address, extents, strides, steps, interleave, swizzle, promotion, fill}, box))
DRIVER_SERVES(cuTensorMapEncodeIm2col, initialised,
  (CUtensorMap* map, CUtensorMapDataType type, uint32_t rank, void* address, const uint64_t* extents,
   const uint64_t* strides, const int* lower, const int* upper, uint32_t channels, uint32_t pixels,
   const uint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
   CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill),
  encode_im2col(call, map, {type, rank, address, extents, strides, steps, interleave, swizzle, promotion, fill}, lower,
                upper, channels, pixels))
DRIVER_SERVES(cuTensorMapReplaceAddress, initialised, (CUtensorMap* map, void* address),
  replace_address(call, map, address))
// clang-format on

}  // namespace warpgrind::driver
