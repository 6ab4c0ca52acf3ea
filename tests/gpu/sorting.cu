// Only assembled: CUB's kernels hold inline PTX and most forms of access.
#include <cub/device/device_radix_sort.cuh>

cudaError_t sort(void* scratch, size_t& bytes, const unsigned* from, unsigned* to, int count) {
  return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, count);
}
