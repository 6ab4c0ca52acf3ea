// Does something N times that a program may do any number of times. Usage: PROGRAM WHAT N. Prints the seconds taken.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

__global__ void put(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x]; }

int n;
int* rows;
int* input;

// Independent nodes and one that joins them, launched twice.
void graph_nodes() {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  std::vector<cudaGraphNode_t> nodes(n);
  for (int i = 0; i < n; i++) {
    int* row = rows + 32 * i;
    void* arguments[] = {&row, &input};
    cudaKernelNodeParams kernel = {(void*)put, dim3(1), dim3(32), 0, arguments, nullptr};
    cudaGraphAddKernelNode(&nodes[i], graph, nullptr, 0, &kernel);
  }
  cudaGraphNode_t join;
  cudaGraphAddEmptyNode(&join, graph, nodes.data(), n);
  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);
  cudaGraphLaunch(exec, 0);
  cudaGraphLaunch(exec, 0);
  cudaDeviceSynchronize();
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
}

void captured_launches() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < n; i++) put<<<1, 32, 0, stream>>>(rows + 32 * i, input);
  cudaGraph_t graph;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph, 0);
  cudaGraphLaunch(exec, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

// With the default stream between them.
void short_streams() {
  for (int i = 0; i < n; i++) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    put<<<1, 32, 0, stream>>>(rows + 32 * i, input);
    cudaStreamDestroy(stream);
    put<<<1, 32>>>(rows, input);
  }
}

void polled_streams() {
  std::vector<cudaStream_t> streams(n);
  for (int i = 0; i < n; i++) {
    cudaStreamCreate(&streams[i]);
    put<<<1, 32, 0, streams[i]>>>(rows + 32 * i, input);
  }
  for (cudaStream_t stream : streams) {
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
    cudaStreamDestroy(stream);
  }
}

void events() {
  std::vector<cudaEvent_t> all(n);
  for (int i = 0; i < n; i++) {
    cudaEventCreate(&all[i]);
    put<<<1, 32>>>(rows + 32 * i, input);
    cudaEventRecord(all[i]);
  }
  for (cudaEvent_t event : all) {
    cudaEventSynchronize(event);
    cudaEventDestroy(event);
  }
}

template <class Allocate, class Free>
void allocations_by(Allocate allocate, Free free) {
  std::vector<int*> buffers(n);
  int last;
  for (int*& buffer : buffers) {
    allocate(&buffer);
    put<<<1, 32>>>(buffer, input);
    cudaMemcpy(&last, buffer, sizeof last, cudaMemcpyDefault);
  }
  for (int* buffer : buffers) free(buffer);
}
void allocations() {
  allocations_by([](int** p) { cudaMalloc(p, 128); }, cudaFree);
}
void managed() {
  allocations_by([](int** p) { cudaMallocManaged(p, 128); }, cudaFree);
}
void pooled() {
  allocations_by([](int** p) { cudaMallocAsync(p, 128, 0); }, [](int* p) { cudaFreeAsync(p, 0); });
}

void host_threads() {
  for (int i = 0; i < n; i++) {
    std::thread([i] {
      put<<<1, 32, 0, cudaStreamPerThread>>>(rows + 32 * i, input);
      cudaStreamSynchronize(cudaStreamPerThread);
    }).join();
  }
}

int main(int argc, char** argv) {
  const std::pair<const char*, void (*)()> all[] = {{"graph-nodes", graph_nodes},
                                                    {"captured", captured_launches},
                                                    {"short-streams", short_streams},
                                                    {"polled-streams", polled_streams},
                                                    {"events", events},
                                                    {"allocations", allocations},
                                                    {"managed", managed},
                                                    {"pooled", pooled},
                                                    {"host-threads", host_threads}};
  n = argc > 2 ? atoi(argv[2]) : 1;
  cudaMalloc(&rows, n * 128);
  cudaMalloc(&input, 128);
  cudaMemset(input, 0, 128);
  for (auto [name, work] : all) {
    if (argc < 2) puts(name);
    if (argc < 2 || strcmp(argv[1], name) != 0) continue;
    auto start = std::chrono::steady_clock::now();
    work();
    if (cudaDeviceSynchronize() != cudaSuccess) return 3;
    printf("%.6f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  cudaFree(rows);
  cudaFree(input);
}
