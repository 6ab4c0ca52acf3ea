// Every block but one in the middle is ordered before the writer.
__global__ void read_then_overwrite(int* value, int* out, unsigned* done) {
  out[blockIdx.x] = *value;  // expect: data-race
  if (blockIdx.x == 100) return;
  __threadfence();
  if (atomicAdd(done, 1) != gridDim.x - 2) return;
  __threadfence();
  *value = 1;  // expect: data-race
}

int main() {
  int* data;
  cudaMalloc(&data, 202 * sizeof(int));
  cudaMemset(data, 0, 202 * sizeof(int));
  read_then_overwrite<<<200, 1>>>(data, data + 2, reinterpret_cast<unsigned*>(data + 1));
  cudaFree(data);
}
