#include <cstdio>

int main() {
  int value = 7, *d_value;
  cudaMemcpy(d_value, &value, sizeof(int), cudaMemcpyHostToDevice);  // expect: invalid-pointer
  cudaFree(d_value);
  std::puts("done");
}
