// Half of the buffer is unwritten in any order.
__global__ void produce(int* values) { values[threadIdx.x] = 1; }
__global__ void consume(const int* values, int* out) { out[threadIdx.x] = values[threadIdx.x] + 1; }  // expect: stream-race
__global__ void square(int* values) { values[threadIdx.x] *= values[threadIdx.x]; }  // expect: uninitialized-value

int main() {
  int squares[64], *values, *out;
  cudaMalloc(&values, sizeof squares);
  cudaMalloc(&out, sizeof squares);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  consume<<<1, 32, 0, second>>>(values, out);
  produce<<<1, 32, 0, first>>>(values);
  square<<<1, 64>>>(values);
  cudaMemcpy(squares, values, sizeof squares, cudaMemcpyDeviceToHost);
  cudaDeviceReset();
}
