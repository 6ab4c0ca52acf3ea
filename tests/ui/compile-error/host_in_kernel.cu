#include <cstdlib>

int limit;
int square(int x) { return x * x; }

__global__ void kernel(int* values) {
  values[0] = square(values[0]);  // expect: compile-error
  values[1] = square(values[1]);
  values[2] = rand();  // expect: compile-error
  values[3] = limit;   // expect: compile-error
}

int main() { kernel<<<1, 1>>>(nullptr); }
