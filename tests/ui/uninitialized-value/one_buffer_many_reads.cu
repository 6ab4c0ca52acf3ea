__device__ float clamped(float x) { return x < 0 ? 0 : x; }  // expect: uninitialized-value

__global__ void clamp_colour(float *colour) {
  colour[0] = clamped(colour[0]);
  colour[1] = clamped(colour[1]);
  colour[2] = clamped(colour[2]);
}

int main() {
  float *d_colour;
  cudaMalloc(&d_colour, 3 * sizeof(float));
  clamp_colour<<<1, 1>>>(d_colour);
  cudaFree(d_colour);
}
