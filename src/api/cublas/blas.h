// The cuBLAS stand-in. libwarpgrind_cublas.so only jumps to the functions here, so that they share the runtime's state.
//
// The interface is spelled out in plain types, since cuBLAS's headers need not be installed. Every routine computes in
// double precision and rounds once, so results agree with a GPU's to rounding error and not to the bit.
#pragma once

#include <exception>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "api/cudart/serve.h"

namespace warpgrind::cublas {

using namespace core;
using Status = int;

struct BlasHandle : Resource {
  static constexpr std::string_view noun = "a cuBLAS context";

  cudaStream_t stream = nullptr;
  int pointer_mode = 0;  // 1 where scalars live on the device.
  int math_mode = 0;
  int atomics_mode = 0;
};

// Column-major, in the program's memory.
struct Matrix {
  std::string_view role;
  const void* pointer = nullptr;
  cudaDataType type = CUDA_R_32F;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t leading = 1;  // Elements from one column to the next. A negative one puts the last column first.
};

inline Matrix vector_at(std::string_view role, const void* pointer, cudaDataType type, int64_t size, int64_t step) {
  return {role, pointer, type, 1, size, step};
}

// Fail the call on a negative size, a leading dimension that is too small, or a type that is not modelled.
Matrix checked(Call& call, const Matrix& matrix);
uint32_t size_of(cudaDataType type);

// Column-major and packed. A NaN stands for each element that is undefined.
struct Values {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> elements;

  double& at(int64_t row, int64_t column) { return elements[(column * rows) + row]; }
};

// How a routine reaches memory once its turn has come. Each access is checked as a copy's is, and a bad one ends the
// routine.
class Memory {
 public:
  virtual ~Memory() = default;
  // The call that asked for the routine.
  virtual Call& call() = 0;
  virtual Values load(const Matrix& matrix) = 0;
  virtual void store(const Matrix& matrix, const Values& values) = 0;
  virtual const void* pointer_in(const void* array, int64_t index) = 0;
  // Where the pointer mode says.
  virtual void give_result(void* pointer, cudaDataType type, double value) = 0;
};

// `alpha` or `beta`: read now from the host, or later from the device.
class Scalar {
 public:
  Scalar(Call& call, const BlasHandle& context, const void* pointer, cudaDataType type);
  double value(Memory& memory) const;

 private:
  Matrix place_;
  bool on_device_;
  double value_ = 0;
};

// Should the call fail while this lives, what it leaves unwritten at `output` is no further mistake.
class Promise {
 public:
  explicit Promise(const void* output) : output_(output) {}
  Promise(const Promise&) = delete;
  Promise& operator=(const Promise&) = delete;
  ~Promise();

 private:
  const void* output_;
  int failures_before_ = std::uncaught_exceptions();
};

BlasHandle& context_of(Call& call, const void* handle);
// Puts a routine into the context's stream. `output` is what it would have written, should it be cut short.
void run(Call& call, const BlasHandle& context, const void* output, std::function<void(Memory&)> routine);
// As `run`, for a routine that calls `give_result`. It waits where the result goes to the host.
void run_for_result(Call& call, const BlasHandle& context, void* result, std::function<void(Memory&)> routine);

// Reports an output that overlaps an input or another output. To be called once all have been found in bounds.
void check_apart(Call& call, std::span<const Matrix> inputs, std::span<const Matrix> outputs);

// alpha * op(a) * op(b)
Values product(double alpha, const Values& a, bool transpose_a, const Values& b, bool transpose_b);
// Stores `sum + beta * c` in `c`, which it does not read where beta is 0.
void accumulate(Memory& memory, Values sum, double beta, const Matrix& c);
bool transposes(Call& call, int operation);

Status status_of(Error code);

template <class Body>
[[gnu::always_inline]] inline Status serve(const Body& body, std::string_view name = __builtin_FUNCTION()) {
  static constexpr Api cublas_api;
  return status_of(api::serve(cublas_api, name.substr(0, name.find("_v2")), body));
}

}  // namespace warpgrind::cublas

// Begins the definition of a cuBLAS function. The build finds the names by this macro's.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPGRIND_BLAS_GIVING(Result, name, parameters)                          \
  [[gnu::visibility("default")]] Result name parameters asm("warpgrind_" #name); \
  Result name parameters
#define WARPGRIND_BLAS(name, parameters) WARPGRIND_BLAS_GIVING(Status, name, parameters)
// NOLINTEND(bugprone-macro-parentheses)
