// flags: -lcuda
#include <cuda.h>



const char* ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry idle() { ret; }\n";

int main() {
  CUdevice device = 0;
  CUcontext context;
  cuDeviceGet(&device, 0);  // expect: api-error
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, device);
  CUdeviceptr buffer;
  cuMemAlloc(&buffer, 4);  // expect: api-error
  cuCtxSetCurrent(context);
  CUmodule module;
  CUfunction idle;
  cuModuleLoadData(&module, ptx);
  cuModuleGetFunction(&idle, module, "idel");  // expect: api-error
  cuModuleGetFunction(&idle, module, "idle");
  cuModuleUnload(module);
  cuLaunchKernel(idle, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);  // expect: api-error
  cuDevicePrimaryCtxRelease(device);
}
