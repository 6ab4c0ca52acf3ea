// flags: -lcuda
#include <cuda.h>

int main() {
  cudaIpcMemHandle_t handle;
  cudaIpcGetMemHandle(&handle, nullptr);  // expect: unsupported
  CUdeviceptr pointer;
  cuMemAlloc(&pointer, 4);  // expect: unsupported
}
