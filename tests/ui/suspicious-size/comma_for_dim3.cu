__global__ void clear(float* cells) { cells[threadIdx.y * blockDim.x + threadIdx.x] = 0; }

int main() {
  float* cells;
  cudaMalloc(&cells, 16 * sizeof(float));
  dim3 block = (4, 4);  // expect: suspicious-size
  clear<<<1, block>>>(cells);
  clear<<<1, (4, 4)>>>(cells);  // expect: suspicious-size
  clear<<<1, dim3(4, 4)>>>(cells);
  cudaFree(cells);
}
