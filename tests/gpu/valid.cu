// What correct programs do and instrumentation could spoil. Each part prints whether its result is right.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cstdio>
#include <vector>

namespace cg = cooperative_groups;

template <class T>
struct Managed {
  explicit Managed(size_t count) {
    cudaMallocManaged(&at, count * sizeof(T));
    cudaMemset(at, 0, count * sizeof(T));
  }
  ~Managed() { cudaFree(at); }
  T* at = nullptr;
};

bool finished() { return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess; }
void verdict(const char* name, bool is_right) { std::printf("%s: %s\n", name, is_right ? "right" : "WRONG"); }

__global__ void sum_far(const int* shifted, long long shift, int* const* rows, int* out) {
  atomicAdd(out, shifted[shift + threadIdx.x] + rows[threadIdx.x % 2][threadIdx.x]);
}

void stray_and_loaded_pointers() {
  constexpr long long shift = 1LL << 33;
  Managed<int> out(1);
  Managed<int*> rows(2);
  const std::vector<int> values(32, 3);
  for (const int row : {0, 1}) {
    int* memory = nullptr;
    cudaMalloc(&memory, 32 * sizeof(int));
    cudaMemcpy(memory, values.data(), 32 * sizeof(int), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    rows.at[row] = memory;
  }
  sum_far<<<1, 32>>>(rows.at[0] - shift, shift, rows.at, out.at);
  verdict("stray and loaded pointers", finished() && *out.at == 192);
  for (const int row : {0, 1}) cudaFree(rows.at[row]);
}

__noinline__ __device__ int first_and_last(const int* values, int count) { return values[0] + values[count - 1]; }

__global__ void mix_spaces(int* out, int rounds) {
  __shared__ int ping[64], pong[64];
  extern __shared__ int more[];
  int *from = ping, *to = pong;
  int own[4];
  from[threadIdx.x] = more[threadIdx.x] = 1;
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    own[round % 4] = to[threadIdx.x] = from[63 - threadIdx.x] + 1;
    int* const swapped = from;
    from = to;
    to = swapped;
  }
  __syncthreads();
  if (threadIdx.x == 0)
    *out = first_and_last(from, 64) + first_and_last(more, 64) + first_and_last(own, 4) + first_and_last(out, 1);
}

void generic_pointers() {
  Managed<int> out(1);
  mix_spaces<<<1, 64, 64 * sizeof(int)>>>(out.at, 4);
  verdict("generic pointers", finished() && *out.at == 10 + 2 + 7);
}

__constant__ int weights[4];
__device__ int counter = 5;
__device__ int* counter_pointer = &counter;
__managed__ int shown;
__global__ void weigh() { atomicAdd(counter_pointer, weights[threadIdx.x]); }
__global__ void show() { shown = counter + weights[3]; }

void variables() {
  const int given[] = {1, 2, 3, 4};
  cudaMemcpyToSymbol(weights, given, sizeof given);
  weigh<<<1, 4>>>();
  show<<<1, 1>>>();
  verdict("variables", finished() && shown == 19);
}

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual double area(int scale) const = 0;
};
struct Square : Shape {
  __device__ explicit Square(int side) : side(side) {}
  __device__ double area(int scale) const override { return scale * side * side; }
  int side;
};
struct Dot : Shape {
  __device__ double area(int) const override { return 0.5; }
};
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void make(Shape** shapes) {
  shapes[threadIdx.x] = threadIdx.x % 2 ? static_cast<Shape*>(new Square(3)) : new Dot;
}
__global__ void measure(Shape** shapes, double* total, int depth) {
  atomicAdd(total, shapes[threadIdx.x]->area(fibonacci(depth)));
  delete shapes[threadIdx.x];
}

void heap_and_calls() {
  Managed<Shape*> shapes(64);
  Managed<double> total(1);
  make<<<1, 64>>>(shapes.at);
  measure<<<1, 64>>>(shapes.at, total.at, 6);
  verdict("heap and calls", finished() && *total.at == 32 * (8 * 9 + 0.5));
}

