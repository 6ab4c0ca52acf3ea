// Unset values choose between others, and the outcomes are discarded.
#include <cstdio>

__global__ void activate(const float* in, float* out, int count) {
  __shared__ float tile[64];
  if (threadIdx.x < count) tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const float value = tile[threadIdx.x];
  float result = value > 0 ? value : 0.1f * value;
  result += sinf(value) + powf(value, 2.0f) + fmodf(value, 3.0f) + cos(static_cast<double>(value));
  if (threadIdx.x < count) out[threadIdx.x] = result;
}

// The upper lanes read lanes that were never launched, and lane 0 never reads theirs.
__global__ void place_of_largest(const float* in, int* place) {
  float best = in[threadIdx.x];
  int at = threadIdx.x;
  for (int distance = 4; distance > 0; distance /= 2) {
    const float other = __shfl_down_sync(0xff, best, distance);
    const int others_place = __shfl_down_sync(0xff, at, distance);
    if (other > best) {
      best = other;
      at = others_place;
    }
  }
  if (threadIdx.x == 0) *place = at;
}

// `rank` is set on the way to where the paths of the choice meet, but does not depend on it.
__global__ void independent(const float* unwritten, int* place) {
  int rank = 0;
  float ignored = 0;
  if (threadIdx.x == 0) {
    rank = 2;
    if (*unwritten > 0) ignored = 1;
  }
  if (threadIdx.x == 1) *place = ignored;
  if (threadIdx.x == 0) printf("rank %d\n", rank);
}

int main() {
  float values[8] = {1, -2, 3, 0, 2, 7, -1, 4}, *d_in, *d_out;
  int place, *d_place;
  cudaMalloc(&d_in, sizeof values);
  cudaMalloc(&d_out, sizeof values);
  cudaMalloc(&d_place, sizeof place);
  cudaMemcpy(d_in, values, sizeof values, cudaMemcpyHostToDevice);
  independent<<<1, 2>>>(d_out, d_place);
  activate<<<1, 64>>>(d_in, d_out, 8);
  place_of_largest<<<1, 8>>>(d_out, d_place);
  cudaMemcpy(values, d_out, sizeof values, cudaMemcpyDeviceToHost);
  cudaMemcpy(&place, d_place, sizeof place, cudaMemcpyDeviceToHost);
  std::printf("%.3f at %d\n", values[place], place);
  cudaDeviceReset();
}
