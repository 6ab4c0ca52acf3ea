// Prints what a call of the runtime returns.
#pragma once
#include <cstdio>

#define TRY(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, cudaPeekAtLastError())

inline void show(const char* call, cudaError_t status) {
  const cudaError_t last = cudaGetLastError();
  std::printf("%s -> %s", call, cudaGetErrorName(status));
  if (last != status) std::printf(", last error %s", cudaGetErrorName(last));
  std::printf("\n");
}
