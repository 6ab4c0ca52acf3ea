int main() {
  int* total;
  cudaMallocManaged(&total, sizeof(int));
  *total += 1;  // expect: unwritten-result
  cudaFree(total);
}
