#include <cstdio>

__global__ void keep_shared(int **kept) {
  __shared__ int total;
  total = 1;
  *kept = &total;
}

__global__ void use_kept(int **kept) { **kept = 2; }  // expect: invalid-pointer

__global__ void take_much(int **kept) {
  *kept = new int[4]();
  int *scratch = static_cast<int *>(malloc(100 << 20));
  scratch[0] = 1;  // expect: invalid-pointer
}

__global__ void use_rows(float **rows) { rows[0][0] = 1; }  // expect: invalid-pointer

struct Shape {
  __host__ __device__ virtual int corners() const { return 4; }
};

__global__ void count_corners(const Shape *shape) {
  printf("%d\n", shape->corners());  // expect: host-pointer-on-device
}

float squared(float x) { return x * x; }
__host__ __device__ float area(float side) { return squared(side); }  // expect: invalid-pointer
__global__ void print_area() { printf("%f\n", area(2)); }

int main() {
  int **d_kept, *kept, first;
  cudaMalloc(&d_kept, sizeof(int *));
  keep_shared<<<1, 1>>>(d_kept);
  use_kept<<<1, 1>>>(d_kept);
  take_much<<<1, 1>>>(d_kept);
  cudaMemcpy(&kept, d_kept, sizeof(int *), cudaMemcpyDeviceToHost);
  cudaMemcpy(&first, kept, sizeof(int), cudaMemcpyDeviceToHost);  // expect: invalid-pointer

  const float matrix[2][2] = {{1.5f, 0.25f}, {3, 4}};
  float **d_rows;
  cudaMalloc(&d_rows, sizeof matrix);
  cudaMemcpy(d_rows, matrix, sizeof matrix, cudaMemcpyHostToDevice);
  use_rows<<<1, 1>>>(d_rows);

  Shape shape, *d_shape;
  cudaMalloc(&d_shape, sizeof(Shape));
  cudaMemcpy(d_shape, &shape, sizeof(Shape), cudaMemcpyHostToDevice);
  count_corners<<<1, 1>>>(d_shape);
  print_area<<<1, 1>>>();
  cudaDeviceReset();
}
