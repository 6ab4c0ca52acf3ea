int main(int argc, char**) {
  const int count = argc + 4;
  float values[count], *d_values;
  for (int i = 0; i <= count; ++i) values[i] = i;  // expect: host-memory-error
  cudaMalloc(&d_values, 8 * sizeof(float));
  cudaMemcpy(d_values, values, 8 * sizeof(float), cudaMemcpyHostToDevice);  // expect: copy-out-of-bounds
  cudaFree(d_values);
}
