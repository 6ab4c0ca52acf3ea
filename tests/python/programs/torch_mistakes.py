import torch
import triton
import triton.language as tl


@triton.jit
def double(out, values, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, 2 * tl.load(values + at, at < n))  # expect: out-of-bounds


@triton.jit
def sum_rows(total, table, WIDTH: tl.constexpr):
    row = tl.sum(tl.load(table + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)))
    tl.store(total, row)  # expect: data-race


values = torch.arange(100.0, device="cuda")
doubled = torch.empty_like(values)
double[(1,)](doubled, values, 100, BLOCK=128)
sum_rows[(3,)](torch.zeros(1, device="cuda"), values, WIDTH=32)

half_written = torch.empty(10, device="cuda")
half_written[:5] = 1
print((half_written * 2).sum().item())  # expect: unwritten-result

ones = torch.ones(100, device="cuda")
with torch.cuda.stream(torch.cuda.Stream()):
    twos = ones * 2  # expect: stream-race
