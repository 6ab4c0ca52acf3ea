// also optimized
#include <cstdio>

__constant__ int weights[4] = {1, 2, 3, 4};

__global__ void fill(int* values, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = i;  // expect: out-of-bounds
}

__global__ void left_neighbour(const int* values, int* out) {
  int i = threadIdx.x;
  out[i] = values[i - 1];  // expect: out-of-bounds
}

__global__ void tile_rows(int* out) {
  __shared__ int tile[4][4];
  tile[threadIdx.y][threadIdx.x] = threadIdx.y;  // expect: out-of-bounds
  __syncthreads();
  out[threadIdx.y * 4 + threadIdx.x] += tile[threadIdx.x][0];
}

__global__ void weigh(int* out, int taps) {
  for (int k = 0; k <= taps; ++k) out[threadIdx.x] += weights[k];  // expect: out-of-bounds
}

__global__ void digits(int* out, int number) {
  int digit[4];
  int count = 0;
  for (; number != 0; number /= 10) digit[count++] = number % 10;  // expect: out-of-bounds
  *out += digit[count / 2];
}

__global__ void scratch(int* out, int n) {
  int* squares = (int*)malloc((n - 1) * sizeof(int));
  for (int k = 0; k < n; ++k) squares[k] = k * k;  // expect: out-of-bounds
  *out += squares[n / 2];
  free(squares);
}

int main() {
  int first, *values, *out;
  cudaMalloc(&values, 100 * sizeof(int));
  cudaMalloc(&out, 32 * sizeof(int));
  fill<<<2, 64>>>(values, 100);
  left_neighbour<<<1, 32>>>(values, out);
  tile_rows<<<1, dim3(4, 8)>>>(out);
  weigh<<<1, 32>>>(out, 4);
  digits<<<1, 1>>>(out, 54321);
  scratch<<<1, 1>>>(out, 6);
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%d\n", first);
  cudaFree(values);
  cudaFree(out);
}
