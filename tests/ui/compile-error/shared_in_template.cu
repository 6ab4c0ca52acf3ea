template <class T>
__global__ void stage(T *data) {
  extern __shared__ T tile[];  // expect: compile-error
  *data = tile[0];
}

int main() {
  stage<float><<<1, 1>>>(nullptr);
  stage<int><<<1, 1>>>(nullptr);
}
