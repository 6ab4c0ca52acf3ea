__constant__ float table[20000];  // expect: compile-error

__global__ void look_up(float *out) { *out = table[threadIdx.x]; }

int main() {}
