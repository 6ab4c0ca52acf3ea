// flags: -lcuda
// Links two units, and mixes the driver API with the runtime's in a stream and a graph.
#include <cuda.h>

#include <cstdio>
#include <cstring>

const char* kernel = R"(
.version 8.0
.target sm_80
.address_size 64
.extern .global .u32 step;
.visible .entry add(.param .u64 values) {
  .reg .b64 %d<3>;
  .reg .b32 %r<3>;
  ld.param.u64 %d0, [values];
  mov.u32 %r0, %tid.x;
  mad.wide.u32 %d1, %r0, 4, %d0;
  ld.global.u32 %r1, [%d1];
  ld.global.u32 %r2, [step];
  add.u32 %r1, %r1, %r2;
  st.global.u32 [%d1], %r1;
  ret;
})";
const char* variable = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .global .u32 step = 5;\n";

__global__ void twice(unsigned* values) { values[threadIdx.x] *= 2; }

int main() {
  unsigned* values;
  cudaMalloc(&values, 8 * sizeof(unsigned));
  CUlinkState linker;
  cuLinkCreate(0, nullptr, nullptr, &linker);
  for (const char* unit : {kernel, variable})
    cuLinkAddData(linker, CU_JIT_INPUT_PTX, (void*)unit, strlen(unit) + 1, "unit", 0, nullptr, nullptr);
  void* image;
  cuLinkComplete(linker, &image, nullptr);
  CUlibrary library;
  CUkernel add;
  cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
  cuLinkDestroy(linker);
  cuLibraryGetKernel(&add, library, "add");

  decltype(&cuStreamCreate) create;
  cuGetProcAddress("cuStreamCreate", (void**)&create, CUDA_VERSION, 0, nullptr);
  CUstream stream;
  create(&stream, CU_STREAM_NON_BLOCKING);
  cuMemsetD32Async((CUdeviceptr)values, 1000, 8, stream);
  size_t size = sizeof values;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &values, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  cuLaunchKernel((CUfunction)add, 1, 1, 1, 8, 1, 1, 0, stream, nullptr, extra);
  twice<<<1, 8, 0, stream>>>(values);
  CUgraph graph;
  CUgraphExec exec;
  cuStreamEndCapture(stream, &graph);
  cuGraphInstantiate(&exec, graph, 0);
  cuGraphLaunch(exec, stream);
  cuGraphLaunch(exec, stream);
  cuStreamSynchronize(stream);

  unsigned corner[2];
  CUDA_MEMCPY2D copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = (CUdeviceptr)values, copy.srcPitch = 16;
  copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = corner, copy.dstPitch = 4;
  copy.srcXInBytes = 12, copy.WidthInBytes = 4, copy.Height = 2;
  cuMemcpy2D(&copy);
  printf("%u %u %d\n", corner[0], corner[1], cudaGetLastError());
  cuGraphExecDestroy(exec);
  cuGraphDestroy(graph);
  cuStreamDestroy(stream);
  cuLibraryUnload(library);
  cuMemFree((CUdeviceptr)values);
}
