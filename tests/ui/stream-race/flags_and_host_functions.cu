// Parties that order themselves without a wait: all of this is correct.
#include <atomic>
#include <cstdio>
#include <thread>

__global__ void serve_host(volatile int* flags, int* data) {
  while (flags[0] == 0) {
  }
  __threadfence_system();
  data[1] = data[0] + 1;
  __threadfence_system();
  flags[1] = 1;
}

__global__ void send(int* flag, int* data) {
  *data = 5;
  __threadfence();
  atomicExch(flag, 1);
}

__global__ void receive(int* flag, int* data) {
  while (atomicAdd(flag, 0) == 0) {
  }
  __threadfence();
  *data *= 2;
}

__global__ void announce(volatile int* flag, int* data) {
  *data = 9;
  __threadfence_system();
  *flag = 2;
}

__global__ void take_turns(volatile int* turn, int me) {
  for (int round = 0; round < 20; round++) {
    while (*turn != 2 * round + me) {
    }
    *turn = 2 * round + me + 1;
  }
}

std::atomic<int> stage;

void pass_the_baton(void*) {
  while (stage != 1) std::this_thread::yield();
  stage = 2;
}

int main() {
  int *flags, *data, *d_flag;
  cudaHostAlloc(&flags, 2 * sizeof(int), cudaHostAllocMapped);
  cudaHostAlloc(&data, 2 * sizeof(int), cudaHostAllocMapped);
  volatile int* polled = flags;
  flags[0] = flags[1] = 0;
  serve_host<<<1, 1>>>(flags, data);
  std::printf("%s\n", cudaGetErrorName(cudaStreamQuery(0)));
  data[0] = 41;
  polled[0] = 1;
  while (polled[1] == 0) std::this_thread::yield();
  std::printf("%d\n", data[1]);
  cudaDeviceSynchronize();

  announce<<<1, 1>>>(flags, data);
  while (polled[0] != 2) std::this_thread::yield();
  std::printf("%d\n", data[0]);

  cudaStream_t one, other;
  cudaStreamCreate(&one);
  cudaStreamCreate(&other);
  cudaMalloc(&d_flag, sizeof(int));
  cudaMemset(d_flag, 0, sizeof(int));
  receive<<<1, 1, 0, one>>>(d_flag, data);
  send<<<1, 1, 0, other>>>(d_flag, data);
  cudaLaunchHostFunc(one, pass_the_baton, nullptr);
  stage = 1;
  while (stage != 2) std::this_thread::yield();
  std::printf("%d\n", data[0]);

  const int one_value = 1;
  cudaMemset(d_flag, 0, sizeof(int));
  take_turns<<<1, 1, 0, one>>>(d_flag, 0);
  take_turns<<<1, 1, 0, other>>>(d_flag, 1);
  cudaMemset(d_flag, 0, sizeof(int));
  receive<<<1, 1, 0, one>>>(d_flag, data);
  cudaMemcpyAsync(d_flag, &one_value, sizeof(int), cudaMemcpyHostToDevice, other);
  cudaDeviceSynchronize();
  std::printf("%d\n", data[0]);

  cudaFree(d_flag);
  cudaFreeHost(flags);
  cudaFreeHost(data);
}
