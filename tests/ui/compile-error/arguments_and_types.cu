__global__ void move(float3 *places, float *weights) {
  weights[threadIdx] = 0;             // expect: compile-error
  places[0] = places[1] + places[2];  // expect: compile-error
}

__global__ void clear(float *cells) { cells[threadIdx.x] = 0; }

int main() {
  float cells[3][3], *d_cells;
  cudaMalloc(&d_cells, sizeof cells);
  cudaMemcpy(d_cells, cells, sizeof cells);  // expect: compile-error
  clear<<<1, 9>>>(cells);                    // expect: compile-error
}

__global__ void widen(half *narrow) {}  // expect: compile-error
