#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform.h>

#include <cstdio>

struct Difference {
  const int* values;
  __device__ int operator()(int i) const { return values[i + 1] - values[i]; }  // expect: out-of-bounds
};

int main() {
  const int n = 100;
  thrust::device_vector<int> values(n), steps(n);
  thrust::fill(values.begin(), values.end() + 1, 7);  // expect: out-of-bounds
  thrust::counting_iterator<int> first(0);
  thrust::transform(first, first + n, steps.begin(), Difference{values.data().get()});
  std::printf("%d %d\n", int(values[0]), int(steps[0]));
}
