// What the generated programs share, and their `main`. nvcc builds it for the device; g++ builds the reference.
// An argument `SEED` runs that program and prints a digest of its results; `SEED:LINE` also wakes the fault on that
// line.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __CUDACC__
#include "host_threads.h"
#endif

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

constexpr u32 input_size = 2048;

struct Totals {
  u32 rows[6][16];
  u64 wide;
  f64 real;
  u32 product, sink, contended, padding;
};

struct Buffers {
  const u32* words;
  const i8* bytes;
  const f32* reals;
  const uint4* vectors;
  u32 *rows, *columns, *mail, *results;
  Totals* totals;
  u32 threads, pass;
  // For the planted faults.
  u32 planted_line, zero;
  const u32 *null, *freed, *on_host, *unwritten;
};

__constant__ u32 table[16] = {3, 1, 4, 1, 5, 9, 2, 6, 0x80000000, 0xFFFFFFFF, 0, 97, 1 << 16, 255, 31, 0x7FFFFFFF};

#define THREAD_NAMES                                                                   \
  const u32 block_size = blockDim.x * blockDim.y * blockDim.z, bid = blockIdx.x;       \
  const u32 tid = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; \
  const u32 gid = bid * block_size + tid, lane = tid % 32;                             \
  const u32 lanes = least(block_size - (tid - lane), 32u), live = 0xFFFFFFFFu >> (32 - lanes)

#ifdef __CUDACC__
#define PLANTED (b.planted_line == __LINE__)
#else
#define PLANTED announce_reached(__LINE__)
#endif

template <class T>
__device__ T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
__device__ T most(T a, T b) {
  if (a < b) return b;
  return a;
}

// nvcc 13.0 folds a direct `ceil(3e30f)` to -2^63.
template <class T>
__device__ T round_up(T value) {
  return ceil(value);
}

template <class T>
__device__ T round_down(T value) {
  return floor(value);
}

template <class T>
__device__ u32 bits(T value) {
  return static_cast<u32>(static_cast<u64>(value) ^ static_cast<u64>(value) >> 29);
}

// All NaNs count as one, and so do both zeros.
__device__ inline u32 bits(f64 value) {
  if (value != value || value == 0) return value == 0;
  return bits(__double_as_longlong(value));
}

__device__ inline u32 bits(f32 value) { return bits(static_cast<f64>(value)); }

__device__ inline void sink(const Buffers& b, u32 value) { atomicXor(&b.totals->sink, value); }

struct Entry {
  static inline const Entry* last = nullptr;

  Entry(int seed, void (*kernel)(Buffers), u32 blocks, dim3 block)
      : seed(seed), kernel(kernel), blocks(blocks), block(block), previous(last) {
    last = this;
  }

  int seed;
  void (*kernel)(Buffers);
  u32 blocks;
  dim3 block;
  const Entry* previous;
};

// The buffers of one run.
class Memory {
 public:
  ~Memory() {
    while (count_ > 0) cudaFree(buffers_[--count_]);
  }

  template <class T>
  T* unwritten(u32 count) {
    cudaMalloc(&buffers_[count_], count * sizeof(T));
    return static_cast<T*>(buffers_[count_++]);
  }

  template <class T, class Make>
  T* filled(u32 count, Make make) {
    T* values = new T[count];
    for (u32 i = 0; i < count; ++i) values[i] = make(i * 2654435761u ^ i << 7 ^ i >> 2);
    T* buffer = unwritten<T>(count);
    cudaMemcpy(buffer, values, count * sizeof(T), cudaMemcpyHostToDevice);
    delete[] values;
    return buffer;
  }

 private:
  void* buffers_[16];
  int count_ = 0;
};

inline u32 digest(const void* buffer, u32 size) {
  u8* bytes = new u8[size];
  cudaMemcpy(bytes, buffer, size, cudaMemcpyDeviceToHost);
  u32 sum = 0;
  for (u32 i = 0; i < size; ++i) sum = (sum ^ bytes[i]) * 16777619u;
  delete[] bytes;
  return sum;
}

inline void run(const Entry& entry, u32 planted_line) {
  static u32 on_host[64];
  const auto word = [](u32 n) { return n % 3 == 0 ? n % 50 : n; };
  Memory memory;
  Buffers b = {};
  b.threads = entry.blocks * entry.block.x * entry.block.y * entry.block.z;
  b.words = memory.filled<u32>(input_size, word);
  b.bytes = memory.filled<i8>(input_size, word);
  b.reals = memory.filled<f32>(input_size, [](u32 n) { return static_cast<i16>(n) / 37.0f; });
  b.vectors = memory.filled<uint4>(input_size, [](u32 n) { return uint4{n, n % 9, ~n, n >> 20}; });
  b.rows = memory.filled<u32>(b.threads * 4, word);
  b.columns = memory.filled<u32>(b.threads * 4, word);
  b.results = memory.filled<u32>(b.threads, word);
  b.mail = memory.unwritten<u32>(b.threads);
  b.totals = memory.filled<Totals>(1, [](u32) {
    Totals totals = {};
    memset(totals.rows, 0x6B, sizeof totals.rows);
    totals.product = 1;
    return totals;
  });
  b.planted_line = planted_line;
  b.freed = Memory().filled<u32>(64, word);
  b.on_host = on_host;
  b.unwritten = memory.unwritten<u32>(64);
  for (b.pass = 0; b.pass < 2; ++b.pass) {
#ifdef __CUDACC__
    entry.kernel<<<entry.blocks, entry.block>>>(b);
#else
    run_grid(entry.blocks, entry.block, [&] { entry.kernel(b); });
#endif
  }
  if (planted_line != 0) return;
  printf("%d: results %08x rows %08x columns %08x totals %08x\n", entry.seed, digest(b.results, b.threads * 4),
         digest(b.rows, b.threads * 16), digest(b.columns, b.threads * 16), digest(b.totals, sizeof(Totals)));
}

int main(int, char** words) {
#ifdef __CUDACC__
  cudaDeviceSetLimit(cudaLimitStackSize, 32 << 10);
#endif
  while (*++words != nullptr) {
    int seed = 0;
    u32 planted_line = 0;
    sscanf(*words, "%d:%u", &seed, &planted_line);
    for (const Entry* entry = Entry::last; entry != nullptr; entry = entry->previous) {
      if (entry->seed == seed) run(*entry, planted_line);
    }
  }
}
