// Uses the driver API alone, and stores one word too many.
#include <cuda.h>

#include <cstdio>

constexpr const char* ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry number(.param .u64 out) {
  .reg .b32 %t; .reg .b64 %out;
  ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %out, %t, 4, %out; st.global.u32 [%out], %t;
  ret;
})";

int main() {
  CUcontext context;
  CUmodule module;
  CUfunction number;
  CUdeviceptr out;
  int last;
  void* arguments[] = {&out};
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleLoadData(&module, ptx);
  cuModuleGetFunction(&number, module, "number");
  cuMemAlloc(&out, 16);
  cuLaunchKernel(number, 1, 1, 1, 5, 1, 1, 0, nullptr, arguments, nullptr);
  cuMemcpyDtoH(&last, out + 12, 4);
  std::printf("%d\n", last);
  cuMemFree(out);
}
