__device__ void clamp(float *x) { if (*x < 0) *x = 0; }  // expect: uninitialized-value

__global__ void clamp_colour(float *colour) {
  clamp(&colour[0]);
  clamp(&colour[1]);
  clamp(&colour[2]);
}

int main() {
  float *d_colour;
  cudaMalloc(&d_colour, 3 * sizeof(float));
  clamp_colour<<<1, 1>>>(d_colour);
  cudaFree(d_colour);
}
