#pragma once

#include <xmmintrin.h>

namespace warpgrind::cpu {

// Device code runs on the program's threads too, and must not inherit its rounding mode or flush-to-zero.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : saved_(_mm_getcsr()) { _mm_setcsr(_MM_MASK_MASK); }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
};

}  // namespace warpgrind::cpu
