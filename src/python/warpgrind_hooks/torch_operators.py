"""PyTorch's own kernels hold no PTX, so each operator for the device is replaced by one that tells what it touches."""

from __future__ import annotations

import contextlib
import functools
import threading
import warnings
from types import ModuleType
from typing import Any

import torch

from . import runtime
from .torch_call import Call, host_generator

# These launch no kernel, and stay as they are.
NATIVE = {
    *("empty", "empty_strided", "resize_", "set_", "is_set_to", "record_stream", "_local_scalar_dense", "_pin_memory"),
    *("_efficientzerotensor", "_fused_sdp_choice", "_resize_output_", "is_pinned"),
}
# These choose among NVIDIA's libraries, and so must be replaced before they do.
CHOOSING = ["aten::convolution", "aten::convolution_backward", "aten::copy_"]
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2

libraries: list[Any] = []  # Each lasts as long as what it has registered should.
own_kernels: dict[str, Any] = {}  # What has been replaced, where there is a GPU to run it.
this_thread = threading.local()


def run_on_host(call: Call) -> Any:
    is_seeded = torch.Tag.nondeterministic_seeded in call.operator.tags
    with torch.no_grad(), torch.random.fork_rng(devices=[], enabled=is_seeded):
        if is_seeded:
            generator = torch.cuda.default_generators[call.device.index or 0]
            torch.default_generator.set_state(host_generator(generator).get_state())
        return call.run_on_host()


def run_beside_gpu(name: str, keys: Any, *arguments: Any, **keywords: Any) -> Any:
    kernel = functools.partial(own_kernels[name].call_boxed, keys)
    call = Call(operator_named(name), arguments, keywords)
    # What an operator does through others is its own affair.
    if getattr(this_thread, "is_in_operator", False):
        return kernel(*call.arguments, **call.keywords)
    this_thread.is_in_operator = True
    try:
        if call.is_given_unset():
            with contextlib.suppress(NotImplementedError):
                return run_on_host(call)
        return call.run_on_gpu(kernel)
    finally:
        this_thread.is_in_operator = False


def run(name: str, keys: Any, *arguments: Any, **keywords: Any) -> Any:
    if runtime.IS_ON_GPU:
        return run_beside_gpu(name, keys, *arguments, **keywords)
    try:
        return run_on_host(Call(operator_named(name), arguments, keywords))
    except NotImplementedError:
        runtime.unsupported(f"PyTorch has no kernel for the host with which `{operator_named(name)}` could be run")
        raise


def transfer(to: Any, source: Any, kind: int, *, waits: bool) -> None:
    stream = torch.cuda.current_stream((to if to.is_cuda else source).device).cuda_stream
    runtime.call("cudaMemcpyAsync", to.data_ptr(), source.data_ptr(), to.nbytes, kind, stream)
    if waits:
        runtime.call("cudaStreamSynchronize", stream)


def copy(keys: Any, to: Any, source: Any, non_blocking: bool = False) -> Any:
    if to.is_cuda == source.is_cuda or to.numel() == 0:
        return run("copy_", keys, to, source) if to.numel() else to

    def is_plain(tensor: Any) -> bool:
        return bool(tensor.is_contiguous() and tensor.dtype == to.dtype and tensor.shape == to.shape)

    def buffer(device: Any) -> Any:
        return torch.empty(to.shape, dtype=to.dtype, device=device)

    with torch.no_grad():
        whole = source if is_plain(source) else buffer(source.device).copy_(source)
        landing = to if is_plain(to) else buffer(to.device)
        waits = not non_blocking or (landing is not to and not to.is_cuda)
        transfer(landing, whole, HOST_TO_DEVICE if to.is_cuda else DEVICE_TO_HOST, waits=waits)
        if landing is not to:
            to.copy_(landing)
    return to


@functools.cache
def operator_named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def needs_replacing(name: str) -> bool:
    packet, _, overload = name.partition(".")
    returns = torch._C._get_schema(f"aten::{packet}", overload).returns
    is_view = any(result.alias_info is not None and not result.alias_info.is_write for result in returns)
    return packet not in NATIVE and not is_view


def install(_torch: ModuleType) -> None:
    if torch.version.cuda is None:
        return
    library = torch.library.Library("aten", "IMPL")
    libraries.append(library)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for qualified in {*torch._C._dispatch_get_registrations_for_dispatch_key("CUDA"), *CHOOSING}:
            namespace, _, name = qualified.partition("::")
            if namespace != "aten" or not needs_replacing(name):
                continue
            if runtime.IS_ON_GPU:
                own_kernels[name] = torch.library.get_kernel(qualified, "CUDA")
            library.impl(name, copy if name == "copy_" else functools.partial(run, name), "CUDA", with_keyset=True)
    if runtime.IS_ON_GPU:
        return
    torch.backends.cudnn.enabled = False
    for kind in ("flash", "mem_efficient", "cudnn"):
        getattr(torch.backends.cuda, f"enable_{kind}_sdp")(False)
