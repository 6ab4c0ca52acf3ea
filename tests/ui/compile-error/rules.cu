#include <cuda.h>

#include <cstdlib>

#define THREADS 64;  // expect: compile-error

__device__ double atomicAdd(double *sum, double value) { return *sum += value; }  // expect: compile-error

struct Solver {
  __global__ void step() {}  // expect: compile-error
};

__constant__ float scale;

__global__ void reduce(float *data) {
  __shared__ float total = 0;  // expect: compile-error
  atomicMax(data, total);      // expect: compile-error
  atomicAdd(data[1], 1.0f);    // expect: compile-error
  int turn = threadidx.x;      // expect: compile-error
}

int main() {
  float *host = malloc(64);  // expect: compile-error
  float *device;
  cudaMalloc(device, 64);          // expect: compile-error
  HANDLE_ERROR(cudaFree(device));  // expect: compile-error
  scale = 2;                       // expect: compile-error
  for (int turn = 0; turn < 3; ++turn) {
  }
  host[turn] = 0;  // expect: compile-error
  CUcontext context;
  cuCtxCreate(&context, 0, 0);  // expect: compile-error
  cudaPointerAttributes attributes;
  host[0] = attributes.memoryType;  // expect: compile-error
  return 128 / (THREADS);
}
