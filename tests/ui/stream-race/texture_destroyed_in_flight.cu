// Takes differences of neighbours through a texture that lives for one call.
#include <cstdio>

__global__ void slope(cudaTextureObject_t tex, float* out) {
  out[threadIdx.x] = tex1Dfetch<float>(tex, threadIdx.x + 1) - tex1Dfetch<float>(tex, threadIdx.x);
}

static void enqueueSlope(float* in, int n, float* out, cudaStream_t stream) {
  cudaResourceDesc source = {};
  source.resType = cudaResourceTypeLinear;
  source.res.linear.devPtr = in;
  source.res.linear.desc = cudaCreateChannelDesc<float>();
  source.res.linear.sizeInBytes = n * sizeof(float);
  cudaTextureDesc sampling = {};
  cudaTextureObject_t tex = 0;
  cudaCreateTextureObject(&tex, &source, &sampling, nullptr);
  slope<<<1, n - 1, 0, stream>>>(tex, out);
  cudaDestroyTextureObject(tex);  // expect: stream-race
}

int main() {
  const int n = 33;
  float host[n], *in, *out;
  for (int i = 0; i < n; ++i) host[i] = float(i * i);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&in, n * sizeof(float));
  cudaMalloc(&out, (n - 1) * sizeof(float));
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  enqueueSlope(in, n, out, stream);
  cudaStreamSynchronize(stream);
  cudaMemcpy(host, out, (n - 1) * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%g %g\n", host[0], host[n - 2]);
  cudaStreamDestroy(stream);
  cudaFree(in);
  cudaFree(out);
  return 0;
}
