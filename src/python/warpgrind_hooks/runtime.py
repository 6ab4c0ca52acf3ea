"""warpgrind's runtime in this process. `api/python/bridge.cpp` is the other end."""

from __future__ import annotations

import atexit
import ctypes
import functools
import hashlib
import os
import sys
from ctypes import byref, c_char_p, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

HOOKS = Path(__file__).resolve().parent.parent
FRONT = HOOKS.parent / "front"
IS_ON_GPU = bool(os.environ.get("WARPGRIND_DRIVER"))


class Runs(ctypes.Structure):
    """The bytes of one array: a run of `length` at each of `count` offsets from `address`."""

    _fields_ = [(name, c_uint64) for name in ("address", "offsets", "count", "length", "is_written", "on_host")]


def packaged_nvrtc() -> list[Path]:
    names = ("nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cuda_nvrtc/lib/libnvrtc.so.12")
    return [path for folder in sys.path for name in names if (path := Path(folder, name)).exists()]


def configure_frameworks(nvrtc: list[Path]) -> None:
    generated = Path(os.environ["WARPGRIND_GENERATED"])
    # Checked code must never reach the caches of ordinary runs.
    for variable in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR", "NUMBA_CACHE_DIR"):
        os.environ[variable] = str(generated / variable.lower())
    # PyTorch files an extension by its name alone, so two scripts that run at once could load each other's.
    script = hashlib.sha256(os.fsencode(os.path.abspath(sys.argv[0]))).hexdigest()[:16]
    os.environ.update(
        TORCH_EXTENSIONS_DIR=str(generated / "torch_extensions" / script),
        WARPGRIND_NVRTC=":".join([*map(str, nvrtc), os.environ.get("WARPGRIND_NVRTC", "")]),
        TRITON_PTXAS_PATH=str(HOOKS / "ptxas.sh"),
        TRITON_LIBCUDA_PATH=str(FRONT),
        TRITON_DISABLE_LINE_INFO="0",
        PYTORCH_NO_CUDA_MEMORY_CACHING="1",
        USE_PYTORCH_KERNEL_CACHE="0",
        CUPY_ACCELERATORS="",
    )
    flags, ours = os.environ.get("NVCC_APPEND_FLAGS", ""), " " + os.environ["WARPGRIND_DEBUG_FLAG"]
    if not flags.endswith(ours):
        os.environ["NVCC_APPEND_FLAGS"] = flags + ours


@functools.cache
def load() -> ctypes.CDLL:
    """Whoever asks for one of NVIDIA's libraries later finds that ours has its name."""
    nvrtc = packaged_nvrtc()
    configure_frameworks(nvrtc)
    major = nvrtc[0].suffix[1:] if nvrtc else "13"
    on_cpu = [] if IS_ON_GPU else [HOOKS.parent / f"front-on-cpu/libcublas.so.{major}"]
    for path in (FRONT / "libcuda.so.1", FRONT / f"libnvrtc.so.{major}", *on_cpu):
        if path.exists():
            ctypes.CDLL(str(path))
    library = ctypes.CDLL(str(FRONT / f"libcudart.so.{major}"), ctypes.RTLD_GLOBAL)
    library.cudaGetErrorString.restype = library.warpgrind_python_take_errors.restype = c_char_p
    major, minor = divmod(library.warpgrind_python_architecture(), 10)
    os.environ["TORCH_CUDA_ARCH_LIST"] = f"{major}.{minor}{'a' if int(major) == 9 else ''}+PTX"
    atexit.register(library.warpgrind_python_stop)
    return library


def status_of(name: str, *arguments: Any) -> int:
    """Integers are passed in 64 bits, which suits every parameter that is one or a pointer."""
    return int(getattr(load(), name)(*(c_uint64(a) if isinstance(a, int) else a for a in arguments)))


def call(name: str, *arguments: Any) -> None:
    if status := status_of(name, *arguments):
        raise RuntimeError(f"CUDA error: {load().cudaGetErrorString(status).decode()}")


def unsupported(message: str, advice: str = "") -> None:
    load().warpgrind_python_unsupported(message.encode(), advice.encode())


def take_errors() -> str:
    return load().warpgrind_python_take_errors().decode(errors="replace") if load.cache_info().currsize else ""


def locate(address: int, size: int) -> tuple[ctypes.Array[ctypes.c_char], bool]:
    """These bytes of device memory as the host finds them, and whether they all hold a value."""
    data, is_set = c_void_p(), c_int()
    call("warpgrind_python_locate", address, size, byref(data), byref(is_set))
    if data.value:
        return (ctypes.c_char * size).from_address(data.value), bool(is_set)
    # A GPU's bytes come as a copy, and `note_operator` takes back what was written.
    copy = (ctypes.c_char * size)()
    call("warpgrind_python_locate", address, size, byref(c_void_p(ctypes.addressof(copy))), byref(is_set))
    return copy, bool(is_set)


def is_known_to_be_set(address: int, size: int) -> bool:
    """Takes no copy from a GPU, where more may have been written than is known."""
    is_set = c_int()
    call("warpgrind_python_locate", address, size, byref(c_void_p()), byref(is_set))
    return bool(is_set)


def find_unset(address: int, size: int, flags: int) -> int:
    """Sets a byte at `flags` for each unset one, and gives what `mark_unset` takes as their origin."""
    origin = c_uint32()
    call("warpgrind_python_find_unset", address, size, flags, byref(origin))
    return origin.value


def mark_unset(address: int, size: int, flags: int, origin: int) -> None:
    call("warpgrind_python_mark_unset", address, size, flags, origin)


def note_operator(name: str, stream: int, arrays: list[Runs], *, ran_on_host: bool = True) -> None:
    call("warpgrind_python_operator", name.encode(), stream, (Runs * len(arrays))(*arrays), len(arrays), ran_on_host)
