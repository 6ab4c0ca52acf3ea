// Even blocks deposit into an account and odd blocks withdraw from it, each under a spin lock.
#include <cstdio>

__device__ int depositLock = 0, withdrawLock = 0;

__device__ void acquire(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
}

__device__ void release(int* lock) {
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void book(volatile int* balance) {
  if (blockIdx.x % 2 == 0) {
    acquire(&depositLock);
    *balance = *balance + 50;
    release(&depositLock);
  } else {
    acquire(&withdrawLock);
    *balance = *balance - 20;  // expect: data-race
    release(&withdrawLock);
  }
}

int main() {
  int balance = 1000, *dBalance;
  cudaMalloc(&dBalance, sizeof(int));
  cudaMemcpy(dBalance, &balance, sizeof(int), cudaMemcpyHostToDevice);

  book<<<10, 1>>>(dBalance);

  cudaMemcpy(&balance, dBalance, sizeof(int), cudaMemcpyDeviceToHost);
  printf("balance %d\n", balance);
  cudaFree(dBalance);
  return 0;
}
