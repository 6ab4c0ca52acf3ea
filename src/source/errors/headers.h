// The headers that short programs most often need, and the names by which to tell.
#pragma once

#include <array>
#include <string_view>

namespace warpgrind::source {

struct Header {
  std::string_view name;
  std::string_view declares;
};
inline constexpr auto headers = std::to_array<Header>({
    {"cstdio", "printf fprintf puts scanf fopen FILE stderr stdout"},
    {"cassert", "assert"},
    {"cstdint", "uint8_t uint16_t uint32_t uint64_t uintptr_t"},
    {"cfloat", "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON"},
    {"iostream", "cout cerr cin endl"},
    {"vector", "vector"},
    {"string", "string"},
    {"numeric", "iota accumulate"},
    {"cuda_fp16.h", "half __half half2 __half2 __float2half __half2float"},
    {"cuda_bf16.h", "__nv_bfloat16 __float2bfloat16"},
    {"cublas_v2.h", "cublasHandle_t cublasCreate"},
    {"curand_kernel.h", "curandState curandState_t curand_init curand_uniform"},
    {"thrust/device_vector.h", "device_vector"},
    {"thrust/host_vector.h", "host_vector"},
});

}  // namespace warpgrind::source
