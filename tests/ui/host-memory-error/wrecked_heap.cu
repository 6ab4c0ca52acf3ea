// An overrun that is long enough to damage the heap is still the program's fault, and is reported once.
#include <cstdlib>

int main() {
  cudaFree(nullptr);
  const int n = 900;
  int* first = static_cast<int*>(std::malloc(1000));
  int* second = static_cast<int*>(std::malloc(1000));
  for (int i = 0; i < n; i++) first[i] = i;  // expect: host-memory-error
  std::free(second);
  std::free(first);
}
