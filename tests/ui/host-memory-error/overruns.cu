#include <cstdio>
#include <cstring>
#include <vector>

int main() {
  const int n = 5;
  std::vector<int> heap(4);
  int stack[4], *pinned;
  cudaMallocHost(&pinned, 4 * sizeof(int));
  for (int i = 0; i < n; i++) heap[i] = i;  // expect: host-memory-error
  for (int i = 0; i < n; i++) pinned[i] = i;  // expect: host-memory-error
  std::memcpy(stack, pinned, 4 * sizeof(int));
  int sum = 0;
  for (int i = 0; i < n + 2; i++) sum += stack[i];  // expect: host-memory-error
  char* text = new char[n]{"abc"};
  delete[] text;
  std::puts(text);  // expect: host-memory-error
  cudaFreeHost(pinned);
}
