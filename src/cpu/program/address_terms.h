// How a kernel computes the addresses of its accesses to global memory, as far as that is plain index arithmetic.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/program/reach.h"

namespace warpgrind::cpu {

struct AddressTerms {
  using Id = uint32_t;
  static constexpr uint32_t max_loops = 12;

  struct Term {
    // clang-format off
    enum class Kind : uint8_t {
      unknown,
      constant,   // `bits`
      parameter,  // As in a `Seed`: at offset `index`, with its form in `bits`.
      special,    // The register numbered `index`.
      counter,    // `left` in the first turn of loop `index`, and `right` more in each further one.
      add, subtract, multiply, shift_left, shift_right, bit_and, divide, remainder, extend, truncate,
    };
    // clang-format on

    Kind kind = Kind::unknown;
    bool wide = false;
    bool is_signed = false;  // Of its inputs.
    Id left = 0;
    Id right = 0;
    uint32_t index = 0;
    uint64_t bits = 0;
  };

  // `left + gap <= right`
  struct Bound {
    Id left = 0;
    Id right = 0;
    uint8_t gap = 0;
    bool is_signed = false;
  };

  struct Access {
    PointerSources sources;
    Id address = 0;
    uint64_t offset = 0;  // Added to the address.
    uint32_t width = 0;
    bool writes = false;
    bool is_ordinary = false;   // Nothing but another thread's access can make it wrong.
    std::vector<Bound> bounds;  // They hold wherever it runs; the outermost comes first.
  };

  std::vector<Term> terms{1};             // The first is unknown.
  std::vector<std::vector<Bound>> loops;  // For each: what holds in every turn but the last.
  std::vector<Access> accesses;           // Empty where some access may reach any allocation.
};

}  // namespace warpgrind::cpu
