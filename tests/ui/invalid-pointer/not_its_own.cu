__global__ void read_neighbours_local(int* out) {
  __shared__ int* places[32];
  int own = threadIdx.x;
  places[threadIdx.x] = &own;
  __syncthreads();
  out[threadIdx.x] = *places[threadIdx.x];
  out[threadIdx.x] += *places[(threadIdx.x + 1) % 32];  // expect: invalid-pointer
}

__global__ void read_far_address(int* out) {
  *out = *reinterpret_cast<int*>(0x7654'3210);  // expect: invalid-pointer
}

int main() {
  int* out;
  cudaMalloc(&out, 32 * sizeof(int));
  read_neighbours_local<<<1, 32>>>(out);
  read_far_address<<<1, 1>>>(out);
  cudaFree(out);
}
