// The toolkit's declarations, and how we export their namesakes.
#pragma once

#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#include <library_types.h>
#pragma GCC visibility pop

#define WARPGRIND_API extern "C" [[gnu::visibility("default")]]

// Begins the definition of a function whose signature differs between the toolkits that programs may be built with.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPGRIND_API_AS(symbol, name, parameters)       \
  WARPGRIND_API cudaError_t name parameters asm(symbol); \
  cudaError_t name parameters
// NOLINTEND(bugprone-macro-parentheses)
