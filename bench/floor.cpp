// The kernels of course.cu as native code on every core, through OpenCL, with no check at all: what their own work
// costs on a CPU. Prints "name best first 0" a line. OpenCL 1.2 has no shuffle, so `sum-shuffle` is left out.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

const char* source = R"(
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define LOAD local int part[256]; int t = get_local_id(0), n = get_local_size(0); part[t] = in[get_global_id(0)]
kernel void modulo(global int* out, global const int* in) {
  LOAD; SYNC;
  for (int step = 1; step < n; step *= 2) { if (t % (2 * step) == 0) part[t] += part[t + step]; SYNC; }
  if (t == 0) out[get_group_id(0)] = part[0];
}
kernel void halving(global int* out, global const int* in) {
  LOAD; SYNC;
  for (int step = n / 2; step > 0; step /= 2) { if (t < step) part[t] += part[t + step]; SYNC; }
  if (t == 0) out[get_group_id(0)] = part[0];
}
kernel void scan(global int* out, global const int* in) {
  LOAD;
  for (int step = 1; step < n; step *= 2) { SYNC; int left = t >= step ? part[t - step] : 0; SYNC; part[t] += left; }
  out[get_global_id(0)] = part[t];
}
kernel void stride(global float* out, global const float* in) {
  for (int i = get_global_id(0); i < 1 << 22; i += get_global_size(0)) out[i] = in[i] + in[i + (1 << 22)];
}
kernel void column(global float* out, global const float* in) {
  int i = get_global_id(0) * 2000 + get_global_id(1);
  out[i] = in[i] + in[i + (1 << 22)];
}
typedef struct { float x, y, z, vx, vy, vz; } Particle;
kernel void structs(global Particle* out, global const Particle* in) {
  Particle p = in[get_global_id(0)];
  p.x += p.vx, p.y += p.vy, p.z += p.vz;
  out[get_global_id(0)] = p;
}
)";

struct Launch {
  const char* name;
  const char* function;
  size_t grid[2];
  size_t block[2];
};

void require(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "OpenCL error %d; is PoCL installed?\n", status);
  exit(1);
}

int main() {
  const Launch launches[] = {
      {"sum-modulo", "modulo", {1 << 22, 1}, {256, 1}}, {"sum-halving", "halving", {1 << 22, 1}, {256, 1}},
      {"scan", "scan", {1 << 21, 1}, {256, 1}},         {"grid-stride", "stride", {432 * 256, 1}, {256, 1}},
      {"by-column", "column", {2000, 2000}, {16, 16}},  {"structs", "structs", {1 << 20, 1}, {256, 1}}};
  cl_platform_id platform;
  cl_device_id device;
  require(clGetPlatformIDs(1, &platform, nullptr));
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  require(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  std::vector<float> ones(1 << 23, 1);
  cl_mem buffers[2];
  for (cl_mem& buffer : buffers)
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ones.size() * sizeof(float), ones.data(), nullptr);
  for (const Launch& launch : launches) {
    cl_kernel kernel = clCreateKernel(program, launch.function, nullptr);
    for (cl_uint i = 0; i < 2; i++) require(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    std::vector<double> times(6);
    for (double& time : times) {
      auto start = std::chrono::steady_clock::now();
      require(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, launch.grid, launch.block, 0, nullptr, nullptr));
      require(clFinish(queue));
      time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    printf("%s %.6f %.6f 0\n", launch.name, *std::min_element(times.begin(), times.end()), times[0]);
  }
}
