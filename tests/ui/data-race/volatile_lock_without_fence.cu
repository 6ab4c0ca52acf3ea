// Keeps the best score and its owner together, under a spin lock that one thread of each block takes.
#include <cstdio>

__device__ int lock = 0;

__global__ void keepBest(const int* scores, volatile int* best) {
  if (threadIdx.x != 0) return;
  int score = scores[blockIdx.x];

  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  if (score > best[0]) {
    best[0] = score;       // expect: data-race
    best[1] = blockIdx.x;  // expect: data-race
  }
  atomicExch(&lock, 0);
}

int main() {
  const int players = 24;
  int scores[players], best[2] = {-1, -1};
  for (int i = 0; i < players; i++) scores[i] = i * 17 % 101;

  int *dScores, *dBest;
  cudaMalloc(&dScores, sizeof scores);
  cudaMalloc(&dBest, sizeof best);
  cudaMemcpy(dScores, scores, sizeof scores, cudaMemcpyHostToDevice);
  cudaMemcpy(dBest, best, sizeof best, cudaMemcpyHostToDevice);

  keepBest<<<players, 32>>>(dScores, dBest);

  cudaMemcpy(best, dBest, sizeof best, cudaMemcpyDeviceToHost);
  printf("player %d has %d\n", best[1], best[0]);
  cudaFree(dScores);
  cudaFree(dBest);
  return 0;
}
