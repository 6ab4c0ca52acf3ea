"""The device tensors of one operator, as tensors on the host that share their bytes."""

from __future__ import annotations

from typing import Any

import torch

from . import runtime


def bytes_of(storage: Any) -> Any:
    return torch.empty(0, dtype=torch.uint8, device="cpu").set_(storage)


def laid_out_like(tensor: Any, data: Any) -> Any:
    """The elements that `tensor` has in its storage, in these bytes."""
    empty = torch.empty(0, dtype=tensor.dtype, device="cpu")
    return empty.set_(data.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride())


def bytewise(tensor: Any, data: Any) -> Any:
    """The same with one more dimension, for the bytes of an element."""
    size = tensor.element_size()
    strides = (*(size * stride for stride in tensor.stride()), 1)
    return data.as_strided((*tensor.shape, size), strides, size * tensor.storage_offset())


class Storage:
    def __init__(self, storage: Any) -> None:
        self.address, self.size = storage.data_ptr(), storage.nbytes()
        self.data, self.is_set = torch.empty(0, dtype=torch.uint8, device="cpu"), True
        if self.size:
            buffer, self.is_set = runtime.locate(self.address, self.size)
            self.data = torch.frombuffer(buffer, dtype=torch.uint8)

    def find_unset(self) -> tuple[Any, int]:
        flags = torch.zeros(self.size, dtype=torch.bool, device="cpu")
        return flags, runtime.find_unset(self.address, self.size, flags.data_ptr())


class Views:
    def __init__(self) -> None:
        self.storages: dict[int, Storage] = {}
        self.runs: list[runtime.Runs] = []
        self.offsets: list[Any] = []  # What `runs` point to.

    def storage_of(self, tensor: Any) -> Storage:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self.storages:
            self.storages[storage.data_ptr()] = Storage(storage)
        return self.storages[storage.data_ptr()]

    def of(self, tensor: Any) -> Any:
        return laid_out_like(tensor, self.storage_of(tensor).data)

    def has_unset(self, tensor: Any) -> bool:
        whole = tensor.untyped_storage()
        if tensor.numel() == 0 or runtime.is_known_to_be_set(whole.data_ptr(), whole.nbytes()):
            return False
        storage = self.storage_of(tensor)
        return not storage.is_set and bool(bytewise(tensor, storage.find_unset()[0]).any())

    def note(self, tensor: Any, *, is_written: bool, is_on_host: bool = True) -> None:
        if tensor.numel() == 0:
            return
        length, offsets = 1, torch.zeros(1, dtype=torch.int64, device="cpu")
        for stride, extent in sorted(zip(tensor.stride(), tensor.shape)):
            if stride == length:
                length *= extent
            elif stride != 0 and extent > 1:
                steps = torch.arange(extent, device="cpu") * (stride * tensor.element_size())
                offsets = (steps[:, None] + offsets).flatten()
        self.offsets.append(offsets)
        size = length * tensor.element_size()
        on_host = self.of(tensor).data_ptr() if is_on_host else 0
        self.runs.append(runtime.Runs(tensor.data_ptr(), offsets.data_ptr(), len(offsets), size, is_written, on_host))
