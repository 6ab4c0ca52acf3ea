"""Kernels in the shapes of Triton's tutorials. Each is compared with PyTorch, and none has a mistake."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax(out, x, width, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * width + at, at < width, -float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(out + tl.program_id(0) * width + at, powers / tl.sum(powers, 0), at < width)


@triton.jit
def dropout(out, x, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.where(tl.rand(7, at) > 0.5, 2 * tl.load(x + at, at < n), 0.0), at < n)


@triton.jit
def sum_under_lock(total, lock, x, WIDTH: tl.constexpr):
    at = tl.arange(0, WIDTH)
    row = tl.load(x + tl.program_id(0) * WIDTH + at)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + at, tl.load(total + at) + row)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def sum_atomically(total, x, WIDTH: tl.constexpr):
    at = tl.arange(0, WIDTH)
    tl.atomic_add(total + at, tl.load(x + tl.program_id(0) * WIDTH + at))


@triton.jit
def attention(out, q, k, v, length, DEPTH: tl.constexpr, TILE: tl.constexpr):
    rows, depth = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, DEPTH)
    query = tl.load(q + rows[:, None] * DEPTH + depth[None, :])
    top, weight = tl.full((TILE,), -float("inf"), tl.float32), tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, DEPTH), tl.float32)
    for start in range(0, length, TILE):
        at = (start + tl.arange(0, TILE))[:, None] * DEPTH + depth[None, :]
        scores = tl.dot(query, tl.trans(tl.load(k + at)))
        new_top = tl.maximum(top, tl.max(scores, 1))
        powers, fade = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        total = total * fade[:, None] + tl.dot(powers.to(tl.float16), tl.load(v + at))
        top, weight = new_top, weight * fade + tl.sum(powers, 1)
    tl.store(out + rows[:, None] * DEPTH + depth[None, :], total / weight[:, None])


torch.manual_seed(0)
x = torch.randn(12, 200, device="cuda")
out = torch.empty_like(x)
softmax[(12,)](out, x, 200, BLOCK=256)
torch.testing.assert_close(out, x.softmax(1))
dropout[(3,)](out, x, x.numel(), BLOCK=1024)
assert 0.4 < (out == 0).float().mean() < 0.6 and torch.equal(out[out != 0], 2 * x[out != 0])

table = torch.arange(6 * 128, device="cuda").float().reshape(6, 128)
total = torch.zeros(128, device="cuda")
sum_under_lock[(6,)](total, torch.zeros(1, dtype=torch.int32, device="cuda"), table, WIDTH=128)
sum_atomically[(6,)](total, table, WIDTH=128)
assert torch.equal(total, 2 * table.sum(0))

q, k, v = (torch.randn(128, 32, device="cuda", dtype=torch.half) / 2 for _ in range(3))
out = torch.empty(128, 32, device="cuda")
attention[(2,)](out, q, k, v, 128, DEPTH=32, TILE=64)
torch.testing.assert_close(out, (q.float() @ k.float().T).softmax(1) @ v.float(), atol=1e-2, rtol=1e-2)
print("all agree")
