// Kernels that defeat the regular fast paths, each beside its serial twin. Work grows linearly with SCALE.
#include "harness.h"

__global__ void gather(float* out, const float* table, const int* index) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[index[i]];
}
void run_gather() {
  int n = options.scale << 22;
  Array<float> table(n, noise), out(n);
  Array<int> index(n, [&](size_t i) { return mix(i) % n; });
  measure(
      "gather", out, [&] { gather<<<n / 256, 256>>>(out.data, table.data, index.data); },
      [&] {
        for (int i = 0; i < n; i++) out.data[i] = table.data[index.data[i]];
      });
}

__global__ void transpose(float* out, const float* in, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * height + y] = in[y * width + x];
}
void run_transpose() {
  int width = 2048, height = 1024 * options.scale;
  Array<float> in(size_t(width) * height, noise), out(size_t(width) * height);
  measure(
      "transpose", out,
      [&] { transpose<<<dim3(width / 32, height / 8), dim3(32, 8)>>>(out.data, in.data, width, height); },
      [&] {
        for (int y = 0; y < height; y++)
          for (int x = 0; x < width; x++) out.data[x * height + y] = in.data[y * width + x];
      });
}

// Particles of six floats: a position and a velocity.
__host__ __device__ inline void advance(float* particle) {
  for (int axis = 0; axis < 3; axis++) particle[axis] += 0.125f * particle[3 + axis];
}
__global__ void strided(float* particles) { advance(particles + 6 * (blockIdx.x * blockDim.x + threadIdx.x)); }
void run_strided() {
  int n = options.scale << 20;
  Array<float> particles(size_t(n) * 6, noise);
  measure(
      "strided", particles, [&] { strided<<<n / 256, 256>>>(particles.data); },
      [&] {
        for (int i = 0; i < n; i++) advance(particles.data + 6 * i);
      });
}

__host__ __device__ inline void blur(unsigned char* out, const unsigned char* in, int x, int y, int width, int height) {
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) return;
  int sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) sum += in[(y + dy) * width + x + dx];
  out[y * width + x] = sum / 9;
}
__global__ void byte_image(unsigned char* out, const unsigned char* in, int width, int height) {
  blur(out, in, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y, width, height);
}
void run_byte_image() {
  int width = 2048, height = 1024 * options.scale;
  Array<unsigned char> in(size_t(width) * height, mix), out(size_t(width) * height);
  measure(
      "byte-image", out,
      [&] { byte_image<<<dim3(width / 16, height / 16), dim3(16, 16)>>>(out.data, in.data, width, height); },
      [&] {
        for (int y = 0; y < height; y++)
          for (int x = 0; x < width; x++) blur(out.data, in.data, x, y, width, height);
      });
}

__host__ __device__ inline int collatz_steps(unsigned long long value) {
  int steps = 0;
  for (; value != 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
  return steps;
}
__global__ void divergent(int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = collatz_steps(1 + i % 100000);
}
void run_divergent() {
  int n = options.scale << 17;
  Array<int> out(n);
  measure(
      "divergent", out, [&] { divergent<<<n / 256, 256>>>(out.data); },
      [&] {
        for (int i = 0; i < n; i++) out.data[i] = collatz_steps(1 + i % 100000);
      });
}

__host__ __device__ inline float wave(float x) { return expf(-x) * sinf(9 * x) + logf(1 + x) + sqrtf(x); }
__global__ void math(float* out, const float* in) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = wave(in[i]);
}
void run_math() {
  int n = options.scale << 20;
  Array<float> in(n, noise), out(n);
  measure(
      "math", out, [&] { math<<<n / 256, 256>>>(out.data, in.data); },
      [&] {
        for (int i = 0; i < n; i++) out.data[i] = wave(in.data[i]);
      });
}

// A barrier every few instructions.
__global__ void bitonic(unsigned* out, const unsigned* in) {
  __shared__ unsigned keys[256];
  int t = threadIdx.x;
  keys[t] = in[blockIdx.x * 256 + t];
  for (int size = 2; size <= 256; size *= 2)
    for (int gap = size / 2; gap > 0; gap /= 2) {
      __syncthreads();
      int other = t ^ gap;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        unsigned key = keys[t];
        keys[t] = keys[other];
        keys[other] = key;
      }
    }
  __syncthreads();
  out[blockIdx.x * 256 + t] = keys[t];
}
void run_bitonic() {
  int n = options.scale << 18;
  Array<unsigned> in(n, mix), out(n);
  measure(
      "barriers", out, [&] { bitonic<<<n / 256, 256>>>(out.data, in.data); },
      [&] {
        for (unsigned* keys = out.data; keys != out.data + n; keys += 256) {
          std::copy_n(in.data + (keys - out.data), 256, keys);
          for (int size = 2; size <= 256; size *= 2)
            for (int gap = size / 2; gap > 0; gap /= 2)
              for (int t = 0; t < 256; t++)
                if ((t ^ gap) > t && (keys[t] > keys[t ^ gap]) == ((t & size) == 0)) std::swap(keys[t], keys[t ^ gap]);
        }
      });
}

// Hillis and Steele's scan does several times the work of the loop that it replaces, with two barriers at each step.
__global__ void scan(float* out, const float* in) {
  __shared__ float sums[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  sums[t] = in[i];
  for (int gap = 1; gap < 256; gap *= 2) {
    __syncthreads();
    float before = t >= gap ? sums[t - gap] : 0;
    __syncthreads();
    sums[t] += before;
  }
  out[i] = sums[t];
}
void run_scan() {
  int n = options.scale << 21;
  Array<float> in(n, noise), out(n);
  measure(
      "scan", out, [&] { scan<<<n / 256, 256>>>(out.data, in.data); },
      [&] {
        for (int i = 0; i < n; i++) out.data[i] = in.data[i] + (i % 256 == 0 ? 0 : out.data[i - 1]);
      });
}

int main(int argc, char** argv) {
  return run_all(argc, argv,
                 {{"gather", run_gather},
                  {"transpose", run_transpose},
                  {"strided", run_strided},
                  {"byte-image", run_byte_image},
                  {"divergent", run_divergent},
                  {"math", run_math},
                  {"barriers", run_bitonic},
                  {"scan", run_scan}});
}
