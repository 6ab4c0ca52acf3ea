__device__ int value(int i) { return 3 * i; }
