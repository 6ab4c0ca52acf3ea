// Kernels in the shapes that applications have, each beside its serial twin. Work grows linearly with SCALE.
#include <cuda_fp16.h>
#include <mma.h>

#include "harness.h"

__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value;
}

// One block for each row.
__global__ void layer_norm(float* out, const float* in, const float* gain, int width) {
  __shared__ float sums[2][8];
  const float* row = in + size_t(blockIdx.x) * width;
  float sum = 0, squares = 0;
  for (int c = threadIdx.x; c < width; c += blockDim.x) sum += row[c], squares += row[c] * row[c];
  sum = warp_sum(sum), squares = warp_sum(squares);
  if (threadIdx.x % 32 == 0) sums[0][threadIdx.x / 32] = sum, sums[1][threadIdx.x / 32] = squares;
  __syncthreads();
  sum = squares = 0;
  for (int w = 0; w < blockDim.x / 32; w++) sum += sums[0][w], squares += sums[1][w];
  float mean = sum / width, scale = rsqrtf(squares / width - mean * mean + 1e-5f);
  for (int c = threadIdx.x; c < width; c += blockDim.x)
    out[size_t(blockIdx.x) * width + c] = (row[c] - mean) * scale * gain[c] + 1;
}
void run_layer_norm() {
  int rows = options.scale << 12, width = 1024;
  Array<float> in(size_t(rows) * width, noise), gain(width, noise), out(size_t(rows) * width);
  measure(
      "layer-norm", out, [&] { layer_norm<<<rows, 256>>>(out.data, in.data, gain.data, width); },
      [&] {
        for (size_t start = 0; start < size_t(rows) * width; start += width) {
          const float* row = in.data + start;
          float sum = 0, squares = 0;
          for (int c = 0; c < width; c++) sum += row[c], squares += row[c] * row[c];
          float mean = sum / width, scale = 1 / sqrtf(squares / width - mean * mean + 1e-5f);
          for (int c = 0; c < width; c++) out.data[start + c] = (row[c] - mean) * scale * gain.data[c] + 1;
        }
      });
}

// One warp for each row.
__global__ void softmax(float* out, const float* in, int rows, int width) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float top = -INFINITY, sum = 0;
  for (int c = lane; c < width; c += 32) top = fmaxf(top, in[row * width + c]);
  for (int offset = 16; offset > 0; offset /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, offset));
  for (int c = lane; c < width; c += 32) sum += out[row * width + c] = expf(in[row * width + c] - top);
  sum = warp_sum(sum);
  for (int c = lane; c < width; c += 32) out[row * width + c] /= sum;
}
void run_softmax() {
  int rows = options.scale << 12, width = 500;
  Array<float> in(size_t(rows) * width, noise), out(size_t(rows) * width);
  measure(
      "softmax", out, [&] { softmax<<<rows / 4, 128>>>(out.data, in.data, rows, width); },
      [&] {
        for (size_t start = 0; start < size_t(rows) * width; start += width) {
          float top = *std::max_element(in.data + start, in.data + start + width), sum = 0;
          for (int c = 0; c < width; c++) sum += out.data[start + c] = expf(in.data[start + c] - top);
          for (int c = 0; c < width; c++) out.data[start + c] /= sum;
        }
      });
}

// One launch for each step.
__host__ __device__ inline void order_pair(unsigned* keys, int i, int size, int gap) {
  int other = i ^ gap;
  if (other <= i) return;
  unsigned low = keys[i], high = keys[other];
  if ((low > high) == ((i & size) == 0)) keys[i] = high, keys[other] = low;
}
__global__ void bitonic_step(unsigned* keys, int size, int gap) {
  order_pair(keys, blockIdx.x * blockDim.x + threadIdx.x, size, gap);
}
void run_bitonic() {
  int length = 1 << 16, n = options.scale * length;
  Array<unsigned> in(n, mix), keys(n);
  auto for_each_step = [&](auto step) {
    for (int size = 2; size <= length; size *= 2)
      for (int gap = size / 2; gap > 0; gap /= 2) step(size, gap);
  };
  measure(
      "bitonic", keys,
      [&] {
        cudaMemcpy(keys.data, in.data, n * sizeof(unsigned), cudaMemcpyDeviceToDevice);
        for_each_step([&](int size, int gap) { bitonic_step<<<n / 256, 256>>>(keys.data, size, gap); });
      },
      [&] {
        std::copy_n(in.data, n, keys.data);
        for_each_step([&](int size, int gap) {
          for (int i = 0; i < n; i++) order_pair(keys.data, i, size, gap);
        });
      });
}

// A graph in compressed rows, with 4 to 12 edges from each vertex.
struct Graph {
  int vertices = options.scale << 18;
  Array<int> starts{size_t(vertices) + 1, [](size_t v) { return int(8 * v + mix(v) % 5); }};
  Array<int> targets{size_t(vertices) * 8 + 8, [this](size_t e) { return int(mix(e) % vertices); }};
};

__host__ __device__ inline void multiply_row(float* out, const int* starts, const int* targets, const float* weights,
                                             const float* in, int row) {
  float sum = 0;
  for (int e = starts[row]; e < starts[row + 1]; e++) sum += weights[e] * in[targets[e]];
  out[row] = sum;
}
__global__ void sparse_product(float* out, const int* starts, const int* targets, const float* weights,
                               const float* in) {
  multiply_row(out, starts, targets, weights, in, blockIdx.x * blockDim.x + threadIdx.x);
}
void run_sparse() {
  Graph g;
  Array<float> weights(g.targets.host.size(), noise), in(g.vertices, noise), out(g.vertices);
  measure(
      "sparse", out,
      [&] {
        sparse_product<<<g.vertices / 256, 256>>>(out.data, g.starts.data, g.targets.data, weights.data, in.data);
      },
      [&] {
        for (int v = 0; v < g.vertices; v++)
          multiply_row(out.data, g.starts.data, g.targets.data, weights.data, in.data, v);
      });
}

