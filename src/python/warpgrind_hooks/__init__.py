"""Leads Python's GPU frameworks to warpgrind's runtime. Nothing is loaded until the program imports one of them."""

from __future__ import annotations

import importlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# Before these are imported, our libraries must have taken the names of NVIDIA's.
FRAMEWORKS = {"torch", "triton", "cupy", "cupy_backends", "numba", "cuda", "pycuda"}
# What is called with each module once it has been imported.
HOOKS = {
    "torch": "torch_operators.install",
    "triton.runtime.jit": "launches.describe_tritons",
    "numba.cuda.dispatcher": "numba_kernels.install",
    "numba.cuda.cudaimpl": "numba_kernels.name_shared_arrays",
    "cupy_backends.cuda.api.runtime": "cupy_runtime.install",
    "cupy": "cupy_arrays.install",
}


def run_hook(module: ModuleType) -> None:
    file, function = HOOKS[module.__name__].split(".")
    try:
        getattr(importlib.import_module(f"{__name__}.{file}"), function)(module)
    except Exception as error:
        from . import runtime

        framework = module.__name__.split(".")[0].removesuffix("_backends")
        runtime.unsupported(
            f"warpgrind cannot hook this version of {framework} ({type(error).__name__}: {error})",
            "the manual's page on Python lists the versions that were tested",
        )


class Finder:
    """Finds nothing itself. It asks the other finders, and has the loader that they name run a hook afterwards."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in FRAMEWORKS and name not in HOOKS:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        from . import runtime

        runtime.load()
        if name in HOOKS and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_hook(module: ModuleType) -> None:
                execute(module)
                run_hook(module)

            spec.loader.exec_module = execute_and_hook  # type: ignore[method-assign]
        return spec


def install() -> None:
    if "WARPGRIND_GENERATED" not in os.environ:
        return
    sys.meta_path.insert(0, Finder())
    plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
    if (ours := f"{__name__}.pytest_plugin") not in plugins:
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [*plugins, ours]))
