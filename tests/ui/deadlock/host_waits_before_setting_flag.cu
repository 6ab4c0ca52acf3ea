__global__ void await(volatile int* flag) {
  while (*flag == 0) {  // expect: deadlock
  }
}

int main() {
  int* flag;
  cudaMallocHost(&flag, sizeof(int));
  *flag = 0;
  await<<<1, 1>>>(flag);
  cudaDeviceSynchronize();
  *flag = 1;
  cudaFreeHost(flag);
}
