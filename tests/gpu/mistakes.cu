// One of each fault that a GPU must find, all in one run, and marked as in tests/ui.
#include <cassert>
#include <cstdio>
#include <cstdlib>

__global__ void overrun(float* out, const float* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * in[i];  // expect: out-of-bounds
}

__global__ void unrolled(int* out, const int* in) {
  int sum = 0;
#pragma unroll
  for (unsigned k = 0; k < 4; ++k) sum += in[threadIdx.x - 1 + 32 * k];  // expect: out-of-bounds
  out[threadIdx.x] = sum;
}

__global__ void into_neighbour(int* out, int shift) {
  __shared__ int left[32], right[32];
  left[threadIdx.x] = right[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const int after = left[threadIdx.x + shift];                 // expect: out-of-bounds
  out[threadIdx.x] = after + right[int(threadIdx.x) - shift];  // expect: out-of-bounds
}

__global__ void too_little_shared(int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = 1;  // expect: out-of-bounds
  __syncthreads();
  out[threadIdx.x] = tile[0];
}

__constant__ int table[8];
__global__ void past_table(int* out) { out[threadIdx.x] = table[threadIdx.x]; }  // expect: out-of-bounds

__global__ void through_rows(int** rows) { rows[0][threadIdx.x] = 1; }  // expect: out-of-bounds
__global__ void misaligned(double* wide) { *wide = 1; }                 // expect: misaligned-access
__global__ void after_free(int* gone) { atomicAdd(gone, 1); }           // expect: use-after-free
__global__ void on_host(int* pageable) { pageable[1] = 1; }             // expect: host-pointer-on-device
__global__ void set(int* values) { values[threadIdx.x] = 1; }           // expect: invalid-pointer
__global__ void print(long long wide) { printf("%d\n", 1.5 * wide); }   // expect: printf-format

__global__ void heap(int count) {
  volatile int* block = static_cast<int*>(malloc(count * sizeof(int)));
  block[count] = 1;  // expect: out-of-bounds
  free(const_cast<int*>(block));
  block[0] = 2;                   // expect: use-after-free
  free(const_cast<int*>(block));  // expect: invalid-free
}

__global__ void insist(int limit) { assert(threadIdx.x < limit); }  // expect: device-assert

int main() {
  int *small, *large, *gone, *managed, **rows;
  cudaMalloc(&small, 100 * sizeof(int));
  cudaMalloc(&large, 4096 * sizeof(int));
  cudaMalloc(&gone, sizeof(int));
  cudaMallocManaged(&managed, 30 * sizeof(int));
  cudaMalloc(&rows, sizeof(int*));
  cudaMemset(large, 0, 4096 * sizeof(int));
  cudaMemcpy(rows, &managed, sizeof(int*), cudaMemcpyHostToDevice);
  cudaFree(gone);
  int on_stack[4] = {};

  overrun<<<4, 64>>>(reinterpret_cast<float*>(small), reinterpret_cast<float*>(large));
  unrolled<<<1, 32>>>(small, large);
  into_neighbour<<<1, 32>>>(small, 1);
  too_little_shared<<<1, 32, 32>>>(small);
  past_table<<<1, 9>>>(small);
  through_rows<<<1, 32>>>(rows);
  misaligned<<<1, 1>>>(reinterpret_cast<double*>(small + 1));
  after_free<<<1, 2>>>(gone);
  on_host<<<1, 1>>>(on_stack);
  set<<<1, 3>>>(nullptr);
  print<<<1, 1>>>(2);
  heap<<<1, 1>>>(3);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  cudaMallocAsync(&gone, 4 * sizeof(int), streams[0]);
  cudaStreamSynchronize(streams[0]);
  set<<<1, 4, 0, streams[0]>>>(gone);
  cudaFreeAsync(gone, streams[1]);  // expect: stream-race
  insist<<<1, 4>>>(3);
  std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  for (void* memory : {small, large, managed}) cudaFree(memory);
  cudaFree(rows);
}
