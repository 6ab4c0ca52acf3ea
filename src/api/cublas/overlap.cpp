// cuBLAS documents that the output of a product must not overlap an input, nor another output of its batch. It does
// not check that.
#include "finding/compose.h"

#include <algorithm>
#include <cstdlib>

#include "api/cublas/blas.h"

namespace warpgrind::cublas {
namespace {

struct Stretch {
  Address begin;
  Address end;
  const Matrix* matrix;
  bool is_output;
};

void add_columns(const Matrix& matrix, bool is_output, std::vector<Stretch>& stretches) {
  const uint64_t size = matrix.rows * size_of(matrix.type);
  const uint64_t step = std::abs(matrix.leading) * size_of(matrix.type);
  const Address begin = address_of(matrix.pointer);
  if (size == 0 || matrix.columns == 0) return;
  if (step <= size)
    return stretches.push_back({begin, begin + size + ((matrix.columns - 1) * step), &matrix, is_output});
  for (int64_t column = 0; column < matrix.columns; ++column) {
    stretches.push_back({begin + (column * step), begin + (column * step) + size, &matrix, is_output});
  }
}

}  // namespace

void check_apart(Call& call, std::span<const Matrix> inputs, std::span<const Matrix> outputs) {
  std::vector<Stretch> stretches;
  for (const Matrix& input : inputs) add_columns(input, false, stretches);
  for (const Matrix& output : outputs) add_columns(output, true, stretches);
  std::ranges::sort(stretches, {}, &Stretch::begin);
  // Of the inputs so far and of the outputs so far: the one that reaches furthest.
  std::array<Stretch, 2> furthest{};
  for (const Stretch& next : stretches) {
    const Stretch& other = furthest[next.is_output && furthest[0].end > next.begin ? 0 : 1];
    if (other.end > next.begin) {
      const auto [output, second] = next.is_output ? std::pair(next, other) : std::pair(other, next);
      Finding finding = call.misuse(
          Error::invalid_value,
          second.is_output ? compose("writes each {} of its batch, and two of them overlap", output.matrix->role)
                           : compose("writes {} where it also reads {}", output.matrix->role, second.matrix->role),
          second.is_output
              ? "give each product an output of its own: with strides, that takes at least `ldc * n` elements"
              : "write the result to a buffer of its own");
      finding.label = "the call succeeds, and its result is undefined";
      return call.context.log.report(std::move(finding));
    }
    if (Stretch& own = furthest[next.is_output ? 1 : 0]; next.end > own.end) own = next;
  }
}

}  // namespace warpgrind::cublas
