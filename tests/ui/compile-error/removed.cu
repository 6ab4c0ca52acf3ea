texture<float, 1> image;  // expect: compile-error

__global__ void kernel(float* out) { out[0] = tex1Dfetch(image, 0); }

int main() {
  float* data = nullptr;
  cudaBindTexture(0, image, data, 4);
  cudaDeviceProp properties;
  cudaThreadSynchronize();  // expect: compile-error
  cudaThreadSynchronize();
  cudaMemPrefetchAsync(data, 4, 0, 0);  // expect: compile-error
  return properties.clockRate;          // expect: compile-error
}
