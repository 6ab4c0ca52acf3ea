// The one use of Eigen, which is slow to compile.
#include <Eigen/Core>

#include "api/cublas/blas.h"

namespace warpgrind::cublas {
namespace {

Eigen::MatrixXd oriented(const Values& values, bool transpose) {
  const Eigen::Map<const Eigen::MatrixXd> matrix(values.elements.data(), values.rows, values.columns);
  return transpose ? Eigen::MatrixXd(matrix.transpose()) : Eigen::MatrixXd(matrix);
}

}  // namespace

Values product(double alpha, const Values& a, bool transpose_a, const Values& b, bool transpose_b) {
  Values result{transpose_a ? a.columns : a.rows, transpose_b ? b.rows : b.columns};
  result.elements.resize(result.rows * result.columns);
  // As in BLAS, the factors then count for nothing, whatever they hold.
  if (alpha == 0) return result;
  Eigen::Map<Eigen::MatrixXd> target(result.elements.data(), result.rows, result.columns);
  target.noalias() = oriented(a, transpose_a) * oriented(b, transpose_b);
  for (double& element : result.elements) element *= alpha;
  return result;
}

}  // namespace warpgrind::cublas
