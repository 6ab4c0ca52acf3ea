__device__ int value(int i);

__global__ void fill_cells(int* cells) { cells[threadIdx.x] = value(threadIdx.x); }

void fill(int* cells, int count) { fill_cells<<<1, count>>>(cells); }
