// Each refused call leaves a buffer unwritten, which must raise nothing further.
#include <cstdio>
#include <vector>

__constant__ int weights[8];

__global__ void fill(int *data) { data[threadIdx.x] = 1; }
__global__ void twice(int *data) { data[threadIdx.x] *= 2; }

int first_doubled(int *d_data) {
  int first;
  twice<<<1, 8>>>(d_data);
  cudaMemcpy(&first, d_data, sizeof first, cudaMemcpyDeviceToHost);
  return first;
}

int main() {
  const size_t bytes = 8 * sizeof(int);
  std::vector<int> data(8, 1);
  int *d_filled, *d_cleared, *d_uploaded;
  cudaMalloc(&d_filled, bytes);
  cudaMalloc(&d_cleared, bytes);
  cudaMalloc(&d_uploaded, bytes);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamDestroy(stream);
  fill<<<1, 8, 0, stream>>>(d_filled);                                  // expect: api-error
  cudaMemsetAsync(d_cleared, 0, bytes, stream);                         // expect: api-error
  cudaMemcpy(&d_uploaded, data.data(), bytes, cudaMemcpyHostToDevice);  // expect: copy-direction
  first_doubled(d_filled);
  first_doubled(d_cleared);
  first_doubled(d_uploaded);

  cudaMemcpy(d_filled + 1, d_filled, 7 * sizeof(int), cudaMemcpyDeviceToDevice);  // expect: api-error
  cudaMemcpyToSymbol(weights, data.data(), bytes, cudaMemcpyHostToDevice);        // expect: copy-out-of-bounds
  cudaMemcpy(d_filled, &data, bytes, cudaMemcpyHostToDevice);                     // expect: copy-out-of-bounds

  cudaEvent_t event;
  float milliseconds;
  cudaEventCreate(&event);
  cudaEventRecord(event);
  cudaEventElapsedTime(&milliseconds, event, event);
  cudaDeviceReset();
}
