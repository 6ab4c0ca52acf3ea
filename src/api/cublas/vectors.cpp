// Levels 1 and 2: routines on vectors, and on a matrix and a vector.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/cublas/blas.h"

namespace warpgrind::cublas {
namespace {

// The arguments that name a vector.
struct Strided {
  const void* pointer;
  int step;
};

// What every routine starts from.
struct Routine {
  Routine(Call& call, void* handle, cudaDataType type) : call(call), context(context_of(call, handle)), type(type) {}

  Matrix vector(std::string_view role, int size, Strided given) const {
    return vector_at(role, given.pointer, type, std::max(size, 0), given.step);
  }
  // Routines on one vector take it as empty where its step is not positive.
  Matrix only_vector(int size, Strided given) const { return vector("vector x", given.step > 0 ? size : 0, given); }
  Matrix matrix(const void* pointer, int rows, int columns, int leading) const {
    return checked(call, {"matrix A", pointer, type, rows, columns, leading});
  }
  Scalar scalar(const void* pointer) const { return {call, context, pointer, type}; }

  Call& call;
  const BlasHandle& context;
  cudaDataType type;
};

void axpy(const Routine& r, int n, const void* factor, Strided from, Strided to) {
  run(r.call, r.context, to.pointer,
      [alpha = r.scalar(factor), x = r.vector("vector x", n, from), y = r.vector("vector y", n, to)](Memory& memory) {
        const double scale = alpha.value(memory);
        if (scale == 0) return;
        Values values = memory.load(x);
        for (double& element : values.elements) element *= scale;
        accumulate(memory, std::move(values), 1, y);
      });
}

void scal(const Routine& r, int n, const void* factor, Strided vector) {
  run(r.call, r.context, vector.pointer, [alpha = r.scalar(factor), x = r.only_vector(n, vector)](Memory& memory) {
    accumulate(memory, {1, x.columns, std::vector<double>(x.columns)}, alpha.value(memory), x);
  });
}

void copy(const Routine& r, int n, Strided from, Strided to, bool swap = false) {
  run(r.call, r.context, to.pointer,
      [=, x = r.vector("vector x", n, from), y = r.vector("vector y", n, to)](Memory& memory) {
        const Values moved = memory.load(x);
        if (swap) memory.store(x, memory.load(y));
        memory.store(y, moved);
      });
}

void rot(const Routine& r, int n, Strided first, Strided second, const void* cosine, const void* sine) {
  run(r.call, r.context, first.pointer,
      [x = r.vector("vector x", n, first), y = r.vector("vector y", n, second), c = r.scalar(cosine),
       s = r.scalar(sine)](Memory& memory) {
        Values xs = memory.load(x);
        Values ys = memory.load(y);
        const double along = c.value(memory);
        const double across = s.value(memory);
        for (size_t i = 0; i < xs.elements.size(); ++i) {
          const double old = xs.elements[i];
          xs.elements[i] = (along * old) + (across * ys.elements[i]);
          ys.elements[i] = (along * ys.elements[i]) - (across * old);
        }
        memory.store(x, xs);
        memory.store(y, ys);
      });
}

void dot(const Routine& r, int n, Strided first, Strided second, void* result) {
  run_for_result(r.call, r.context, result,
                 [=, x = r.vector("vector x", n, first), y = r.vector("vector y", n, second)](Memory& memory) {
                   const std::vector<double> xs = memory.load(x).elements;
                   const std::vector<double> ys = memory.load(y).elements;
                   memory.give_result(result, x.type, std::inner_product(xs.begin(), xs.end(), ys.begin(), 0.0));
                 });
}

// Folds the magnitudes of the elements into one number.
void measure(const Routine& r, int n, Strided vector, void* result, double (*fold)(double, double)) {
  run_for_result(r.call, r.context, result, [=, x = r.only_vector(n, vector)](Memory& memory) {
    double total = 0;
    for (const double element : memory.load(x).elements) total = fold(total, std::abs(element));
    memory.give_result(result, x.type, total);
  });
}

double by_sum(double total, double magnitude) { return total + magnitude; }
double by_length(double total, double magnitude) { return std::hypot(total, magnitude); }

// Counts from 1, and gives the first of equals.
void find_extreme(const Routine& r, int n, Strided vector, int* result, double direction) {
  run_for_result(r.call, r.context, result, [=, x = r.only_vector(n, vector)](Memory& memory) {
    const std::vector<double> xs = memory.load(x).elements;
    const auto best = std::ranges::max_element(xs, {}, [&](double element) { return direction * std::abs(element); });
    memory.give_result(result, CUDA_R_32I, xs.empty() ? 0 : static_cast<double>(best - xs.begin() + 1));
  });
}

void gemv(const Routine& r, int operation, const Matrix& a, const void* alpha_at, Strided from, const void* beta_at,
          Strided to) {
  const bool transposed = transposes(r.call, operation);
  if (a.rows == 0 || a.columns == 0) return;
  run(r.call, r.context, to.pointer,
      [=, alpha = r.scalar(alpha_at), beta = r.scalar(beta_at),
       x = r.vector("vector x", transposed ? a.rows : a.columns, from),
       y = r.vector("vector y", transposed ? a.columns : a.rows, to)](Memory& memory) {
        accumulate(memory, product(alpha.value(memory), memory.load(a), transposed, memory.load(x), true),
                   beta.value(memory), y);
        if (alpha.value(memory) != 0) check_apart(memory.call(), std::array{a, x}, std::array{y});
      });
}

void ger(const Routine& r, const Matrix& a, const void* alpha_at, Strided first, Strided second) {
  run(r.call, r.context, a.pointer,
      [=, alpha = r.scalar(alpha_at), x = r.vector("vector x", a.rows, first),
       y = r.vector("vector y", a.columns, second)](Memory& memory) {
        accumulate(memory, product(alpha.value(memory), memory.load(x), true, memory.load(y), false), 1, a);
      });
}

constexpr int upper_fill = 1;
constexpr int unit_diagonal = 1;

void symv(const Routine& r, int fill, const Matrix& a, const void* alpha_at, Strided from, const void* beta_at,
          Strided to) {
  run(r.call, r.context, to.pointer,
      [=, alpha = r.scalar(alpha_at), beta = r.scalar(beta_at), x = r.vector("vector x", a.rows, from),
       y = r.vector("vector y", a.rows, to)](Memory& memory) {
        Values whole = memory.load(a);
        for (int64_t i = 0; i < a.rows; ++i) {
          for (int64_t j = 0; j < i; ++j)
            whole.at(i, j) = whole.at(j, i) = fill == upper_fill ? whole.at(j, i) : whole.at(i, j);
        }
        accumulate(memory, product(alpha.value(memory), whole, false, memory.load(x), true), beta.value(memory), y);
      });
}

struct Triangle {
  int fill;
  int operation;
  int diagonal;
};

// Replaces x by op(A) x, or by the solution y of op(A) y = x.
void triangular(const Routine& r, Triangle shape, const Matrix& a, Strided vector, bool solve) {
  const bool transposed = transposes(r.call, shape.operation);
  const bool upper = (shape.fill == upper_fill) != transposed;
  run(r.call, r.context, vector.pointer, [=, x = r.vector("vector x", a.rows, vector)](Memory& memory) {
    Values stored = memory.load(a);
    Values values = memory.load(x);
    std::vector<double>& xs = values.elements;
    for (int64_t done = 0; done < a.rows; ++done) {
      // Solving needs the other elements new, and multiplying needs them old.
      const int64_t i = upper == solve ? a.rows - 1 - done : done;
      double rest = 0;
      for (int64_t j = upper ? i + 1 : 0; j < (upper ? a.rows : i); ++j)
        rest += (transposed ? stored.at(j, i) : stored.at(i, j)) * xs[j];
      const double diagonal = shape.diagonal == unit_diagonal ? 1 : stored.at(i, i);
      xs[i] = solve ? (xs[i] - rest) / diagonal : (xs[i] * diagonal) + rest;
    }
    memory.store(x, values);
  });
}

}  // namespace

// Defines a routine in single and double precision. Its body has `r`, the `Routine`.
#define WARPGRIND_PRECISION(name, type, parameters, body) \
  WARPGRIND_BLAS(name, parameters) {                      \
    return serve([&](Call& call) {                        \
      const Routine r(call, handle, type);                \
      body;                                               \
    });                                                   \
  }
#define WARPGRIND_BLAS_PAIR(single_name, double_name, parameters, body) \
  WARPGRIND_PRECISION(single_name, CUDA_R_32F, parameters, body)        \
  WARPGRIND_PRECISION(double_name, CUDA_R_64F, parameters, body)

// clang-format off
WARPGRIND_BLAS_PAIR(cublasSaxpy_v2, cublasDaxpy_v2,
    (void* handle, int n, void* alpha, void* x, int incx, void* y, int incy),
    axpy(r, n, alpha, {x, incx}, {y, incy}))
WARPGRIND_BLAS_PAIR(cublasSscal_v2, cublasDscal_v2,
    (void* handle, int n, void* alpha, void* x, int incx),
    scal(r, n, alpha, {x, incx}))
WARPGRIND_BLAS_PAIR(cublasScopy_v2, cublasDcopy_v2,
    (void* handle, int n, void* x, int incx, void* y, int incy),
    copy(r, n, {x, incx}, {y, incy}))
WARPGRIND_BLAS_PAIR(cublasSswap_v2, cublasDswap_v2,
    (void* handle, int n, void* x, int incx, void* y, int incy),
    copy(r, n, {x, incx}, {y, incy}, true))
WARPGRIND_BLAS_PAIR(cublasSrot_v2, cublasDrot_v2,
    (void* handle, int n, void* x, int incx, void* y, int incy, void* c, void* s),
    rot(r, n, {x, incx}, {y, incy}, c, s))
WARPGRIND_BLAS_PAIR(cublasSdot_v2, cublasDdot_v2,
    (void* handle, int n, void* x, int incx, void* y, int incy, void* result),
    dot(r, n, {x, incx}, {y, incy}, result))
WARPGRIND_BLAS_PAIR(cublasSasum_v2, cublasDasum_v2,
    (void* handle, int n, void* x, int incx, void* result),
    measure(r, n, {x, incx}, result, by_sum))
WARPGRIND_BLAS_PAIR(cublasSnrm2_v2, cublasDnrm2_v2,
    (void* handle, int n, void* x, int incx, void* result),
    measure(r, n, {x, incx}, result, by_length))
WARPGRIND_BLAS_PAIR(cublasIsamax_v2, cublasIdamax_v2,
    (void* handle, int n, void* x, int incx, int* result),
    find_extreme(r, n, {x, incx}, result, 1))
WARPGRIND_BLAS_PAIR(cublasIsamin_v2, cublasIdamin_v2,
    (void* handle, int n, void* x, int incx, int* result),
    find_extreme(r, n, {x, incx}, result, -1))
WARPGRIND_BLAS_PAIR(cublasSgemv_v2, cublasDgemv_v2,
    (void* handle, int op, int m, int n, void* alpha, void* a, int lda, void* x, int incx, void* beta, void* y, int incy),
    const Promise promise(y); gemv(r, op, r.matrix(a, m, n, lda), alpha, {x, incx}, beta, {y, incy}))
WARPGRIND_BLAS_PAIR(cublasSger_v2, cublasDger_v2,
    (void* handle, int m, int n, void* alpha, void* x, int incx, void* y, int incy, void* a, int lda),
    ger(r, r.matrix(a, m, n, lda), alpha, {x, incx}, {y, incy}))
WARPGRIND_BLAS_PAIR(cublasSsymv_v2, cublasDsymv_v2,
    (void* handle, int fill, int n, void* alpha, void* a, int lda, void* x, int incx, void* beta, void* y, int incy),
    const Promise promise(y); symv(r, fill, r.matrix(a, n, n, lda), alpha, {x, incx}, beta, {y, incy}))
WARPGRIND_BLAS_PAIR(cublasStrmv_v2, cublasDtrmv_v2,
    (void* handle, int fill, int op, int diagonal, int n, void* a, int lda, void* x, int incx),
    triangular(r, {fill, op, diagonal}, r.matrix(a, n, n, lda), {x, incx}, false))
WARPGRIND_BLAS_PAIR(cublasStrsv_v2, cublasDtrsv_v2,
    (void* handle, int fill, int op, int diagonal, int n, void* a, int lda, void* x, int incx),
    triangular(r, {fill, op, diagonal}, r.matrix(a, n, n, lda), {x, incx}, true))
// clang-format on

}  // namespace warpgrind::cublas
