// A GPU is not waited for after each of these launches. With `wrong`, one of the last goes wrong. A second argument
// says how the program then ends, without a wait.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

__global__ void add(int* to, const int* from) { to[threadIdx.x] = from[(threadIdx.x + 1) % 32] + 1; }
__global__ void mark(int* cells, int at) { cells[at] += 1; }  // expect: out-of-bounds

void end_by(const std::string& way) {
  if (way == "exit") std::exit(1);
  if (way == "_exit") _exit(0);
  if (way == "_Exit") std::_Exit(0);
  if (way == "quick_exit") std::quick_exit(0);
  if (way == "abort") std::abort();
  if (way == "exec") execlp("true", "true", nullptr);
  if (way == "idle") sleep(3);
  std::raise(SIGKILL);
}

int main(int count, char** words) {
  const bool is_wrong = count > 1 && std::string(words[1]) == "wrong";
  int *one, *other, total = 0, cells[32];
  cudaMalloc(&one, sizeof cells);
  cudaMalloc(&other, sizeof cells);
  cudaMemset(one, 0, sizeof cells);
  for (int turn = 0; turn < 3000; ++turn) {
    add<<<1, 32>>>(other, one);
    mark<<<1, 1>>>(other, is_wrong && turn == 2999 ? 32 : turn % 32);
    std::swap(one, other);
  }
  if (count > 2) end_by(words[2]);
  cudaMemcpy(cells, one, sizeof cells, cudaMemcpyDeviceToHost);
  for (const int cell : cells) total += cell;
  std::printf("%d\n", total);
  cudaFree(one);
  cudaFree(other);
}
