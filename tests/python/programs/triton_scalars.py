import torch
import triton
import triton.language as tl


@triton.jit
def count_and_cap(counter):
    tl.store(counter, tl.load(counter) + 1)
    if tl.load(counter + 1) > 9:
        tl.store(counter + 1, 9)


@triton.jit
def count_in_each_program(counter):
    tl.store(counter, tl.load(counter) + 1)  # expect: data-race


@triton.jit
def spread_old_count(counter, out):
    old = tl.load(counter)  # expect: data-race
    tl.store(counter, old + 1)
    tl.store(out + tl.arange(0, 128), old)


@triton.jit
def clear_if_first(counter, out):
    if tl.load(counter) == 10:  # expect: data-race
        tl.store(counter, 0)
        tl.store(out + tl.arange(0, 128), 0)


@triton.jit
def count_at_same_places(counter):
    places = counter + tl.arange(0, 128) // 127
    tl.store(places, tl.load(places) + 1)  # expect: data-race


def tens(count):
    return torch.full((count,), 10, dtype=torch.int32, device="cuda")


count_and_cap[(1,)](tens(2))
count_in_each_program[(2,)](tens(1))
spread_old_count[(1,)](tens(1), tens(128))
clear_if_first[(1,)](tens(1), tens(128))
count_at_same_places[(1,)](tens(2))
