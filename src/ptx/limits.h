// What `parse` accepts. Each limit is far above what compilers produce, and bounds the time or memory that it takes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpgrind::ptx::limits {

inline constexpr size_t text_size = size_t{1} << 31;
// Of blocks, initialisers, operands and expressions.
inline constexpr uint32_t nesting = 128;
// Of calls that the compiler inlined; deeper ones count as part of their caller.
inline constexpr uint32_t inline_depth = 256;
inline constexpr uint64_t variable_size = uint64_t{1} << 40;
// A module may declare this many registers, and initialise this many bytes, beyond what its length accounts for.
inline constexpr uint64_t spare_registers = uint64_t{1} << 20;
inline constexpr uint64_t spare_initial_bytes = uint64_t{1} << 28;

}  // namespace warpgrind::ptx::limits
