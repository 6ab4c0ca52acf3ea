"""PyTorch's own operators, with nothing wrong. The same steps on the host give the expected values."""

import torch
from torch import nn


def train(device):
    torch.manual_seed(0)
    layers = nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(36, 3)
    model = nn.Sequential(*layers).to(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    images, labels = torch.randn(16, 1, 8, 8).to(device), torch.randint(3, (16,)).to(device)
    for _ in range(3):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
    return loss


def rearrange(device):
    table = (torch.arange(12, device=device) % 7).float().reshape(3, 4)
    table[table > 5] = 0
    table[:, 1] += 1
    return torch.add(table[[0, 2]].t(), 1, out=torch.empty(0, device=device))


def half_written(device):
    values = torch.empty(10, device=device)
    values[:5] = 1
    return (values * 2)[:5]


for steps in (train, rearrange, half_written):
    torch.testing.assert_close(steps("cuda").cpu(), steps("cpu"))

side = torch.cuda.Stream()
ones = torch.ones(100, device="cuda")
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    assert (ones * 2).sum().item() == 200
print("all agree")
