#pragma once

#include <cstdint>

#include "memory/allocation.h"

namespace warpgrind {

// The bytes that a copy, a memset or a library call takes from one pointer: slices of rows.
struct Box {
  Address begin = 0;
  uint64_t width = 0;  // In bytes.
  uint64_t height = 1;
  uint64_t depth = 1;
  uint64_t pitch = width;
  uint64_t slice_pitch = pitch * height;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
  bool is_unbroken() const { return (height == 1 || pitch == width) && (depth == 1 || slice_pitch == width * height); }
  uint64_t rows() const { return height * depth; }
  uint64_t offset_of_row(uint64_t row) const { return (row / height * slice_pitch) + (row % height * pitch); }

  // From the first byte to just past the last; the largest number where that overflows.
  uint64_t span() const {
    if (empty()) return 0;
    uint64_t slices = 0;
    uint64_t rows = 0;
    uint64_t total = 0;
    const bool overflows = __builtin_mul_overflow(depth - 1, slice_pitch, &slices) ||
                           __builtin_mul_overflow(height - 1, pitch, &rows) ||
                           __builtin_add_overflow(slices, rows, &total) || __builtin_add_overflow(total, width, &total);
    return overflows ? UINT64_MAX : total;
  }

  // Calls `visit(offset, size)` for stretches that together make up the box.
  template <class Visit>
  void for_each_stretch(const Visit& visit) const {
    if (empty()) return;
    if (is_unbroken()) return visit(uint64_t{0}, span());
    for (uint64_t row = 0; row < rows(); ++row) visit(offset_of_row(row), width);
  }
};

}  // namespace warpgrind
