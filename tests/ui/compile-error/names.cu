__global__ void add_one(int* values) {
  values[threadidx.x] += 1;  // expect: compile-error
  values[0] = offset;        // expect: compile-error
}

int main() {
  int offset = 3, *values;
  for (int i = 0; i < 4; ++i) offset += i;
  cudaMalloc(&values, i * sizeof(int));  // expect: compile-error
  addOne<<<1, 4>>>(values);              // expect: compile-error
  addOne<<<1, 4>>>(values);
  clear<<<1, 4>>>(values);        // expect: compile-error
  Matrix product;                 // expect: compile-error
  product.rows = 4;
  std::cout << offset << std::endl;  // expect: compile-error
}

__global__ void clear(int* values) { values[threadIdx.x] = 0; }