// Needs far more than the 32 registers that each thread of a full grid may have.
__global__ void crowd(float* values, int* arrivals, bool meets) {
  float held[72];
#pragma unroll
  for (int k = 0; k < 72; ++k) held[k] = static_cast<volatile float*>(values)[k];
  if (threadIdx.x == 0) atomicAdd(arrivals, 1);
  meets ? cg::this_grid().sync() : __syncthreads();
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 72; ++k) sum = sum * held[71 - k] + held[k];
  if (cg::this_grid().thread_rank() == 0) values[72] = sum + (meets ? *arrivals : 1);
}

void many_registers() {
  Managed<float> values(73);
  Managed<int> arrivals(1);
  crowd<<<1, 640>>>(values.at, arrivals.at, false);
  verdict("largest block", finished() && values.at[72] == 1);
  int blocks = 0, multiprocessors = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, crowd, 512, 0);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  blocks *= multiprocessors;
  bool meets = true;
  void* arguments[] = {&values.at, &arrivals.at, &meets};
  cudaLaunchCooperativeKernel(crowd, blocks, 512, arguments);
  verdict("cooperative grid", finished() && blocks > 0 && values.at[72] == blocks + 1);
}

__global__ void stage(const int4* in, int* out) {
  extern __shared__ int4 staged[];
  int4* const own = staged + 4000 + threadIdx.x;
  __pipeline_memcpy_async(own, in + threadIdx.x, sizeof(int4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  atomicAdd(out, tile.shfl(own->w, 40));
}

void copies_and_tiles() {
  constexpr int bytes = (4000 + 128) * sizeof(int4);
  Managed<int4> in(128);
  Managed<int> out(1);
  cudaDeviceSynchronize();
  for (int i = 0; i < 128; ++i) in.at[i].w = i;
  cudaFuncSetAttribute(stage, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  stage<<<1, 128, bytes>>>(in.at, out.at);
  verdict("asynchronous copies and wide tiles", finished() && *out.at == 64 * (40 + 104));
}

__global__ void paint(cudaSurfaceObject_t surface) { surf2Dwrite(8.0F, surface, sizeof(float), 0); }
__global__ void blend(cudaTextureObject_t texture, float* out) { *out += tex2D<float>(texture, 1.0F, 0.5F); }

void textures() {
  Managed<float> out(1);
  const float texels[] = {2, 4, 6, 6};
  const cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &channels, 2, 2, cudaArraySurfaceLoadStore);
  cudaTextureDesc sampling = {};
  sampling.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  cudaCreateSurfaceObject(&surface, &resource);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 8, 8, 2, cudaMemcpyHostToDevice);
  blend<<<1, 1>>>(texture, out.at);
  paint<<<1, 1>>>(surface);
  blend<<<1, 1>>>(texture, out.at);
  verdict("textures and surfaces", finished() && *out.at == 3 + 5);
  cudaDestroyTextureObject(texture);
  cudaDestroySurfaceObject(surface);
  cudaFreeArray(resource.res.array.array);
}

// Gives up in the end, so that a fault of ours cannot hang the card.
__global__ void await(volatile int* flag, int* saw) {
  for (int tries = 0; tries < 1 << 22 && *saw == 0; ++tries) *saw = *flag;
}
__global__ void raise(volatile int* flag) { *flag = 7; }

void waiting_kernel() {
  int* flags = nullptr;
  cudaMallocHost(&flags, 2 * sizeof(int));
  flags[0] = flags[1] = 0;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  await<<<1, 1, 0, streams[0]>>>(flags, flags + 1);
  raise<<<1, 1, 0, streams[1]>>>(flags);
  verdict("kernel that waits for another", finished() && flags[1] == 7);
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
  cudaFreeHost(flags);
}

__global__ void print(const char* format, double number) {
  char own[] = "local";
  own[0] += threadIdx.x;
  printf("%s %-6s|%5.2f %lld %c%s\n", "literal", own, number, -5LL - threadIdx.x, 'x', format + 3);
  if (threadIdx.x == 0) printf(format, own);
}

void printing() {
  Managed<char> format(16);
  cudaMemcpy(format.at, "%s\n", 4, cudaMemcpyDefault);
  print<<<1, 3>>>(format.at, 2.5);
  verdict("printing", finished());
}

int main() {
  stray_and_loaded_pointers();
  generic_pointers();
  variables();
  heap_and_calls();
  many_registers();
  copies_and_tiles();
  textures();
  waiting_kernel();
  printing();
}
