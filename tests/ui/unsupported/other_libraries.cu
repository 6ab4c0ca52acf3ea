// flags: -lcuda
#include <cuda.h>

int main() {
  cudaIpcMemHandle_t handle;
  cudaIpcGetMemHandle(&handle, nullptr);  // expect: unsupported
  CUdeviceptr pointer;
  cuIpcOpenMemHandle(&pointer, {}, 0);  // expect: unsupported
}
