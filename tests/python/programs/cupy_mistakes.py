import cupy as cp

shift = cp.RawKernel(
    r"""
extern "C" __global__ void shift(float* out, const float* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i + 1];  // expect: out-of-bounds
}""",
    "shift",
)
values = cp.arange(60, dtype=cp.float32)
table = values.reshape(6, 10)
print(float((table @ table.T)[0, 1]), cp.sort(-values)[0], int(values.argmax()))
try:
    cp.empty(1 << 50, cp.uint8)
except cp.cuda.runtime.CUDARuntimeError as error:
    print(error.status)
shift((1,), (64,), (cp.empty_like(values), values, cp.int32(60)))
