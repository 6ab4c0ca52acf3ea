"""CuPy links NVIDIA's runtime statically. This replaces its wrappers of that, for Python and for its Cython modules."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_void_p, py_object
from types import ModuleType
from typing import Any

from . import runtime

Function = Callable[..., Any]

# These take what their namesakes in the runtime take, and give nothing.
PLAIN = """
    deviceSynchronize profilerStart profilerStop setDevice deviceSetMemPool deviceSetLimit eventDestroy eventSynchronize
    eventRecord freeHost freeAsync hostRegister hostUnregister graphDestroy graphExecDestroy graphLaunch graphUpload
    memPoolDestroy memPoolTrimTo streamDestroy streamSynchronize memcpy memcpyAsync memcpy2D memcpy2DAsync memcpy3D
    memcpy3DAsync memcpyPeer memcpyPeerAsync memset memsetAsync
""".split()
# These give what their namesakes store through their first parameter.
GIVING: dict[Any, list[str]] = {
    c_int: "driverGetVersion runtimeGetVersion getDevice getDeviceCount deviceGetAttribute deviceCanAccessPeer".split(),
    c_float: ["eventElapsedTime"],
    c_size_t: """
        malloc mallocAsync mallocFromPoolAsync hostAlloc eventCreate eventCreateWithFlags streamCreate
        streamCreateWithFlags streamCreateWithPriority deviceGetLimit deviceGetDefaultMemPool deviceGetMemPool
    """.split(),
}
# By the numbers of `cudaDeviceAttr`.
PROPERTIES = {
    **{"maxThreadsPerBlock": 1, "sharedMemPerBlock": 8, "totalConstMem": 9, "warpSize": 10, "regsPerBlock": 12},
    **{"multiProcessorCount": 16, "l2CacheSize": 38, "maxThreadsPerMultiProcessor": 39, "major": 75, "minor": 76},
    **{"sharedMemPerMultiprocessor": 81, "managedMemory": 83, "cooperativeLaunch": 95, "sharedMemPerBlockOptin": 97},
}


class PointerAttributes(ctypes.Structure):
    _fields_ = [("type", c_int), ("device", c_int), ("on_device", c_size_t), ("on_host", c_size_t), ("_", c_size_t * 8)]


def replacements(cupys: ModuleType) -> dict[str, Function]:
    def status(name: str, *arguments: Any) -> int:
        return runtime.status_of(f"cuda{name[0].upper()}{name[1:]}", *arguments)

    def check(code: int) -> None:
        if code:
            runtime.status_of("cudaGetLastError")
            raise cupys.CUDARuntimeError(code)

    def plain(name: str) -> Function:
        return lambda *arguments: check(status(name, *arguments))

    def giving(name: str, kind: Any, position: int = 0) -> Function:
        def function(*arguments: Any) -> Any:
            result = kind()
            check(status(name, *arguments[:position], byref(result), *arguments[position:]))
            return getattr(result, "value", result)

        return function

    def memory_info() -> tuple[int, int]:
        free = c_size_t()
        total = giving("memGetInfo", c_size_t, 1)(byref(free))
        return free.value, total

    def pointer_attributes(pointer: int) -> Any:
        known = giving("pointerGetAttributes", PointerAttributes)(pointer)
        return cupys.PointerAttributes(known.device, known.on_device, known.on_host, known.type)

    def properties(device: int) -> dict[str, Any]:
        attribute = functions["deviceGetAttribute"]
        return {
            "name": giving("getDeviceProperties", ctypes.c_char * 4096)(device),
            "totalGlobalMem": memory_info()[1],
            "maxThreadsDim": tuple(attribute(number, device) for number in (2, 3, 4)),
            "maxGridSize": tuple(attribute(number, device) for number in (5, 6, 7)),
            **{name: attribute(number, device) for name, number in PROPERTIES.items()},
        }

    functions: dict[str, Function] = {
        **{name: plain(name) for name in PLAIN},
        **{name: giving(name, kind) for kind, names in GIVING.items() for name in names},
        **{name: giving(name, c_int, 1) for name in ("streamGetFlags", "streamGetPriority", "streamIsCapturing")},
        "free": lambda pointer: check(runtime.status_of("warpgrind_python_free", pointer)),
        "mallocManaged": lambda size, flags=1: giving("mallocManaged", c_size_t)(size, flags),
        "streamWaitEvent": lambda stream, event, flags=0: check(status("streamWaitEvent", stream, event, flags)),
        "streamBeginCapture": lambda stream, mode=2: check(status("streamBeginCapture", stream, mode)),
        "streamEndCapture": giving("streamEndCapture", c_size_t, 1),
        "graphInstantiate": lambda graph: giving("graphInstantiate", c_size_t)(graph, 0),
        "streamQuery": lambda stream: status("streamQuery", stream),
        "eventQuery": lambda event: status("eventQuery", event),
        "memGetInfo": memory_info,
        "pointerGetAttributes": pointer_attributes,
        "pointerGetMemoryType": lambda pointer: pointer_attributes(pointer).type,
        "getDeviceProperties": properties,
        "_ensure_context": lambda: check(status("free", 0)),
        "_getCUDAMajorVersion": lambda: functions["runtimeGetVersion"]() // 1000,
    }
    return functions


def for_cython(function: Function, signature: str) -> int:
    """A C function of this signature, such as `int (int, intptr_t, int __pyx_skip_dispatch)`, that calls `function`."""
    result, listed = signature.rstrip(")").split("(")
    parameters = [kind for kind in listed.split(", ") if kind != "void" and "__pyx_" not in kind]
    has_optional = "__pyx_optional_args" in listed

    def entry(*words: int) -> Any:
        values = [w if re.search("ptr_t|size_t", kind) else c_int(w).value for kind, w in zip(parameters, words)]
        if has_optional and (optional := words[len(parameters) + 1]):
            count, first = (c_int * 2).from_address(optional)
            values += [first][:count]
        return function(*values)

    # As `Result` in `api/python/cython_entries.cpp` numbers them.
    sort = 0 if "*" in result else {"intptr_t": 2, "float": 3}.get(result.strip(), 1)
    make = runtime.load().warpgrind_python_cython_entry
    make.restype = c_void_p
    ctypes.pythonapi.Py_IncRef(py_object(entry))
    return int(make(py_object(entry), sort))


def describe_error(error: Any, status: int) -> None:
    """Takes the place of the constructor of `CUDARuntimeError`, which asks NVIDIA's runtime for these words."""
    words_of = ctypes.CFUNCTYPE(c_char_p, c_int)
    words = [words_of((name, runtime.load()))(status).decode() for name in ("cudaGetErrorName", "cudaGetErrorString")]
    RuntimeError.__init__(error, ": ".join(words))
    error.status = status


def install(cupys: ModuleType) -> None:
    cupys.CUDARuntimeError.__init__ = describe_error
    name_of = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    repoint = ctypes.PYFUNCTYPE(c_int, py_object, c_void_p)(("PyCapsule_SetPointer", ctypes.pythonapi))
    for name, function in replacements(cupys).items():
        capsule = cupys.__pyx_capi__[name]
        repoint(capsule, for_cython(function, name_of(capsule).decode()))
        setattr(cupys, name, function)
