template <typename F>
__global__ void apply(F function) { function(); }

int main() {
  apply<<<1, 1>>>([] __device__() {});  // expect: compile-error
}
