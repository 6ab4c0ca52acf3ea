#include <cstdio>

static bool is_odd(int number) {
  int* d_scratch;
  cudaMalloc(&d_scratch, 256);  // expect: leak
  if (number % 2 == 1) return true;
  cudaFree(d_scratch);
  return number % 2 == 1;
}

int main() {
  for (int number : {1, 2, 3}) std::printf("%d\n", is_odd(number));
}
