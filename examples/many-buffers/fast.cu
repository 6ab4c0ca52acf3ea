// fast [RAYS] [--time]: uploads the state of a bundle of rays, nine arrays in all, and advances each ray one step.
// The arrays are owned by objects that live as long as they are needed, and are copied while the host goes on.
#include "../common.cuh"

// The first five are the ones that a step changes.
enum Field { x, y, z, depth, energy, dx, dy, dz, speed, field_count };
constexpr int changed_count = dx;

struct Ray {
  double field[field_count];
};
struct Bundle {
  double* array[field_count];
};

__host__ __device__ Ray advanced(Ray ray) {
  double* f = ray.field;
  for (int axis = 0; axis < 3; ++axis) f[x + axis] += f[speed] * f[dx + axis];
  f[depth] += f[speed];
  f[energy] *= 0.5;
  return ray;
}

__global__ void advance(Bundle bundle, size_t rays) {
  for (size_t i = thread_index(); i < rays; i += thread_count()) {
    Ray ray;
#pragma unroll
    for (int f = 0; f < field_count; ++f) ray.field[f] = bundle.array[f][i];
    ray = advanced(ray);
#pragma unroll
    for (int f = 0; f < changed_count; ++f) bundle.array[f][i] = ray.field[f];
  }
}

// Small multiples of a quarter, so that the device and the host round nothing.
Ray initial_ray(size_t i) {
  Ray ray;
  for (int f = 0; f < field_count; ++f) ray.field[f] = 1009.25 * (f + 1) + i % 4093;
  return ray;
}

int main(int count, char** words) {
  const Arguments arguments(count, words);
  const size_t rays = arguments.size(1, 10007), bytes = rays * sizeof(double);

  Array<double> host[field_count], device[field_count];
  Bundle bundle;
  for (int f = 0; f < field_count; ++f) {
    host[f] = pinned_array<double>(rays);
    device[f] = device_array<double>(rays);
    bundle.array[f] = device[f].get();
  }
  for (size_t i = 0; i < rays; ++i) {
    const Ray ray = initial_ray(i);
    for (int f = 0; f < field_count; ++f) host[f][i] = ray.field[f];
  }

  const Stream stream;
  const auto upload = [&] {
    for (int f = 0; f < field_count; ++f) {
      CHECK(cudaMemcpyAsync(device[f].get(), host[f].get(), bytes, cudaMemcpyHostToDevice, stream));
    }
  };
  const auto launch = [&] {
    advance<<<blocks_for(rays), block_size, 0, stream>>>(bundle, rays);
    CHECK(cudaGetLastError());
  };
  const auto download = [&] {
    for (int f = 0; f < changed_count; ++f) {
      CHECK(cudaMemcpyAsync(host[f].get(), device[f].get(), bytes, cudaMemcpyDeviceToHost, stream));
    }
  };
  upload();
  launch();
  download();
  CHECK(cudaStreamSynchronize(stream));

  size_t wrong = 0;
  for (size_t i = 0; i < rays; ++i) {
    const Ray expected = advanced(initial_ray(i));
    for (int f = 0; f < changed_count; ++f) wrong += host[f][i] != expected.field[f];
  }
  if (arguments.wants_timing) {
    time_transfer(field_count * bytes, cudaMemcpyHostToDevice, stream, upload);
    time_kernel((field_count + changed_count) * bytes, stream, launch);
    time_transfer(changed_count * bytes, cudaMemcpyDeviceToHost, stream, download);
  }
  return verdict(wrong, changed_count * rays);
}
