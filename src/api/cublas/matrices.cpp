// Level 3: products and sums of matrices.
#include "finding/compose.h"

#include "api/cublas/blas.h"

namespace warpgrind::cublas {
namespace {

// One matrix of each product in a batch.
struct Factor {
  const void* pointer;  // To the first, or to an array of pointers on the device.
  cudaDataType type;
  int leading;
  long long stride = 0;  // In elements.
};

struct Gemm {
  int operation_a;
  int operation_b;
  int m;
  int n;
  int k;
  const void* alpha;
  const void* beta;
  cudaDataType scalar_type;
  Factor a;
  Factor b;
  Factor c;
  int batch = 1;
  bool by_pointers = false;
};

// As it is stored, where op() of it has these sizes.
Matrix stored(Call& call, std::string_view role, const Factor& factor, bool transposed, int rows, int columns) {
  return checked(call, {role, factor.pointer, factor.type, transposed ? columns : rows, transposed ? rows : columns,
                        factor.leading});
}

void gemm(Call& call, void* handle, const Gemm& given) {
  const Promise promise(given.c.pointer);
  const BlasHandle& context = context_of(call, handle);
  const bool transpose_a = transposes(call, given.operation_a);
  const bool transpose_b = transposes(call, given.operation_b);
  call.require_between("the batch count", given.batch, 0);
  const Matrix a = stored(call, "matrix A", given.a, transpose_a, given.m, given.k);
  const Matrix b = stored(call, "matrix B", given.b, transpose_b, given.k, given.n);
  const Matrix c = stored(call, "matrix C", given.c, false, given.m, given.n);
  const Scalar alpha(call, context, given.alpha, given.scalar_type);
  const Scalar beta(call, context, given.beta, given.scalar_type);
  if (given.m == 0 || given.n == 0) return;
  run(call, context, given.c.pointer, [=](Memory& memory) {
    std::vector<Matrix> inputs;
    std::vector<Matrix> outputs;
    for (int index = 0; index < given.batch; ++index) {
      const auto in_batch = [&](Matrix matrix, const Factor& factor) {
        matrix.pointer = given.by_pointers
                             ? memory.pointer_in(factor.pointer, index)
                             : pointer_to(address_of(factor.pointer) + (index * factor.stride * size_of(factor.type)));
        return matrix;
      };
      const Values left = memory.load(inputs.emplace_back(in_batch(a, given.a)));
      const Values right = memory.load(inputs.emplace_back(in_batch(b, given.b)));
      accumulate(memory, product(alpha.value(memory), left, transpose_a, right, transpose_b), beta.value(memory),
                 outputs.emplace_back(in_batch(c, given.c)));
    }
    if (alpha.value(memory) == 0) inputs.clear();
    check_apart(memory.call(), inputs, outputs);
  });
}

// C = alpha op(A) + beta op(B). A matrix whose scalar is 0 need not exist.
void geam(Call& call, void* handle, const Gemm& given) {
  const Promise promise(given.c.pointer);
  const BlasHandle& context = context_of(call, handle);
  const bool transpose_a = transposes(call, given.operation_a);
  const bool transpose_b = transposes(call, given.operation_b);
  const Matrix a = stored(call, "matrix A", given.a, transpose_a, given.m, given.n);
  const Matrix b = stored(call, "matrix B", given.b, transpose_b, given.m, given.n);
  const Matrix c = stored(call, "matrix C", given.c, false, given.m, given.n);
  const Scalar alpha(call, context, given.alpha, given.scalar_type);
  const Scalar beta(call, context, given.beta, given.scalar_type);
  for (const auto& [input, transposed] : {std::pair(a, transpose_a), std::pair(b, transpose_b)}) {
    if (input.pointer != c.pointer || (!transposed && input.leading == c.leading)) continue;
    call.fail(Error::invalid_value,
              compose("works in place on {}, which it may do only with no transpose and the same leading dimension",
                      input.role),
              "write the result to a buffer of its own");
  }
  run(call, context, c.pointer, [=](Memory& memory) {
    Values sum{c.rows, c.columns, std::vector<double>(c.rows * c.columns)};
    const auto add = [&](double scale, const Matrix& matrix, bool transposed) {
      if (scale == 0) return;
      Values values = memory.load(matrix);
      for (int64_t j = 0; j < c.columns; ++j) {
        for (int64_t i = 0; i < c.rows; ++i) sum.at(i, j) += scale * (transposed ? values.at(j, i) : values.at(i, j));
      }
    };
    add(alpha.value(memory), a, transpose_a);
    add(beta.value(memory), b, transpose_b);
    memory.store(c, sum);
  });
}

// Of `alpha` and `beta`, for a `cublasComputeType_t`.
cudaDataType scalar_type_for(int compute_type) {
  switch (compute_type) {
    case 64:
    case 65: return CUDA_R_16F;
    case 70:
    case 71: return CUDA_R_64F;
    case 72:
    case 73: return CUDA_R_32I;
    default: return CUDA_R_32F;
  }
}

}  // namespace

// Defines a routine for one type, which its body knows as `type`.
#define WARPGRIND_TYPED(name, element, parameters, body) \
  WARPGRIND_BLAS(name, parameters) {                     \
    constexpr cudaDataType type = element;               \
    return serve([&](Call& call) { body; });             \
  }
#define WARPGRIND_BLAS_TRIPLE(half_name, single_name, double_name, parameters, body) \
  WARPGRIND_TYPED(half_name, CUDA_R_16F, parameters, body)                           \
  WARPGRIND_TYPED(single_name, CUDA_R_32F, parameters, body)                         \
  WARPGRIND_TYPED(double_name, CUDA_R_64F, parameters, body)

// clang-format off
WARPGRIND_BLAS_TRIPLE(cublasHgemm, cublasSgemm_v2, cublasDgemm_v2,
    (void* handle, int op_a, int op_b, int m, int n, int k, void* alpha, void* a, int lda, void* b, int ldb, void* beta,
     void* c, int ldc),
    gemm(call, handle, {op_a, op_b, m, n, k, alpha, beta, type, {a, type, lda}, {b, type, ldb}, {c, type, ldc}}))
WARPGRIND_BLAS_TRIPLE(cublasHgemmBatched, cublasSgemmBatched, cublasDgemmBatched,
    (void* handle, int op_a, int op_b, int m, int n, int k, void* alpha, void* a, int lda, void* b, int ldb, void* beta,
     void* c, int ldc, int batch),
    gemm(call, handle, {op_a, op_b, m, n, k, alpha, beta, type, {a, type, lda}, {b, type, ldb}, {c, type, ldc}, batch,
                        true}))
WARPGRIND_BLAS_TRIPLE(cublasHgemmStridedBatched, cublasSgemmStridedBatched, cublasDgemmStridedBatched,
    (void* handle, int op_a, int op_b, int m, int n, int k, void* alpha, void* a, int lda, long long stride_a, void* b,
     int ldb, long long stride_b, void* beta, void* c, int ldc, long long stride_c, int batch),
    gemm(call, handle, {op_a, op_b, m, n, k, alpha, beta, type, {a, type, lda, stride_a}, {b, type, ldb, stride_b},
                        {c, type, ldc, stride_c}, batch}))
// clang-format on

WARPGRIND_BLAS(cublasSgemmEx,
               (void* handle, int op_a, int op_b, int m, int n, int k, void* alpha, void* a, cudaDataType a_type,
                int lda, void* b, cudaDataType b_type, int ldb, void* beta, void* c, cudaDataType c_type, int ldc)) {
  return serve([&](Call& call) {
    gemm(call, handle,
         {op_a, op_b, m, n, k, alpha, beta, CUDA_R_32F, {a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc}});
  });
}

WARPGRIND_BLAS(cublasGemmEx, (void* handle, int op_a, int op_b, int m, int n, int k, void* alpha, void* a,
                              cudaDataType a_type, int lda, void* b, cudaDataType b_type, int ldb, void* beta, void* c,
                              cudaDataType c_type, int ldc, int compute_type, int /*algorithm*/)) {
  return serve([&](Call& call) {
    gemm(call, handle,
         {op_a,
          op_b,
          m,
          n,
          k,
          alpha,
          beta,
          scalar_type_for(compute_type),
          {a, a_type, lda},
          {b, b_type, ldb},
          {c, c_type, ldc}});
  });
}

WARPGRIND_BLAS(cublasGemmBatchedEx,
               (void* handle, int op_a, int op_b, int m, int n, int k, void* alpha, void* a, cudaDataType a_type,
                int lda, void* b, cudaDataType b_type, int ldb, void* beta, void* c, cudaDataType c_type, int ldc,
                int batch, int compute_type, int /*algorithm*/)) {
  return serve([&](Call& call) {
    gemm(call, handle,
         {op_a,
          op_b,
          m,
          n,
          k,
          alpha,
          beta,
          scalar_type_for(compute_type),
          {a, a_type, lda},
          {b, b_type, ldb},
          {c, c_type, ldc},
          batch,
          true});
  });
}

WARPGRIND_BLAS(cublasGemmStridedBatchedEx,
               (void* handle, int op_a, int op_b, int m, int n, int k, void* alpha, void* a, cudaDataType a_type,
                int lda, long long stride_a, void* b, cudaDataType b_type, int ldb, long long stride_b, void* beta,
                void* c, cudaDataType c_type, int ldc, long long stride_c, int batch, int compute_type,
                int /*algorithm*/)) {
  return serve([&](Call& call) {
    gemm(call, handle,
         {op_a,
          op_b,
          m,
          n,
          k,
          alpha,
          beta,
          scalar_type_for(compute_type),
          {a, a_type, lda, stride_a},
          {b, b_type, ldb, stride_b},
          {c, c_type, ldc, stride_c},
          batch});
  });
}

WARPGRIND_BLAS(cublasSgeam, (void* handle, int op_a, int op_b, int m, int n, void* alpha, void* a, int lda, void* beta,
                             void* b, int ldb, void* c, int ldc)) {
  return serve([&](Call& call) {
    constexpr cudaDataType type = CUDA_R_32F;
    geam(call, handle, {op_a, op_b, m, n, 0, alpha, beta, type, {a, type, lda}, {b, type, ldb}, {c, type, ldc}});
  });
}

WARPGRIND_BLAS(cublasDgeam, (void* handle, int op_a, int op_b, int m, int n, void* alpha, void* a, int lda, void* beta,
                             void* b, int ldb, void* c, int ldc)) {
  return serve([&](Call& call) {
    constexpr cudaDataType type = CUDA_R_64F;
    geam(call, handle, {op_a, op_b, m, n, 0, alpha, beta, type, {a, type, lda}, {b, type, ldb}, {c, type, ldc}});
  });
}

}  // namespace warpgrind::cublas
