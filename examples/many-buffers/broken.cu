// Uploads the state of a bundle of rays, nine arrays in all, and advances each ray one step.
#include <cstdio>

const int RAYS = 64;

__global__ void advance(double *x, double *y, double *z, const double *dx, const double *dy, const double *dz,
                        const double *speed, double *depth, double *energy) {
  int i = threadIdx.x;
  x[i] += speed[i] * dx[i];
  y[i] += speed[i] * dy[i];
  z[i] += speed[i] * dz[i];
  depth[i] += speed[i];
  energy[i] *= 0.5;
}

int main() {
  double x[RAYS], y[RAYS], z[RAYS], dx[RAYS], dy[RAYS], dz[RAYS], speed[RAYS], depth[RAYS], energy[RAYS];
  for (int i = 0; i < RAYS; i++) {
    x[i] = i, y[i] = 2 * i, z[i] = 3 * i;
    dx[i] = 0.5, dy[i] = 0.25, dz[i] = -1;
    speed[i] = 0.25 * i, depth[i] = 100 + i, energy[i] = 7 * i;
  }
  const size_t bytes = RAYS * sizeof(double);

  {
    double *d_x, *d_y, *d_z, *d_dx, *d_dy, *d_dz, *d_speed, *d_depth, *d_energy;
    cudaMalloc(&d_x, bytes);
    cudaMalloc(&d_y, bytes);
    cudaMalloc(&d_z, bytes);
    cudaMalloc(&d_dx, bytes);
    cudaMalloc(&d_dy, bytes);
    cudaMalloc(&d_dz, bytes);
    cudaMalloc(&d_speed, bytes);
    cudaMalloc(&d_depth, bytes);
    cudaMalloc(&d_energy, bytes);
  }
  cudaMemcpy(d_x, x, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_y, y, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_z, z, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_dx, dx, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_dy, dy, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_dz, dz, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_speed, speed, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_depth, depth, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(d_energy, energy, bytes, cudaMemcpyHostToDevice);

  advance<<<1, RAYS>>>(d_x, d_y, d_z, d_dx, d_dy, d_dz, d_speed, d_depth, d_energy);
  cudaMemcpy(x, d_x, bytes, cudaMemcpyDeviceToHost);
  cudaMemcpy(y, d_y, bytes, cudaMemcpyDeviceToHost);
  cudaMemcpy(z, d_z, bytes, cudaMemcpyDeviceToHost);
  cudaMemcpy(depth, d_depth, bytes, cudaMemcpyDeviceToHost);
  cudaMemcpy(energy, d_energy, bytes, cudaMemcpyDeviceToHost);
  for (int i = 1; i < RAYS; i += 62)
    printf("ray %d: at (%g, %g, %g), depth %g, energy %g\n", i, x[i], y[i], z[i], depth[i], energy[i]);

  cudaFree(d_x);
  cudaFree(d_y);
  cudaFree(d_z);
  cudaFree(d_dx);
  cudaFree(d_dy);
  cudaFree(d_dz);
  cudaFree(d_speed);
  cudaFree(d_depth);
  cudaFree(d_energy);
  return 0;
}
