// flags: -lcuda
#include <cuda.h>

#include <cstdio>

__global__ void put(int* at, int value) { *at = value; }  // expect: invalid-pointer

int main() {
  cudaFree(nullptr);
  CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t size;
  CUdeviceptr first;
  CUmemGenericAllocationHandle memory;
  cuMemGetAllocationGranularity(&size, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  cuMemAddressReserve(&first, 2 * size, 0, 0, 0);
  cuMemCreate(&memory, 1000, &kind, 0);  // expect: api-error
  cuMemCreate(&memory, size, &kind, 0);
  cuMemMap(first, size, 0, memory, 0), cuMemSetAccess(first, size, &access, 1);
  put<<<1, 1>>>(reinterpret_cast<int*>(first), 7);
  cudaDeviceSynchronize();

  // The memory keeps its contents at its new address.
  cuMemUnmap(first, size);
  cuMemMap(first + size, size, 0, memory, 0), cuMemSetAccess(first + size, size, &access, 1);
  cuMemRelease(memory);
  put<<<1, 1>>>(reinterpret_cast<int*>(first), 8);
  int value;
  cuMemcpyDtoH(&value, first + size, sizeof value);
  printf("%d\n", value);
  cuMemUnmap(first + size, size), cuMemAddressFree(first, 2 * size);
}
