// Values in straight code as sums of unknowns and a constant, to find addresses that differ only by the constant.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "ptx/module.h"

namespace warpgrind::gpu {

// Arithmetic wraps, as the device's does.
struct LinearForm {
  using Terms = std::map<uint32_t, uint64_t>;  // The factor of each unknown.

  // `factor * widen(unknown + constant)`. The constant can be taken out only if the 32-bit sum does not wrap.
  struct Index {
    uint32_t unknown = 0;
    uint64_t factor = 0;  // 0 where there is no such term.
    int32_t constant = 0;

    bool operator==(const Index&) const = default;
  };

  Terms terms;
  Index index;
  uint64_t constant = 0;

  bool operator==(const LinearForm&) const = default;
  bool differs_by_constant_from(const LinearForm& other) const {
    return terms == other.terms && index.unknown == other.index.unknown && index.factor == other.index.factor;
  }
  // The three differ only in the factor of one unknown, which is least in `low` and greatest in `high`.
  bool lies_between(const LinearForm& low, const LinearForm& high) const;
  // All constants together, supposing that the index does not wrap.
  int64_t displacement() const { return static_cast<int64_t>(constant + (index.factor * index.constant)); }
};

class LinearForms {
 public:
  explicit LinearForms(const ptx::Function& function) : function_(function) {}

  // After the instructions so far.
  LinearForm of(const ptx::Operand& operand);
  void step_over(const ptx::Instruction& instruction);

 private:
  LinearForm fresh() { return {{{unknowns_++, 1}}}; }
  uint32_t unknown_for(const LinearForm::Terms& terms, int64_t constant, bool is_signed);
  LinearForm sum(LinearForm a, LinearForm b);
  LinearForm widened(const LinearForm& narrow, bool is_signed);
  LinearForm result_of(const ptx::Instruction& instruction);

  const ptx::Function& function_;
  uint32_t unknowns_ = 1;
  std::unordered_map<uint32_t, LinearForm> registers_;
  std::map<std::pair<std::string, uint32_t>, LinearForm> symbols_;
  std::map<std::tuple<LinearForm::Terms, int64_t, bool>, uint32_t> widenings_;
};

}  // namespace warpgrind::gpu
