// flags: twice.part.cu
__device__ int twice(int x);
__global__ void kernel(int* value) { *value = twice(21); }  // expect: compile-error

int main() { kernel<<<1, 1>>>(nullptr); }
