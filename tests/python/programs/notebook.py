"""Runs the cell magic in a Jupyter kernel, and prints what the notebook would show."""

from jupyter_client.manager import start_new_kernel

CELL = """%%warpgrind cell.cu -DCOUNT=4
__global__ void clear(int* values) { values[threadIdx.x] = 0; }
int main() {
  int* values;
  cudaMalloc(&values, COUNT * sizeof(int));
  clear<<<1, 5>>>(values);
  cudaFree(values);
}
"""


def show(message):
    print(message["content"].get("text", message["content"].get("evalue", "")), end="")


manager, client = start_new_kernel()
for cell in ("%load_ext warpgrind", CELL):
    client.execute_interactive(cell, output_hook=show, timeout=120)
client.stop_channels()
manager.shutdown_kernel(now=True)
