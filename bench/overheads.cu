// What warpgrind costs apart from executing kernels. Prints "name seconds" a line.
#include <chrono>
#include <cstdio>

__global__ void empty() {}

template <class Work>
double seconds_for(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  if (cudaDeviceSynchronize() != cudaSuccess) exit(3);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

#ifdef BALLAST
// Each instantiation adds about 4 kB of PTX to the module.
template <int n>
__global__ void ballast(float* data) {
  __shared__ float tile[256];
  tile[threadIdx.x] = data[blockIdx.x * 256 + threadIdx.x];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) tile[threadIdx.x] += n * tile[threadIdx.x + half] + tile[(threadIdx.x + n) % half + half];
  }
  if (threadIdx.x == 0) data[blockIdx.x] = tile[0];
}
template <int first, int count>
void mention_ballast() {
  if constexpr (count == 1) {
    ballast<first><<<1, 256>>>(nullptr);
  } else {
    mention_ballast<first, count / 2>();
    mention_ballast<first + count / 2, count - count / 2>();
  }
}
void (*volatile keep_ballast)() = mention_ballast<0, BALLAST>;
#endif

int main() {
  printf("main %.6f\n", std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count());
  printf("first-launch %.9f\n", seconds_for([] { empty<<<1, 32>>>(); }));
  const int launches = 100000;
  printf("launch %.9f\n", seconds_for([] {
                            for (int i = 0; i < launches; i++) empty<<<1, 32>>>();
                          }) / launches);
}
