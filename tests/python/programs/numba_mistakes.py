import numpy as np
from numba import cuda, int32


@cuda.jit
def increment(values):
    values[cuda.grid(1)] += 1  # expect: out-of-bounds


@cuda.jit
def reverse(values, waits):
    staged = cuda.shared.array(64, int32)
    staged[cuda.threadIdx.x] = values[cuda.threadIdx.x]  # expect: data-race
    if waits:
        cuda.syncthreads()
    values[cuda.threadIdx.x] = staged[63 - cuda.threadIdx.x]


values = cuda.to_device(np.arange(64, dtype=np.int32))
reverse[1, 64](values, True)
print(values.copy_to_host()[0])
increment[1, 96](values)
reverse[1, 64](values, False)
