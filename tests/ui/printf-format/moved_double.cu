// Optimised code passes on a double that it does not compute with as a 64-bit integer.
// also optimized
#include <cstdio>

__global__ void show(double value) { printf("%.2f %s\n", value, "metres"); }

int main() {
  show<<<1, 1>>>(1.25);
  cudaDeviceSynchronize();
}
