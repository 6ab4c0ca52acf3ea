__global__ void nearest(float *out, int count) {
  float distances[count];  // expect: compile-error
  distances[0] = 1;
  *out = distances[0];
}

int main() {}
