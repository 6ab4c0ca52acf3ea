"""Has Numba keep its kernels as PTX, with their Python lines."""

from __future__ import annotations

import functools
import inspect
from types import ModuleType
from typing import Any

from . import launches


def keep_ptx() -> None:
    from cuda.core import ObjectCode
    from numba.cuda.cudadrv.driver import _Linker

    create = _Linker.__init__

    @functools.wraps(create)
    def create_without_lto(linker: Any, *arguments: Any, **keywords: Any) -> None:
        create(linker, *arguments, **keywords)
        linker.lto = linker.lto and "-ptx" in (keywords.get("additional_flags") or ())

    def complete(linker: Any) -> Any:
        units = [code.code for code in linker._object_codes if code.code_type != "library"]
        return ObjectCode.from_cubin(b"\n".join(bytes(unit).rstrip(b"\0") for unit in units))

    _Linker.__init__ = create_without_lto
    _Linker.complete = complete
    _Linker.info_log = ""


def name_shared_arrays(cudaimpl: ModuleType) -> None:
    """Numba only numbers them. This gives each the symbol that C++ would, for the name that it is assigned to."""
    from numba.cuda.lowering import Lower

    lower_assign, numbered = Lower.lower_assign, cudaimpl._get_unique_smem_id
    target = ""

    def note_target(lowerer: Any, kind: Any, assignment: Any) -> Any:
        nonlocal target
        target = assignment.target.unversioned_name
        return lower_assign(lowerer, kind, assignment)

    def named(stem: str) -> str:
        unique: str = numbered(stem)
        return (
            f"_ZZ{len(unique)}{unique}vE{len(target)}{target}" if target.isidentifier() and target.isascii() else unique
        )

    Lower.lower_assign = note_target
    vars(cudaimpl)["_get_unique_smem_id"] = named


def install(dispatcher: ModuleType) -> None:
    keep_ptx()
    create, call = dispatcher.CUDADispatcher.__init__, dispatcher.CUDADispatcher.call

    @functools.wraps(create)
    def create_with_lines(kernel: Any, py_func: Any, targetoptions: dict[str, Any], *rest: Any, **more: Any) -> None:
        create(kernel, py_func, {**targetoptions, "lineinfo": not targetoptions.get("debug")}, *rest, **more)

    @functools.wraps(call)
    def described_call(kernel: Any, arguments: tuple[Any, ...], *rest: Any, **more: Any) -> Any:
        launches.describe(zip(inspect.signature(kernel.py_func).parameters, arguments))
        return call(kernel, arguments, *rest, **more)

    dispatcher.CUDADispatcher.__init__ = create_with_lines
    dispatcher.CUDADispatcher.call = described_call
