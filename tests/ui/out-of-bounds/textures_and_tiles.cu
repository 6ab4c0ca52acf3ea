#include <mma.h>

using namespace nvcuda::wmma;

__global__ void paint(cudaSurfaceObject_t image) {
  surf2Dwrite(1.0F, image, threadIdx.x * sizeof(float), threadIdx.y);  // expect: out-of-bounds
}

__global__ void after_destroy(cudaTextureObject_t texture, float* out) {
  *out = tex2D<float>(texture, 0, 0);  // expect: use-after-free
}

__global__ void after_free(cudaTextureObject_t texture, float* out) {
  *out = tex2D<float>(texture, 0, 0);  // expect: use-after-free
}

__global__ void never_created(cudaTextureObject_t texture, float* out) {
  *out = tex2D<float>(texture, 0, 0);  // expect: invalid-pointer
}

__global__ void never_filled(cudaTextureObject_t texture, float* out) {
  if (tex2D<float>(texture, 1, 7) > 0) *out = 1;  // expect: uninitialized-value
}

__global__ void clear_tile(float* matrix) {
  fragment<accumulator, 16, 16, 16, float> zeros;
  fill_fragment(zeros, 0.0F);
  store_matrix_sync(matrix, zeros, 16, mem_row_major);  // expect: out-of-bounds
}

int main() {
  float* out = nullptr;
  cudaMalloc(&out, 15 * 16 * sizeof(float));
  clear_tile<<<1, 32>>>(out);

  cudaResourceDesc resource{};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&resource.res.array.array, &format, 6, 8, cudaArraySurfaceLoadStore);
  const cudaTextureDesc description{};
  cudaTextureObject_t textures[2] = {};
  for (cudaTextureObject_t& texture : textures) cudaCreateTextureObject(&texture, &resource, &description, nullptr);
  never_filled<<<1, 1>>>(textures[0], out);

  cudaSurfaceObject_t surface = 0;
  cudaCreateSurfaceObject(&surface, &resource);
  paint<<<1, dim3(8, 8)>>>(surface);
  never_created<<<1, 1>>>(0, out);
  cudaDeviceSynchronize();
  cudaDestroyTextureObject(textures[0]);
  after_destroy<<<1, 1>>>(textures[0], out);
  cudaFreeArray(resource.res.array.array);
  after_free<<<1, 1>>>(textures[1], out);
  cudaFree(out);
}
