int main() {
  int out[8], *d_out;
  cudaMalloc(&d_out, sizeof out);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);  // expect: unwritten-result
  cudaFree(d_out);
  return out[0] == 0;
}
