#pragma once

#include <cstddef>

namespace warpgrind::runtime {

// How many threads the process has, besides those that this library started.
size_t count_program_threads();

}  // namespace warpgrind::runtime
