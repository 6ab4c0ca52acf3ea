// Mistakes in launches of a million threads. The argument says which blocks make them: first, last, every or none.
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int blocks = 4096, threads = 256, n = blocks * threads;
constexpr int every = -1, none = -2;

__device__ bool is_faulty(int where) { return where == every || where == static_cast<int>(blockIdx.x); }
__device__ int index_in_grid() { return blockIdx.x * threads + threadIdx.x; }

__global__ void reverse(const int* in, int* out, int where) {
  __shared__ int tile[threads];
  tile[threadIdx.x] = in[index_in_grid()];  // expect: data-race
  if (!is_faulty(where)) __syncthreads();
  out[index_in_grid()] = tile[threads - 1 - threadIdx.x];
}

__global__ void count(const int* in, int* totals, int where) {
  if (is_faulty(where)) {
    totals[blockIdx.x] += in[index_in_grid()];  // expect: data-race
  } else {
    atomicAdd(&totals[blockIdx.x], in[index_in_grid()]);
  }
}

__global__ void shift(int* values, int where) {
  const int reach = is_faulty(where) ? threads : 0;
  const int other = blockIdx.x == 0 ? index_in_grid() + reach : index_in_grid() - reach;
  values[index_in_grid()] = values[other] + 1;  // expect: data-race
}

__global__ void swap_in_warp(const int* in, int* out, int where) {
  __shared__ int tile[threads];
  tile[threadIdx.x] = in[index_in_grid()];
  __syncthreads();
  const int theirs = tile[threadIdx.x ^ 1];
  if (!is_faulty(where)) __syncwarp();
  tile[threadIdx.x] = theirs + 1;  // expect: data-race
  __syncthreads();
  out[index_in_grid()] = tile[0];
}

__global__ void scan(const int* in, int* out, int where) {
  __shared__ int sums[threads];
  sums[threadIdx.x] = in[index_in_grid()] & 7;
  __syncthreads();
  for (int gap = 1; gap < threads; gap *= 2) {
    const int earlier = threadIdx.x >= gap ? sums[threadIdx.x - gap] : 0;  // expect: data-race
    if (!is_faulty(where)) __syncthreads();
    sums[threadIdx.x] += earlier;
    __syncthreads();
  }
  out[index_in_grid()] = sums[threadIdx.x];
}

__global__ void add_in_scope(int* total, int where) {
  if (threadIdx.x != 0) return;
  is_faulty(where) ? atomicAdd_block(total, 1) : atomicAdd(total, 1);  // expect: data-race
}

__global__ void store_or_add(int* total, int where) {
  if (threadIdx.x != 0) return;
  is_faulty(where) ? void(*total += 1) : void(atomicAdd(total, 1));  // expect: data-race
}

__global__ void largest(const int* in, int* out, int where) {
  __shared__ int best[threads];
  if (!is_faulty(where) || threadIdx.x < 200) best[threadIdx.x] = in[index_in_grid()] & 255;
  __syncthreads();
  for (int half = threads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) best[threadIdx.x] = max(best[threadIdx.x], best[threadIdx.x + half]);
    __syncthreads();
  }
  out[index_in_grid()] = in[best[0] & 255];  // expect: uninitialized-value
}

__global__ void histogram(const int* in, int* out, int where) {
  __shared__ int bins[threads];
  if (!is_faulty(where)) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[in[index_in_grid()] % threads], 1);
  __syncthreads();
  if (bins[threadIdx.x] > 3) printf("crowded\n");  // expect: uninitialized-value
  out[index_in_grid()] = 0;
}

__global__ void fill_some(int* fresh, int where) {
  if (!is_faulty(where)) fresh[index_in_grid()] = threadIdx.x;
}

__global__ void look_up(const int* fresh, const int* in, int* out) {
  out[index_in_grid()] = in[fresh[index_in_grid()] & 255];  // expect: uninitialized-value
}

__global__ void add_to(float* sums) { sums[index_in_grid()] += 1.5f; }

__global__ void pick(const int* in, int* out, int where) {
  int own[8];
  for (int i = 0; i < 8; ++i) own[i] = in[i + threadIdx.x];
  out[index_in_grid()] = own[is_faulty(where) && threadIdx.x == 0 ? 8 : threadIdx.x % 8];  // expect: out-of-bounds
}

__global__ void choose(int* out, int where) {
  __shared__ int left[threads], right[threads];
  left[threadIdx.x] = right[threadIdx.x] = 1;
  __syncthreads();
  const int* side = blockIdx.x < blocks + where ? left : right;
  out[index_in_grid()] = side[threadIdx.x + (is_faulty(where) ? 1 : 0)];  // expect: out-of-bounds
}

__global__ void vote(int* out, int where) {
  out[index_in_grid()] = __shfl_sync(is_faulty(where) ? 0xFFFF : ~0U, threadIdx.x, 0);  // expect: warp-mask
}

int main(int, char** words) {
  const auto is = [&](const char* word) { return strcmp(words[1], word) == 0; };
  const int where = is("first") ? 0 : is("last") ? blocks - 1 : is("every") ? every : none;
  std::vector<int> host(n);
  for (int i = 0; i < n; ++i) host[i] = i;
  int *in, *out, *fresh, *sums;
  for (int** buffer : {&in, &out, &fresh, &sums}) cudaMalloc(buffer, n * sizeof(int));
  cudaMemcpy(in, host.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  reverse<<<blocks, threads>>>(in, out, where);
  count<<<blocks, threads>>>(in, out, where);
  shift<<<blocks, threads>>>(out, where);
  swap_in_warp<<<blocks, threads>>>(in, out, where);
  scan<<<blocks, threads>>>(in, out, where);
  add_in_scope<<<blocks, threads>>>(out, where);
  store_or_add<<<blocks, threads>>>(out, where);
  largest<<<blocks, threads>>>(in, out, where);
  histogram<<<blocks, threads>>>(in, out, where);
  fill_some<<<blocks, threads>>>(fresh, where);
  look_up<<<blocks, threads>>>(fresh, in, out);
  pick<<<blocks, threads>>>(in, out, where);
  choose<<<blocks, threads>>>(out, where);
  vote<<<blocks, threads>>>(out, where);
  fill_some<<<blocks, threads>>>(sums, where);
  add_to<<<blocks, threads>>>(reinterpret_cast<float*>(sums));
  cudaMemcpy(host.data(), sums, n * sizeof(int), cudaMemcpyDeviceToHost);  // expect: uninitialized-value
  cudaMemcpy(host.data(), out, n * sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d\n", host[n / 2 + 100]);
  for (int* buffer : {in, out, fresh, sums}) cudaFree(buffer);
}
