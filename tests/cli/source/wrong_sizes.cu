// Every marked line holds a mistake of its own.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define N 256
#define CHECK(call)                       \
  do {                                    \
    if ((call) != cudaSuccess) exit(1);   \
  } while (0)

struct Particle {
  float x, y, z;
};
__constant__ float weights[16];

void pointer(float* host, const float* device, int n) {
  cudaMemcpy(host, device, sizeof(host), cudaMemcpyDeviceToHost);  // expect: is 8, the size of a pointer
  float* a;
  cudaMalloc((void**)&a, n * sizeof(a));  // expect: multiply by `sizeof(float)` instead
  Particle* b;
  CHECK(cudaMalloc(&b, n * sizeof(Particle*)));  // expect: `sizeof(Particle*)` is 8
  float* c = (float*)malloc(sizeof c);           // expect: `sizeof c` is 8
  double* d;
  size_t size = n * sizeof(d);
  cudaMallocManaged(&d, size);  // expect: `sizeof(d)` is 8
}

void array_parameter(float table[16]) {
  cudaMemcpyToSymbol(weights, table, sizeof(table));  // expect: all that an array parameter is
}

void untyped(void* to, const void* from) {
  cudaMemcpy(to, from, sizeof(from), cudaMemcpyDefault);  // expect: the size of a pointer
}

void container(float* device, const std::vector<float>& values, std::vector<float>& out) {
  cudaMemcpy(device, values.data(), sizeof(values), cudaMemcpyDefault);  // expect: `values.size() * sizeof(float)`
  cudaMemcpy(&out[0], device, out.size(), cudaMemcpyDefault);            // expect: `out.size() * sizeof(float)`
}

void size_variable(int n, int rows, int columns) {
  int *a, *b, *c;
  size_t bytes = n * sizeof(int);
  cudaMalloc(&a, sizeof(bytes));            // expect: write `bytes` in place of `sizeof(bytes)`
  cudaMalloc(&b, sizeof(rows * columns));   // expect: write `rows * columns * sizeof(int)`
  CHECK(cudaMalloc(&c, sizeof(N)));         // expect: write `N * sizeof(int)`
  float* d;
  cudaMalloc(&d, sizeof(n));  // expect: write `n * sizeof(float)`
  char* text;
  int length = n * sizeof(char);
  cudaMalloc(&text, sizeof(length));  // expect: write `length` in place
}

__global__ void scale(float* data, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] *= 2;
}

__global__ void clear(double* data, int count) {
  if (!data || threadIdx.x >= count) return;
  data[threadIdx.x] = 0;
}

void guarded(int n) {
  double* data;
  cudaMalloc(&data, n);  // expect: write `n * sizeof(double)`
  clear<<<1, n>>>(data, n);
}

template <typename T>
void upload(T* device, int n) {
  T* host = new T[n];
  cudaMemcpy(device, host, n, cudaMemcpyHostToDevice);  // expect: takes 8 bytes
}

void counts(int n, int width, int height, int m) {
  int host[N], other[100], *a, *b;
  CHECK(cudaMemcpy(a, host, N, cudaMemcpyHostToDevice));  // expect: write `N * sizeof(int)`
  cudaMemcpy(a, other, 100, cudaMemcpyHostToDevice);      // expect: write `100 * sizeof(int)`
  cudaMalloc(&b, (n + 1) * sizeof(int));
  cudaMemset(b, 0, n + 1);  // expect: write `(n + 1) * sizeof(int)`
  float *c, *d;
  std::vector<float> image(width * height);
  cudaMalloc(&c, height * width);  // expect: write `height * width * sizeof(float)`
  cudaMalloc(&d, m);               // expect: write `m * sizeof(float)`
  scale<<<1, m>>>(d, m);
  const int length = sizeof(other) / sizeof(other[0]);
  int* e;
  cudaMalloc(&e, length);  // expect: write `length * sizeof(int)`
  upload((double*)nullptr, 3);
}

template <typename T>
__global__ void reverse(T* data) {
  extern __shared__ T tile[];
  tile[threadIdx.x] = data[threadIdx.x];
}

void shared(float* data, int threads) {
  dim3 block(threads);
  reverse<< <1, block, threads>> >(data);  // expect: write `threads * sizeof(float)`
}

void fill(int* whole, float* real, size_t bytes) {
  cudaMemset(whole, 1000, bytes);  // expect: every byte is set to 0xe8
  cudaMemset(real, 1.0f, bytes);   // expect: the value `1.0f`
}

struct Ray {
  float direction[3];
  float length;
};

__global__ void constant_indices(float* out) {
  float sums[4] = {}, grid[2][3] = {};
  Ray ray = {};
  out[0] = sums[4];           // expect: the last element is `sums[3]`
  out[1] = sums[-1];          // expect: before the start
  out[2] = grid[2][0];        // expect: index 2 is outside local array `grid`
  out[3] = ray.direction[3];  // expect: local array `ray.direction`
}

__global__ void blur(float* image, int width, int height) {
  extern __shared__ float tile[];
  const int x = threadIdx.x, y = threadIdx.y;
  if (x < width && y < height) image[y * width + x] = tile[x];
}

void two_dimensions(int rows, int columns, int width, int height) {
  float *matrix, *image, *pitched;
  size_t pitch;
  cudaMallocManaged(&matrix, rows * columns);  // expect: write `rows * columns * sizeof(float)`
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; column++) matrix[row * columns + column] = 0;
  }
  cudaMalloc(&image, width * height);                // expect: write `width * height * sizeof(float)`
  cudaMallocPitch(&pitched, &pitch, width, height);  // expect: write `width * sizeof(float)`
  dim3 block(16, 16);
  blur<<<1, block, block.x * block.y>>>(image, width, height);  // expect: write `block.x * block.y * sizeof(float)`
}
