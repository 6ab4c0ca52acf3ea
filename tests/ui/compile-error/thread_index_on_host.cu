void fill(int *values) { values[threadIdx.x] = 1; }  // expect: compile-error

int main() {
  int values[4];
  fill(values);
}
