#include <cstdio>

struct Node {
  int value;
  Node* next;
};

__global__ void fill(int* values) { values[threadIdx.x] = 1; }

__global__ void drop_first() {
  Node* tail = new Node{2, nullptr};
  Node* head = new Node{1, tail};
  Node* rest = head->next;
  delete head;
  printf("%d\n", rest->value);
  delete rest;
}

int main() {
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  fill<<<1, 32>>>(values);
  drop_first<<<1, 1>>>();
  cudaDeviceSynchronize();
  cudaFree(values);
}
