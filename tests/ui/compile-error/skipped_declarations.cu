__global__ void clear(int* values) { values[0] = 0; }

int main() {
  const int count = 4  // expect: compile-error
  int *values, *spare;
  cudaMalloc(&values, count * sizeof(int));
  cudaMalloc(&spare, count * sizeof(int));
  flaot scale = 2;           // expect: compile-error
  clear<<dim3(1), 1>>(values);  // expect: compile-error
}
