"""PyTorch's own kernels hold no PTX, so each operator for the device is replaced by one that runs on the host."""

from __future__ import annotations

import functools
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


def run(operator: Any, *arguments: Any, **keywords: Any) -> Any:
    is_seeded = torch.Tag.nondeterministic_seeded in operator.tags
    with torch.no_grad(), torch.random.fork_rng(devices=[], enabled=is_seeded):
        call = Call(operator, arguments, keywords)
        if is_seeded:
            generator = torch.cuda.default_generators[call.device.index or 0]
            torch.default_generator.set_state(host_generator(generator).get_state())
        try:
            return call.run()
        except NotImplementedError:
            runtime.unsupported(f"PyTorch has no kernel for the host with which `{operator}` could be run")
            raise


def transfer(to: Any, source: Any, kind: int, *, waits: bool) -> None:
    stream = torch.cuda.current_stream((to if to.is_cuda else source).device).cuda_stream
    runtime.call("cudaMemcpyAsync", to.data_ptr(), source.data_ptr(), to.nbytes, kind, stream)
    if waits:
        runtime.call("cudaStreamSynchronize", stream)


def copy(to: Any, source: Any, non_blocking: bool = False) -> Any:
    if to.is_cuda == source.is_cuda or to.numel() == 0:
        return run(torch.ops.aten.copy_.default, to, source) if to.numel() else to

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


def run_named(name: str, *arguments: Any, **keywords: Any) -> Any:
    return run(operator_named(name), *arguments, **keywords)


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
            if namespace == "aten" and needs_replacing(name):
                library.impl(name, copy if name == "copy_" else functools.partial(run_named, name), "CUDA")
    torch.backends.cudnn.enabled = False
    for kind in ("flash", "mem_efficient", "cudnn"):
        getattr(torch.backends.cuda, f"enable_{kind}_sdp")(False)
