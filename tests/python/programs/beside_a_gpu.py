"""The frameworks' own kernels and NVIDIA's libraries, which only a GPU can run. A native run prints the same."""

import cupy
import torch
from torch import nn

torch.manual_seed(1)
images, labels = torch.randn(8, 3, 16, 16, device="cuda"), torch.randint(4, (8,), device="cuda")
model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Dropout(), nn.Flatten(), nn.LazyLinear(4))
model.cuda()(images)
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(3):
    optimizer.zero_grad()
    with torch.autocast("cuda"):
        loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
print(f"{loss.item():.2f}")

queries = torch.randn(2, 4, 128, 64, device="cuda", dtype=torch.float16)
print(f"{nn.functional.scaled_dot_product_attention(queries, queries, queries).float().abs().mean().item():.3f}")
values = torch.rand(1 << 20, device="cuda")
print(values.sort().indices[:2].tolist(), (values > 0.5).nonzero().shape, (values * 10).int().unique().tolist())
print(f"{torch.fft.rfft(values)[0].real.item():.0f} {torch.linalg.inv(2 * torch.eye(4, device='cuda')).sum().item()}")

matrix = cupy.arange(16, dtype=cupy.float32).reshape(4, 4)
print((matrix @ matrix).sum(), cupy.sort(-matrix.ravel())[0], cupy.fft.fft(matrix)[0, 0])
