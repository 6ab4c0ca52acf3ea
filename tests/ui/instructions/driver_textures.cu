// flags: -lcuda
#include <cuda.h>

#include <cstdio>

__global__ void show(CUtexObject texture) { printf("%.1f\n", tex2D<float>(texture, 1, 1)); }

int main() {
  cudaFree(nullptr);
  const unsigned char texels[2][4] = {{0, 0, 0, 0}, {0, 51, 0, 0}};
  const CUDA_ARRAY_DESCRIPTOR shape{4, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  cuArrayCreate(&resource.res.array.hArray, &shape);
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = texels, copy.srcPitch = 4;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = resource.res.array.hArray;
  copy.WidthInBytes = 4, copy.Height = 2;
  cuMemcpy2D(&copy);
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture;
  cuTexObjectCreate(&texture, &resource, &sampling, nullptr);
  show<<<1, 1>>>(texture);
  cuCtxSynchronize();
  cuTexObjectDestroy(texture), cuArrayDestroy(resource.res.array.hArray);
}
