"""Tells the runtime which arrays a launch is given, so that findings can name them."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from . import runtime

# As `ElementType::Class` numbers them, by the start of a type's name.
SORTS = {"int": 1, "uint": 2, "bool": 3, "float16": 4, "float32": 4, "float64": 4, "bfloat16": 5}


def describe_array(name: str, array: Any) -> str | None:
    if hasattr(array, "data_ptr") and hasattr(array, "is_contiguous"):
        address, is_contiguous = array.data_ptr(), array.is_contiguous()
    elif hasattr(array, "is_c_contiguous"):
        address, is_contiguous = array.__cuda_array_interface__["data"][0], array.is_c_contiguous()
    else:
        return None
    dtype = str(array.dtype).removeprefix("torch.")
    sort = next((sort for start, sort in SORTS.items() if dtype.startswith(start)), 0)
    runtime.status_of("warpgrind_python_describe_array", address or 0, sort, array.dtype.itemsize)
    return f"`{name}` ({dtype}, shape {tuple(array.shape)}{'' if is_contiguous else ', not contiguous'})"


def describe(arguments: Iterable[tuple[str, Any]], remark: str = "") -> None:
    arrays = ", ".join(filter(None, (describe_array(name, value) for name, value in arguments)))
    runtime.load().warpgrind_python_describe_launch((arrays + remark if arrays else "").encode())


def describe_tritons(jit: ModuleType) -> None:
    run = jit.JITFunction.run

    @functools.wraps(run)
    def described_run(kernel: Any, *arguments: Any, **keywords: Any) -> Any:
        describe([*zip(kernel.arg_names, arguments), *keywords.items()], "; a block's coordinates are its program ids")
        try:
            return run(kernel, *arguments, **keywords)
        finally:
            describe([])

    jit.JITFunction.run = described_run
