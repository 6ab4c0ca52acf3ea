// As idioms.cu, for the exemptions of Thrust and CUB.
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <string>

struct Third {
  __device__ int operator()(int a) const { return a / 3; }
};

// A lost update in the program's own functor, which runs inside the library's kernel.
struct CountingPlus {
  volatile int* calls;
  __device__ int operator()(int a, int b) const {
    *calls = *calls + 1;
    return a + b;
  }
};

int main(int count, char** words) {
  const std::string name = words[1];
  const bool misses = count > 2;
  constexpr int size = 20011;
  thrust::device_vector<int> numbers(size);
  thrust::device_vector<int> calls(1);
  thrust::sequence(numbers.begin(), numbers.end());
  int* unset = nullptr;
  cudaMalloc(&unset, 100 * sizeof(int));

  if (name == "tile-padding") {
    int* keys = misses ? unset : numbers.data().get();
    thrust::set_intersection(thrust::device, keys, keys + 40, keys + 30, keys + 100, numbers.data().get() + 100);
  } else if (name == "selection-in-place") {
    thrust::transform(numbers.begin(), numbers.end(), numbers.begin(), Third());
    if (misses) thrust::transform(numbers.begin() + 1, numbers.end(), numbers.begin(), Third());
    if (!misses) thrust::unique(numbers.begin(), numbers.end());
  } else if (name == "library-flags") {
    if (misses)
      thrust::inclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), CountingPlus{calls.data().get()});
    if (!misses) thrust::sort(numbers.begin(), numbers.end());
  }
  cudaDeviceSynchronize();
  cudaFree(unset);
}
