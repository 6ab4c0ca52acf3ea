#include <cstdio>

struct Node {
  int value;
  Node* next;
};

__global__ void fill(int* values) { values[threadIdx.x] = 1; }  // expect: use-after-free

__global__ void drop_first() {
  Node* tail = new Node{2, nullptr};
  Node* head = new Node{1, tail};
  delete head;
  Node* rest = head->next;  // expect: use-after-free
  printf("%d\n", rest->value);
  delete rest;
}

int main() {
  int* values;
  cudaMalloc(&values, 32 * sizeof(int));
  cudaFree(values);
  fill<<<1, 32>>>(values);
  drop_first<<<1, 1>>>();
  cudaDeviceSynchronize();
}
