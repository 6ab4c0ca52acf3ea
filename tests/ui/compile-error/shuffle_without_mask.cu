// flags: -arch=sm_20
__global__ void sum(int* values) {
  int value = values[threadIdx.x];
  value += __shfl_down(value, 2);  // expect: compile-error
  value += __shfl_down(value, 1);
  values[threadIdx.x] = value;
}

int main() { sum<<<1, 32>>>(nullptr); }
