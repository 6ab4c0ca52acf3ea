// flags: -lcuda
#include <cuda.h>

int main() {
  cudaIpcMemHandle_t handle;
  cudaIpcGetMemHandle(&handle, nullptr);  // expect: unsupported
  CUdeviceptr pointer;
  cuMemAddressReserve(&pointer, 1 << 21, 0, 0, 0);  // expect: unsupported
}