// Each round, every vertex takes the least label among its neighbours.
__host__ __device__ inline void spread_label(int* next, const int* labels, const int* starts, const int* targets,
                                             int v) {
  int least = labels[v];
  for (int e = starts[v]; e < starts[v + 1]; e++) {
    if (labels[targets[e]] < least) least = labels[targets[e]];
  }
  next[v] = least;
}
__global__ void spread_labels(int* next, const int* labels, const int* starts, const int* targets) {
  spread_label(next, labels, starts, targets, blockIdx.x * blockDim.x + threadIdx.x);
}
void run_labels() {
  Graph g;
  Array<int> first(g.vertices, [](size_t v) { return int(v); }), second(g.vertices), third(g.vertices);
  std::pair<int*, int*> rounds[] = {{second.data, first.data}, {third.data, second.data}};
  measure(
      "labels", third,
      [&] {
        for (auto [to, from] : rounds)
          spread_labels<<<g.vertices / 256, 256>>>(to, from, g.starts.data, g.targets.data);
      },
      [&] {
        for (auto [to, from] : rounds)
          for (int v = 0; v < g.vertices; v++) spread_label(to, from, g.starts.data, g.targets.data, v);
      });
}

// A tile with its halo in shared memory.
__constant__ float taps[25];
__host__ __device__ inline int clamped(int value, int limit) {
  return value < 0 ? 0 : value >= limit ? limit - 1 : value;
}
__global__ void convolve(float* out, const float* in, int width, int height) {
  __shared__ float tile[20][20];
  int left = blockIdx.x * 16, top = blockIdx.y * 16;
  for (int y = threadIdx.y; y < 20; y += 16)
    for (int x = threadIdx.x; x < 20; x += 16)
      tile[y][x] = in[clamped(top + y - 2, height) * width + clamped(left + x - 2, width)];
  __syncthreads();
  float sum = 0;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++) sum += taps[dy * 5 + dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
  out[(top + threadIdx.y) * width + left + threadIdx.x] = sum;
}
void run_convolve() {
  int width = 1024, height = 1024 * options.scale;
  Array<float> in(size_t(width) * height, noise), out(size_t(width) * height);
  float weights[25];
  for (int i = 0; i < 25; i++) weights[i] = noise(i);
  if (options.device) cudaMemcpyToSymbol(taps, weights, sizeof weights);
  measure(
      "convolve", out,
      [&] { convolve<<<dim3(width / 16, height / 16), dim3(16, 16)>>>(out.data, in.data, width, height); },
      [&] {
        for (int y = 0; y < height; y++)
          for (int x = 0; x < width; x++) {
            float sum = 0;
            for (int dy = 0; dy < 5; dy++)
              for (int dx = 0; dx < 5; dx++)
                sum += weights[dy * 5 + dx] * in.data[clamped(y + dy - 2, height) * width + clamped(x + dx - 2, width)];
            out.data[y * width + x] = sum;
          }
      });
}

__host__ __device__ inline void grey_pixel(unsigned char* out, const unsigned char* in, int i) {
  float grey = 0.25f * in[3 * i] + 0.625f * in[3 * i + 1] + 0.25f * in[3 * i + 2];
  out[i] = grey > 255 ? 255 : grey;
}
__global__ void to_grey(unsigned char* out, const unsigned char* in, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) grey_pixel(out, in, y * width + x);
}
void run_grey() {
  int width = 1900, height = 1080 * options.scale;
  Array<unsigned char> in(size_t(width) * height * 3, mix), out(size_t(width) * height);
  measure(
      "grey", out,
      [&] { to_grey<<<dim3((width + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(out.data, in.data, width, height); },
      [&] {
        for (int i = 0; i < width * height; i++) grey_pixel(out.data, in.data, i);
      });
}

// One warp for each tile of 16 by 16.
__global__ void tensor_product(float* c, const __half* a, const __half* b, int n) {
  using namespace nvcuda::wmma;
  int row = blockIdx.y * 16, column = (blockIdx.x * 4 + threadIdx.x / 32) * 16;
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.f);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(left, a + row * n + k, n);
    load_matrix_sync(right, b + k * n + column, n);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}
void run_tensor() {
  int n = 320, rows = n * options.scale;
  auto half_noise = [](size_t i) { return __float2half(noise(i)); };
  Array<__half> a(size_t(rows) * n, half_noise), b(size_t(n) * n, half_noise);
  std::vector<float> wide_a(a.host.begin(), a.host.end()), wide_b(b.host.begin(), b.host.end());
  Array<float> c(size_t(rows) * n);
  measure(
      "tensor", c, [&] { tensor_product<<<dim3(n / 64, rows / 16), 128>>>(c.data, a.data, b.data, n); },
      [&] {
        for (int y = 0; y < rows; y++)
          for (int x = 0; x < n; x++) {
            float sum = 0;
            for (int k = 0; k < n; k++) sum += wide_a[y * n + k] * wide_b[k * n + x];
            c.data[y * n + x] = sum;
          }
      });
}

int main(int argc, char** argv) {
  return run_all(argc, argv,
                 {{"layer-norm", run_layer_norm},
                  {"softmax", run_softmax},
                  {"bitonic", run_bitonic},
                  {"sparse", run_sparse},
                  {"labels", run_labels},
                  {"convolve", run_convolve},
                  {"grey", run_grey},
                  {"tensor", run_tensor}});
}
