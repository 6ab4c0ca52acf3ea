void forgot(int* values) {  // expect: compile-error
  values[threadIdx.x] = 1;
  __syncthreads();
}
__device__ int twice(int x) { return 2 * x; }

__global__ void tiled(int* values, int n) {
  __shared__ float tile[n + 2][n];  // expect: compile-error
  values[0] = tile[0][0];
}

int main() {
  forgot<<<1, 1>>>(nullptr);
  tiled(nullptr, 1);  // expect: compile-error
  return twice(1);    // expect: compile-error
}
