#include <cstdio>
#include <cstring>
#include <vector>

int main() {
  const int n = 4;
  std::vector<int> heap(4);
  int stack[4], *pinned;
  cudaMallocHost(&pinned, 4 * sizeof(int));
  for (int i = 0; i < n; i++) heap[i] = i;
  for (int i = 0; i < n; i++) pinned[i] = i;
  std::memcpy(stack, pinned, 4 * sizeof(int));
  int sum = 0;
  for (int i = 0; i < n + 0; i++) sum += stack[i];
  char* text = new char[n]{"abc"};
  std::puts(text);
  delete[] text;
  cudaFreeHost(pinned);
}
