__global__ void sum(float* out) {
  float values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  const float4 four = *reinterpret_cast<float4*>(values + 1);  // expect: misaligned-access
  *out = four.x + four.w;
}

int main() {
  float* out;
  cudaMalloc(&out, sizeof(float));
  sum<<<1, 1>>>(out);
  cudaFree(out);
}
