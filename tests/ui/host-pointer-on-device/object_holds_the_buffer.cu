// That the buffer stays unwritten only follows from the mistake.
struct Image {
  int width;
  float* pixels;
};

__global__ void clear(const Image& image) { image.pixels[threadIdx.x] = 0; }  // expect: host-pointer-on-device

int main() {
  float pixels[4];
  Image image{4};
  cudaMalloc(&image.pixels, sizeof pixels);
  clear<<<1, 4>>>(image);
  cudaMemcpy(pixels, image.pixels, sizeof pixels, cudaMemcpyDeviceToHost);
  cudaFree(image.pixels);
}
