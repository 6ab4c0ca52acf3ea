import numpy as np
from numba import cuda


@cuda.jit
def clear(values):
    values[cuda.grid(1)] = 0


def test_too_many_threads():
    clear[1, 33](cuda.to_device(np.ones(32)))


def test_enough_threads():
    clear[1, 32](cuda.to_device(np.ones(32)))
