// fast [ROWS [COLUMNS]] [--time]: sends a 2D array to the device, renumbers it there and brings it back.
// One pitched allocation and one copy each way replace the table of row pointers.
#include "../common.cuh"

// A thread takes four neighbours in one access. The last thread of a row takes what is left over.
__global__ void renumber(unsigned* grid, size_t pitch, size_t rows, size_t columns, unsigned first) {
  const size_t column = 4 * thread_index();
  for (size_t r = blockIdx.y; r < rows; r += gridDim.y) {
    unsigned* row = row_of(grid, pitch, r);
    if (column + 4 <= columns) {
      uint4& four = *reinterpret_cast<uint4*>(row + column);
      const uint4 old = four;
      four = {old.x + first, old.y + first, old.z + first, old.w + first};
    } else {
      for (size_t c = column; c < columns; ++c) row[c] += first;
    }
  }
}

int main(int count, char** words) {
  const Arguments arguments(count, words);
  const size_t rows = arguments.size(1, 37), columns = arguments.size(2, 1031);
  const size_t row_bytes = columns * sizeof(unsigned);
  const unsigned start = 73519, first = 1129;

  const auto host = pinned_array<unsigned>(rows * columns);
  for (size_t i = 0; i < rows * columns; ++i) host[i] = start + i;
  size_t pitch = 0;
  const auto device = pitched_array<unsigned>(rows, columns, pitch);

  const Stream stream;
  const auto upload = [&] {
    CHECK(
        cudaMemcpy2DAsync(device.get(), pitch, host.get(), row_bytes, row_bytes, rows, cudaMemcpyHostToDevice, stream));
  };
  const auto launch = [&] {
    const dim3 blocks(blocks_for((columns - 1) / 4), std::min<size_t>(rows, 65535));
    renumber<<<blocks, block_size, 0, stream>>>(device.get(), pitch, rows, columns, first);
    CHECK(cudaGetLastError());
  };
  const auto download = [&] {
    CHECK(
        cudaMemcpy2DAsync(host.get(), row_bytes, device.get(), pitch, row_bytes, rows, cudaMemcpyDeviceToHost, stream));
  };
  upload();
  launch();
  download();
  CHECK(cudaStreamSynchronize(stream));

  size_t wrong = 0;
  for (size_t i = 0; i < rows * columns; ++i) wrong += host[i] != static_cast<unsigned>(start + first + i);
  if (arguments.wants_timing) {
    time_transfer(rows * row_bytes, cudaMemcpyHostToDevice, stream, upload);
    time_kernel(2 * rows * row_bytes, stream, launch);
    time_transfer(rows * row_bytes, cudaMemcpyDeviceToHost, stream, download);
  }
  return verdict(wrong, rows * columns);
}
