// Finds the peak of each audio channel, with a 16-bit atomic maximum that is built from a 32-bit atomicCAS.
#include <cstdint>
#include <cstdio>

const int kChannels = 4, kSamples = 128;

__device__ void atomicMaxShort(unsigned short* address, unsigned short value) {
  unsigned* word = (unsigned*)((uintptr_t)address & ~(uintptr_t)3);
  unsigned shift = 8 * ((uintptr_t)address & 2);
  unsigned seen = *word, assumed;
  do {
    assumed = seen;
    unsigned larger = max(assumed >> shift & 0xffff, (unsigned)value);
    seen = atomicCAS(word, assumed, (assumed & ~(0xffffu << shift)) | larger << shift);
  } while (seen != assumed);
}

__global__ void findPeaks(unsigned short* peaks) {
  int i = threadIdx.x;
  atomicMaxShort(&peaks[i % kChannels], i * 389 % 1009);
}

int main() {
  unsigned short peaks[kChannels], *dPeaks;
  cudaMalloc(&dPeaks, sizeof peaks);

  findPeaks<<<1, kSamples>>>(dPeaks);

  cudaMemcpy(peaks, dPeaks, sizeof peaks, cudaMemcpyDeviceToHost);  // expect: uninitialized-value
  printf("%d %d %d %d\n", peaks[0], peaks[1], peaks[2], peaks[3]);
  cudaFree(dPeaks);
  return 0;
}
