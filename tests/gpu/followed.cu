// Races that a sample finds only if it can follow what the device has given the program: a texture, a pointer to a
// function and a block of the heap. They are marked as in tests/ui.
#include <cstdlib>

__device__ int twice(int value) { return 2 * value; }
__device__ int thrice(int value) { return 3 * value; }
__device__ int (*choices[2])(int) = {twice, thrice};
__device__ int* block;

__global__ void after_texture(cudaTextureObject_t texture, int* out) {
  out[tex1Dfetch<int>(texture, threadIdx.x)] = threadIdx.x;  // expect: data-race
}

__global__ void after_call(int* out) {
  out[choices[threadIdx.x % 2](0)] = threadIdx.x;  // expect: data-race
}

__global__ void allocate() { block = static_cast<int*>(malloc(sizeof(int))); }
__global__ void in_heap() { *block = threadIdx.x; }  // expect: data-race
__global__ void release() { free(block); }

int main() {
  int *zeros, *out;
  cudaMalloc(&zeros, 64 * sizeof(int));
  cudaMalloc(&out, sizeof(int));
  cudaMemset(zeros, 0, 64 * sizeof(int));
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {zeros, cudaCreateChannelDesc<int>(), 64 * sizeof(int)};
  const cudaTextureDesc sampling = {};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  after_texture<<<1, 64>>>(texture, out);
  after_call<<<1, 64>>>(out);
  allocate<<<1, 1>>>();
  in_heap<<<1, 64>>>();
  release<<<1, 1>>>();
  cudaDeviceSynchronize();
  cudaDestroyTextureObject(texture);
  cudaFree(zeros);
  cudaFree(out);
}
