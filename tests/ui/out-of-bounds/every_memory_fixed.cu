#include <cstdio>

__constant__ int weights[4] = {1, 2, 3, 4};

__global__ void fill(int* values, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = i;
}

__global__ void left_neighbour(const int* values, int* out) {
  int i = threadIdx.x;
  out[i] = i > 0 ? values[i - 1] : 0;
}

__global__ void tile_rows(int* out) {
  __shared__ int tile[8][4];
  tile[threadIdx.y][threadIdx.x] = threadIdx.y;
  __syncthreads();
  out[threadIdx.y * 4 + threadIdx.x] += tile[threadIdx.x][0];
}

__global__ void weigh(int* out, int taps) {
  for (int k = 0; k < taps; ++k) out[threadIdx.x] += weights[k];
}

__global__ void digits(int* out, int number) {
  int digit[10];
  int count = 0;
  for (; number != 0; number /= 10) digit[count++] = number % 10;
  *out += digit[count / 2];
}

__global__ void scratch(int* out, int n) {
  int* squares = (int*)malloc(n * sizeof(int));
  for (int k = 0; k < n; ++k) squares[k] = k * k;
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
