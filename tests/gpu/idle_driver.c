// Stands in for NVIDIA's driver. Its memory is the host's, and its kernels do nothing. A query after the launch whose
// number is in FAILING_LAUNCH tells of a bad address.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SUCCEEDS(name) \
  int name() { return 0; }
#define COPIES(name)                                  \
  int name(void* to, const void* from, size_t size) { \
    memmove(to, from, size);                          \
    return 0;                                         \
  }
#define GIVES(name, Type, value) \
  int name(Type* result) {       \
    *result = (value);           \
    return 0;                    \
  }

SUCCEEDS(cuInit)
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuDeviceGetName)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuMemAddressFree)
SUCCEEDS(cuMemCreate)
SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemSetAccess)
SUCCEEDS(cuMemUnmap)
SUCCEEDS(cuModuleLoadDataEx)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuStreamSynchronize)
COPIES(cuMemcpyAsync)
COPIES(cuMemcpyDtoDAsync_v2)
COPIES(cuMemcpyHtoDAsync_v2)
GIVES(cuDevicePrimaryCtxRetain, uintptr_t, 8)
GIVES(cuModuleGetFunction, uintptr_t, 8)
GIVES(cuFuncGetAttribute, int, 32)
GIVES(cuMemGetAllocationGranularity, size_t, 2 << 20)

static long launches = 0;

int cuLaunchKernelEx() {
  ++launches;
  return 0;
}

int cuStreamQuery() {
  const int illegal_address = 700;
  const char* failing = getenv("FAILING_LAUNCH");
  return failing != NULL && launches >= atol(failing) ? illegal_address : 0;
}

int cuGetErrorString(int code, const char** text) {
  *text = "a bad address";
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute) {
  enum { multiprocessors = 16, threads = 39, major = 75, minor = 76, blocks = 106 };
  const int shared_bytes = 200000;
  switch (attribute) {
    case multiprocessors: *value = 132; break;
    case threads: *value = 2048; break;
    case major: *value = 9; break;
    case minor: *value = 0; break;
    case blocks: *value = 32; break;
    default: *value = shared_bytes;
  }
  return 0;
}

int cuMemGetInfo_v2(size_t* free_bytes, size_t* all_bytes) {
  *free_bytes = *all_bytes = (size_t)1 << 34;
  return 0;
}

int cuMemAddressReserve(void** result, size_t size, size_t alignment, void* wish) {
  *result = mmap(wish, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return *result == MAP_FAILED;
}

int cuMemMap(void* address, size_t size) { return mprotect(address, size, PROT_READ | PROT_WRITE); }

int cuMemHostAlloc(void** result, size_t size) {
  *result = malloc(size);
  return *result == NULL;
}

int cuMemsetD8Async(void* to, unsigned char value, size_t size) {
  memset(to, value, size);
  return 0;
}
