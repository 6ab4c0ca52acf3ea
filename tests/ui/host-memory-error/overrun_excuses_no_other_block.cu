#include <cstdlib>
#include <cstring>

int main(int count, char**) {
  cudaFree(nullptr);
  char* text = static_cast<char*>(std::malloc(4));
  std::strcpy(text, count > 1 ? "" : "abcd");  // expect: host-memory-error
  char* volatile other = static_cast<char*>(std::malloc(100));
  std::free(other);
  std::free(other);  // expect: invalid-free
  std::free(text);
}
