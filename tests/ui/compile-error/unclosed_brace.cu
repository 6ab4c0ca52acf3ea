__global__ void clear(int* values, int n) {
  if (threadIdx.x < n) {  // expect: compile-error
    values[threadIdx.x] = 0;
}

int main() {
  int* values;
  cudaMalloc(&values, 4 * sizeof(int));
  clear<<<1, 4>>>(values, 4);
  cudaFree(values);
  return 0;
}
