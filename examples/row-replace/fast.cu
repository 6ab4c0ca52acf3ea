// fast [ROWS [COLUMNS]] [--time]: replaces each row of a matrix whose candidate has a lower cost.
// The new costs go to an array of their own, so no thread writes what another reads, and a row may span many blocks.
#include "../common.cuh"

struct Population {
  const float* cost;
  float* rows;
  size_t pitch;
};

constexpr int quads_per_thread = 4;

__global__ void keep_better(Population kept, Population candidates, float* new_cost, size_t rows, size_t columns) {
  for (size_t r = blockIdx.y; r < rows; r += gridDim.y) {
    const float own = kept.cost[r], offered = candidates.cost[r];
    if (thread_index() == 0) new_cost[r] = fminf(own, offered);
    if (offered >= own) continue;
    const float* __restrict__ from = row_of(candidates.rows, candidates.pitch, r);
    float* __restrict__ to = row_of(kept.rows, kept.pitch, r);
    // All loads are issued before the first store, so that enough bytes are in flight.
    float4 quads[quads_per_thread];
    const auto quad_at = [&](int k) { return thread_index() + k * thread_count(); };
#pragma unroll
    for (int k = 0; k < quads_per_thread; ++k) {
      if (quad_at(k) < columns / 4) quads[k] = reinterpret_cast<const float4*>(from)[quad_at(k)];
    }
#pragma unroll
    for (int k = 0; k < quads_per_thread; ++k) {
      if (quad_at(k) < columns / 4) reinterpret_cast<float4*>(to)[quad_at(k)] = quads[k];
    }
    if (const size_t c = columns / 4 * 4 + thread_index(); c < columns) to[c] = from[c];
  }
}

int main(int count, char** words) {
  const Arguments arguments(count, words);
  const size_t rows = arguments.size(1, 23), columns = arguments.size(2, 4099);
  const size_t row_bytes = columns * sizeof(float);
  const auto value_at = [](int side, size_t i) { return (side == 0 ? 1.0F : -1.0F) * (7919 + i % 100003); };
  const auto cost_at = [](int side, size_t r) { return side == 0 ? 500.0F : 101.0F + r * 7919 % 601; };

  const Stream stream;
  Array<float> host[2], host_cost[2], device[2], cost[2];
  size_t pitch[2];
  for (int side = 0; side < 2; ++side) {
    host[side] = pinned_array<float>(rows * columns);
    host_cost[side] = pinned_array<float>(rows);
    for (size_t i = 0; i < rows * columns; ++i) host[side][i] = value_at(side, i);
    for (size_t r = 0; r < rows; ++r) host_cost[side][r] = cost_at(side, r);
    device[side] = pitched_array<float>(rows, columns, pitch[side]);
    cost[side] = device_array<float>(rows);
    CHECK(cudaMemcpy2DAsync(device[side].get(), pitch[side], host[side].get(), row_bytes, row_bytes, rows,
                            cudaMemcpyHostToDevice, stream));
    CHECK(
        cudaMemcpyAsync(cost[side].get(), host_cost[side].get(), rows * sizeof(float), cudaMemcpyHostToDevice, stream));
  }
  const auto new_cost = device_array<float>(rows);

  const auto launch = [&] {
    const dim3 blocks(blocks_for((columns - 1) / 4 / quads_per_thread), std::min<size_t>(rows, 65535));
    keep_better<<<blocks, block_size, 0, stream>>>({cost[0].get(), device[0].get(), pitch[0]},
                                                   {cost[1].get(), device[1].get(), pitch[1]}, new_cost.get(), rows,
                                                   columns);
    CHECK(cudaGetLastError());
  };
  launch();
  CHECK(cudaMemcpy2DAsync(host[0].get(), row_bytes, device[0].get(), pitch[0], row_bytes, rows, cudaMemcpyDeviceToHost,
                          stream));
  CHECK(cudaMemcpyAsync(host_cost[0].get(), new_cost.get(), rows * sizeof(float), cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));

  size_t wrong = 0, replaced = 0;
  for (size_t r = 0; r < rows; ++r) {
    const int winner = cost_at(1, r) < cost_at(0, r);
    replaced += winner;
    wrong += host_cost[0][r] != cost_at(winner, r);
    for (size_t i = r * columns; i < (r + 1) * columns; ++i) wrong += host[0][i] != value_at(winner, i);
  }
  if (arguments.wants_timing) time_kernel(2 * replaced * row_bytes, stream, launch);
  return verdict(wrong, rows * columns + rows);
}
