// How the driver API is exported. Handles and numbers are those of the runtime, so most functions only pass the call
// on.
#pragma once

#include <cuda.h>

#include <bit>
#include <type_traits>

#include "api/cudart/serve.h"

namespace warpgrind::driver {

using namespace cudart;

extern const Api driver_api;

// What a function needs before it can be called.
void nothing(Call& call);
void initialised(Call& call);
void current_context(Call& call);

inline void* pointer_at(CUdeviceptr address) { return pointer_to(address); }

constexpr std::string_view without_version(std::string_view symbol) { return symbol.substr(0, symbol.find("_v")); }

template <class Parameter>
Parameter from_register(uintptr_t bits) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return std::bit_cast<Parameter>(bits);
  } else {
    return static_cast<Parameter>(bits);
  }
}

template <class... Parameters>
cudaError_t pass_on(cudaError_t (*function)(Parameters...), const std::array<uintptr_t, 6>& registers) {
  static_assert(sizeof...(Parameters) <= 6);
  return [&]<size_t... index>(std::index_sequence<index...> /*all*/) {
    return function(from_register<Parameters>(registers[index])...);
  }(std::index_sequence_for<Parameters...>());
}

}  // namespace warpgrind::driver

// The stand-in library jumps from `symbol` to `warpgrind_symbol`. The body gives a `cudaError_t`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DRIVER(symbol, needs, parameters, ...)                                                       \
  WARPGRIND_API CUresult warpgrind_##symbol parameters {                                             \
    const api::Guise guise(driver_api, without_version(#symbol), __builtin_frame_address(0), needs); \
    return static_cast<CUresult>(__VA_ARGS__);                                                       \
  }                                                                                                  \
  WARPGRIND_TWIN(warpgrind_##symbol, _ptsz)                                                          \
  WARPGRIND_TWIN(warpgrind_##symbol, _ptds)

// The same with statements, which have a `call`.
#define DRIVER_SERVES(symbol, needs, parameters, ...) \
  DRIVER(symbol, needs, parameters, serve([&]([[maybe_unused]] Call& call) { __VA_ARGS__; }))

// For a function whose parameters, all integers and pointers, mean what those of the runtime's do.
#define DRIVER_LIKE(symbol, needs, function)                                                            \
  DRIVER(symbol, needs, (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f), \
         pass_on(function, {a, b, c, d, e, f}))
// NOLINTEND(bugprone-macro-parentheses)
