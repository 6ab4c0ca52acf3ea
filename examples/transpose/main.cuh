// Runs the `transpose` of the file that includes it, and checks the result.
#include <cstdio>
#include <vector>

int main() {
  const int n = 1024;
  std::vector<float> values(n * n);
  for (int i = 0; i < n * n; i++) values[i] = i;
  float *in, *out;
  cudaMalloc(&in, n * n * sizeof(float));
  cudaMalloc(&out, n * n * sizeof(float));
  cudaMemcpy(in, values.data(), n * n * sizeof(float), cudaMemcpyHostToDevice);
  transpose<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(in, out, n);
  cudaMemcpy(values.data(), out, n * n * sizeof(float), cudaMemcpyDeviceToHost);
  int right = 0;
  for (int i = 0; i < n * n; i++) right += values[i] == i % n * n + i / n;
  printf("%d of %d values are right\n", right, n * n);
  cudaFree(in);
  cudaFree(out);
}
