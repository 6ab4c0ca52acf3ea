// Unwritten bytes reach the host, but are overwritten, moved or dropped: all of this is correct.
#include <cstdio>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

struct Padded {
  char tag;
  double value;
};

__global__ void start_text(char* text) { memcpy(text, "abc", 4); }
__global__ void fill(Padded* one) {
  one->tag = 'p';
  one->value = 1.5;
}

__global__ void brighten(unsigned char* pixels) { pixels[threadIdx.x] += 1; }

char* d_text;

void fetch(void* to) { cudaMemcpy(to, d_text, 64, cudaMemcpyDeviceToHost); }

void print_from_stack() {
  char text[64];
  fetch(text);
  std::printf("%s %zu\n", text, std::strlen(text));
}

int sum_of(const unsigned char* bytes) {
  int sum = 0;
  for (int i = 0; i < 64; i++) sum += bytes[i];
  return sum;
}

void reuse_stack() {
  unsigned char bytes[64];
  for (unsigned char& byte : bytes) byte = 0xDB;
  std::printf("%d\n", sum_of(bytes));
}

int main() {
  cudaMalloc(&d_text, 64);
  start_text<<<1, 1>>>(d_text);
  print_from_stack();
  reuse_stack();

  std::vector<unsigned char> bytes(64);
  fetch(bytes.data());
  const std::vector<unsigned char> moved = bytes;
  std::memset(bytes.data(), 0xDB, 64);
  std::printf("%d %c\n", sum_of(bytes.data()), moved[1]);
  fetch(bytes.data());
  std::istringstream(std::string(64, '\xDB')).read(reinterpret_cast<char*>(bytes.data()), 64);
  std::printf("%d\n", sum_of(bytes.data()));
  fetch(bytes.data());
  cudaMemset(d_text + 4, 0xDB, 60);
  fetch(bytes.data());
  std::printf("%d\n", sum_of(bytes.data()));

  unsigned char* pixels;
  cudaMallocManaged(&pixels, 64);
  std::memset(pixels, 0xDB, 64);
  brighten<<<1, 32>>>(pixels);
  cudaDeviceSynchronize();
  std::printf("%d\n", sum_of(pixels));
  cudaFree(pixels);

  Padded one, *d_one;
  cudaMalloc(&d_one, sizeof one);
  fill<<<1, 1>>>(d_one);
  cudaMemcpy(&one, d_one, sizeof one, cudaMemcpyDeviceToHost);
  const Padded copy = one;
  std::FILE* file = std::tmpfile();
  std::printf("%c %g %zu\n", copy.tag, copy.value, std::fwrite(&one, sizeof one, 1, file));
  std::fclose(file);
  cudaFree(d_one);
  cudaFree(d_text);
}
