// Hundreds of later uses do not push the first one out.
__global__ void set(int* cell) { *cell = 1; }  // expect: stream-race

int main() {
  int* cells;
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaMalloc(&cells, 1000 * sizeof(int));
  for (int i = 0; i < 400; ++i) set<<<1, 1, 0, first>>>(cells + 2 * i);
  cudaMemsetAsync(cells, 0, sizeof(int), second);
  cudaFree(cells);
}
