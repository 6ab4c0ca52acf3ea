// The reference: as much of CUDA as the generated programs use, for g++. It shares nothing with warpgrind.
// A thread is a coroutine that runs until it must wait for others, and blocks run one after another.
#pragma once

#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __constant__
#define __noinline__
#define __forceinline__
#define __shared__ static

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

struct uint4 {
  unsigned x, y, z, w;
};

inline dim3 threadIdx, blockIdx, blockDim;

enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
inline void cudaMalloc(void** pointer, size_t size) { *pointer = malloc(size); }
inline void cudaFree(void* pointer) { free(pointer); }
inline void cudaMemcpy(void* to, const void* from, size_t size, int) { memcpy(to, from, size); }

// Only a fault that some thread reaches can be expected to give a finding.
inline bool announce_reached(int line) {
  static std::set<int> known;
  if (known.insert(line).second) printf("reached %d\n", line);
  return false;
}

struct HostBlock {
  using Values = std::vector<unsigned long long>;
  struct Meeting {
    Values given, complete;
    unsigned arrived = 0, generation = 0;
  };

  // Waits until `count` threads have come to the same `place`, and gives what each brought.
  Values meet(std::pair<int, unsigned> place, unsigned count, unsigned slot, unsigned long long value) {
    Meeting& meeting = meetings[place];
    const unsigned generation = meeting.generation;
    meeting.given.resize(threads.size() + 32);
    meeting.given[slot] = value;
    if (++meeting.arrived == count) meeting = {{}, std::move(meeting.given), 0, generation + 1};
    while (meeting.generation == generation) swapcontext(&threads[current], &scheduler);
    return meeting.complete;
  }

  std::function<void()> body;
  std::vector<ucontext_t> threads;
  std::set<unsigned> ended;
  unsigned current = 0;
  ucontext_t scheduler;
  std::map<std::pair<int, unsigned>, Meeting> meetings;
};

inline HostBlock host_block;

inline void run_grid(unsigned blocks, dim3 block, const std::function<void()>& body) {
  static char stacks[128][1 << 17];
  const unsigned size = block.x * block.y * block.z;
  blockDim = block;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    host_block = {body, std::vector<ucontext_t>(size)};
    for (unsigned i = 0; i < size; ++i) {
      ucontext_t& thread = host_block.threads[i];
      getcontext(&thread);
      thread.uc_stack = {stacks[i], 0, sizeof stacks[i]};
      thread.uc_link = &host_block.scheduler;
      makecontext(&thread, [] { host_block.body(), host_block.ended.insert(host_block.current); }, 0);
    }
    for (unsigned& i = host_block.current; host_block.ended.size() < size; i = (i + 1) % size) {
      threadIdx = {i % block.x, i / block.x % block.y, i / block.x / block.y};
      if (host_block.ended.count(i) == 0) swapcontext(&host_block.scheduler, &host_block.threads[i]);
    }
  }
}

inline int __syncthreads_count(bool vote) {
  int count = 0;
  for (const auto given : host_block.meet({-1, 0}, host_block.threads.size(), host_block.current, vote)) count += given;
  return count;
}
inline void __syncthreads() { __syncthreads_count(false); }
inline bool __syncthreads_or(bool vote) { return __syncthreads_count(vote) > 0; }
inline bool __syncthreads_and(bool vote) { return __syncthreads_count(!vote) == 0; }

inline int own_lane() { return host_block.current % 32; }

inline HostBlock::Values meet_lanes(unsigned mask, unsigned long long value) {
  return host_block.meet({host_block.current / 32, mask}, __builtin_popcount(mask), own_lane(), value);
}

inline void __syncwarp(unsigned mask) { meet_lanes(mask, 0); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  unsigned long long raw = 0;
  memcpy(&raw, &value, sizeof value);
  raw = meet_lanes(mask, raw)[own_lane() / width * width + source % width];
  memcpy(&value, &raw, sizeof value);
  return value;
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, int delta, int width = 32) {
  const int own = own_lane() % width;
  return __shfl_sync(mask, value, own + delta >= 0 && own + delta < width ? own + delta : own, width);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, int delta, int width) {
  return __shfl_down_sync(mask, value, -delta, width);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flipped, int width) {
  return __shfl_sync(mask, value, own_lane() ^ flipped, width);
}

inline unsigned lanes_holding(unsigned mask, unsigned own, unsigned wanted) {
  const HostBlock::Values values = meet_lanes(mask, own);
  unsigned lanes = 0;
  for (int lane = 0; lane < 32; ++lane) lanes |= unsigned{values[lane] == wanted} << lane;
  return lanes & mask;
}
inline unsigned __match_any_sync(unsigned mask, unsigned value) { return lanes_holding(mask, value, value); }
inline unsigned __ballot_sync(unsigned mask, bool vote) { return lanes_holding(mask, vote, 1); }
inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
inline bool __all_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) == mask; }

inline unsigned __reduce_add_sync(unsigned mask, unsigned value) {
  unsigned sum = 0;
  for (const auto given : meet_lanes(mask, value)) sum += given;
  return sum;
}

template <class T>
T atomicAdd(T* cell, T value) {
  return std::exchange(*cell, *cell + value);
}
inline void atomicMax(unsigned* cell, unsigned value) { *cell = std::max(*cell, value); }
inline void atomicMin(unsigned* cell, unsigned value) { *cell = std::min(*cell, value); }
inline void atomicOr(unsigned* cell, unsigned value) { *cell |= value; }
inline void atomicAnd(unsigned* cell, unsigned value) { *cell &= value; }
inline void atomicXor(unsigned* cell, unsigned value) { *cell ^= value; }
inline unsigned atomicCAS(unsigned* cell, unsigned expected, unsigned value) {
  return std::exchange(*cell, *cell == expected ? value : *cell);
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(unsigned x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return 1ULL * x * y >> 32; }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (1ULL * high << 32 | low) << shift % 32 >> 32;
}

inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}
