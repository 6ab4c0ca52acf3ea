int main() {
  int* values;
  cudaMalloc(&values, sizeof(int)); allocate  // expect: compile-error
  int count = 1;
  cudaMemset(values, 0, count * sizeof(int)) twice;  // expect: compile-error
  count = count + 1                                  // expect: compile-error
  cudaFree(values);
}

_global_ void fill(int* values) { values[0] = 1; }  // expect: compile-error
