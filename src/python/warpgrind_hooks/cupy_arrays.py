"""Makes each CuPy array an allocation of its own. With no GPU it sorts on the host, as CuPy's Thrust holds no PTX."""

from __future__ import annotations

import ctypes
import math
from types import ModuleType
from typing import Any

import numpy as np

from . import runtime

FIRST_BYTE = ctypes.c_int64(0)


def install(cupy: ModuleType) -> None:
    def on_host(address: int, shape: Any, dtype: Any) -> tuple[Any, runtime.Runs]:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        array = np.frombuffer(memoryview(runtime.locate(address, size)[0]), dtype).reshape(shape)
        return array, runtime.Runs(address, ctypes.addressof(FIRST_BYTE), 1, size, True, array.ctypes.data)

    def sort(dtype: Any, data: int, _keys: int, shape: Any) -> None:
        array, runs = on_host(data, shape, dtype)
        array.sort(kind="stable")
        runtime.note_operator("cupy.sort", cupy.cuda.get_current_stream().ptr, [runs])

    def argsort(dtype: Any, indices: int, data: int, _keys: int, shape: Any) -> None:
        order, runs = on_host(indices, shape, np.intp)
        order[...] = on_host(data, shape, dtype)[0].argsort(kind="stable")
        runtime.note_operator("cupy.argsort", cupy.cuda.get_current_stream().ptr, [runs])

    cupy.cuda.set_allocator(None)
    if not runtime.IS_ON_GPU:
        cupy.cuda.thrust.sort, cupy.cuda.thrust.argsort = sort, argsort
