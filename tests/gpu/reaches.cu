// Overruns that stay within memory which exists, or that one instruction makes for many bytes. Each kernel reaches as
// far as it may, or with an argument one step further. The mistakes are marked as in tests/ui.
#include <cuda_fp16.h>
#include <mma.h>
#include <cstdio>

using namespace nvcuda;

__device__ unsigned in_shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__global__ void local_array(int* out, int over) {
  int first[8], second[8];
  for (int i = 0; i < 8; ++i) first[i] = second[i] = i;
  first[threadIdx.x % 8 + over] = 0;  // expect: out-of-bounds
  out[threadIdx.x] = first[(threadIdx.x + 1) % 8] + second[threadIdx.x % 8];
}

__device__ __noinline__ void clear_local(int* cell) { *cell = 0; }             // expect: out-of-bounds
__device__ __noinline__ int read_shared(volatile int* cell) { return *cell; }  // expect: out-of-bounds

__global__ void through_calls(int* out, int over) {
  __shared__ int left[32], right[32];
  int first[8], second[8];
  for (int i = 0; i < 8; ++i) first[i] = second[i] = i;
  left[threadIdx.x] = right[threadIdx.x] = 1;
  __syncthreads();
  clear_local(first + 7 + over);
  clear_local(second);
  out[threadIdx.x] = read_shared(left + threadIdx.x + over) + read_shared(right) + first[1] + second[1];
}

__global__ void by_choice(int* out, int over, int turns) {
  __shared__ int left[32], right[32];
  left[threadIdx.x] = 1;
  int *from = left, *to = right;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    __syncthreads();
    to[threadIdx.x] = from[threadIdx.x + over];  // expect: out-of-bounds
    int* const old = from;
    from = to;
    to = old;
  }
  out[threadIdx.x] = left[threadIdx.x];
}

__global__ void through_memory(int* out, int over) {
  __shared__ int left[32], right[32];
  __shared__ int* rows[2];
  if (threadIdx.x < 2) rows[threadIdx.x] = threadIdx.x == 0 ? left : right;
  __syncthreads();
  rows[blockIdx.x][int(threadIdx.x) - over] = 1;  // expect: out-of-bounds
}

__global__ void down_a_column(int* out, const int* in, int rows, int width) {
  int sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * width + threadIdx.x];  // expect: out-of-bounds
  out[threadIdx.x] = sum;
}

__global__ void tiles(float* out, const half* in, int over) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  wmma::load_matrix_sync(a, in, 16 + 8 * over);  // expect: out-of-bounds
  wmma::load_matrix_sync(b, in, 16);
  wmma::mma_sync(sum, a, b, sum);
  wmma::store_matrix_sync(out + 16 * over, sum, 16, wmma::mem_row_major);  // expect: out-of-bounds
}

__global__ void rows(int* out, int over) {
  __shared__ int4 tile[8], other[8];
  if (threadIdx.x < 8) tile[threadIdx.x] = other[threadIdx.x] = {};
  __syncthreads();
  const unsigned row = in_shared(tile + threadIdx.x + over);
  int pair;
  asm("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(pair) : "r"(row));  // expect: out-of-bounds
  out[threadIdx.x] = pair + other[threadIdx.x % 8].x;
}

__global__ void stored_rows(int* out, int over) {
  __shared__ int4 tile[8], other[8];
  if (threadIdx.x < 8) tile[threadIdx.x] = other[threadIdx.x] = {};
  __syncthreads();
  const unsigned row = in_shared(tile + threadIdx.x % 8 + over);
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(row), "r"(7));  // expect: out-of-bounds
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x % 8].x + other[threadIdx.x % 8].x;
}

__global__ void barriers(int* out, int over) {
  __shared__ unsigned long long phases[2], other[2];
  other[threadIdx.x] = 1;
  const unsigned own = in_shared(phases + threadIdx.x + over);
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(own));  // expect: out-of-bounds
  __syncthreads();
  out[threadIdx.x] = other[1 - threadIdx.x];
}

__global__ void small_copies(const int4* in, int over) {
  __shared__ int4 tile[32];
  const unsigned to = in_shared(tile + threadIdx.x);
  const int4* from = in + 1 + threadIdx.x;
  const int bytes = threadIdx.x < 31 || over ? 16 : 0;
  asm("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes));  // expect: out-of-bounds
  asm volatile("cp.async.wait_all;");
}

__global__ void bulk_copy(int* out, int over) {
  __shared__ int4 tile[32];
  tile[threadIdx.x] = {};
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  int* to = out + 128 + 4 * over;
  const unsigned from = in_shared(tile);
  asm("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(to), "r"(from));  // expect: out-of-bounds
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

int main(int count, char**) {
  const int over = count - 1;
  int *out, *in;
  cudaMalloc(&out, 1024);
  cudaMalloc(&in, 512);
  cudaMemset(in, 0, 512);
  local_array<<<1, 32>>>(out, over);
  through_calls<<<1, 32>>>(out, over);
  by_choice<<<1, 32>>>(out, over, 2);
  through_memory<<<2, 32>>>(out, over);
  tiles<<<1, 32>>>(reinterpret_cast<float*>(out), reinterpret_cast<half*>(in), over);
  rows<<<1, 32>>>(out, over);
  stored_rows<<<1, 32>>>(out, over);
  down_a_column<<<1, 2>>>(out, in, 64 + 4 * over, 2);
  barriers<<<1, 2>>>(out, over);
  small_copies<<<1, 32>>>(reinterpret_cast<int4*>(in), over);
  bulk_copy<<<1, 32>>>(out, over);
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  cudaFree(out);
  cudaFree(in);
}
