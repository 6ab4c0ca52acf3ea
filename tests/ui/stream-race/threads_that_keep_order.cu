// flags: -Xcompiler -fopenmp
#include <condition_variable>
#include <cstdio>
#include <future>
#include <mutex>
#include <thread>

__constant__ int step;

__global__ void advance(int* total) { *total += step; }

void add(int* total, int amount) {
  cudaMemcpyToSymbol(step, &amount, sizeof amount);
  advance<<<1, 1>>>(total);
}

int main() {
  int *total, result = 0;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));

  std::mutex mutex;
  const auto add_locked = [&] {
    const std::lock_guard<std::mutex> lock(mutex);
    add(total, 1);
  };
  std::thread one(add_locked), two(add_locked);
  one.join();
  two.join();

  std::condition_variable changed;
  bool is_done = false;
  std::promise<void> promise;
  std::thread three([&] {
    add(total, 10);
    std::unique_lock<std::mutex> lock(mutex);
    is_done = true;
    changed.notify_all();
    changed.wait(lock, [&] { return !is_done; });
    lock.unlock();
    add(total, 10);
    promise.set_value();
  });
  {
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, [&] { return is_done; });
    add(total, 100);
    is_done = false;
    changed.notify_all();
  }
  promise.get_future().wait();
  add(total, 100);
  three.join();

#pragma omp parallel num_threads(3)
  {
#pragma omp critical
    add(total, 1000);
#pragma omp barrier
#pragma omp single
    add(total, 10000);
  }
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%d\n", result);
  cudaFree(total);
}
