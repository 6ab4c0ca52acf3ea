__global__ void sieve(int *last) {
  int marks[200000];
  for (int i = 0; i < 200000; ++i) marks[i] = i;
  *last = marks[199999 - threadIdx.x];
}

int main() {
  int *d_last;
  cudaMalloc(&d_last, sizeof(int));
  sieve<<<1, 1>>>(d_last);  // expect: invalid-launch
  cudaFree(d_last);
}
