"""Runs one of PyTorch's operators, on a GPU or with its kernel for the host, and tells what it touched.

Unset bytes flow through it by experiment. Where it is given some, it runs twice on the host, with two different
fillings, and the results that differ count as unset.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import runtime
from .torch_memory import Views, bytes_of, bytewise, laid_out_like

# These do not read the tensor that they change.
OVERWRITING = {
    *("copy_", "fill_", "zero_", "_foreach_zero_", "normal_", "uniform_", "random_", "bernoulli_", "exponential_"),
}
# These take some of their tensors on the host.
MIXING = ("copy", "index", "_foreach", "ctc_loss", "pack", "_fused", "tensor_split", "_assert")
WIDEST = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    return type(value)([mapped(function, each) for each in value]) if type(value) in (list, tuple) else function(value)


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for each in value:
            yield from tensors_in(each)


class Call:
    def __init__(self, operator: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.operator, self.arguments, self.keywords = operator, arguments, keywords
        self.name: str = operator._schema.name.removeprefix("aten::")
        self.views = Views()
        self.on_host: list[Any] = []
        self.read: list[Any] = []
        self.written: list[Any] = []
        self.outs: list[Any] = []  # The operator may resize these.
        for position, parameter in enumerate(operator._schema.arguments):
            value = arguments[position] if position < len(arguments) else keywords.get(parameter.name)
            is_written = parameter.alias_info is not None and parameter.alias_info.is_write
            for tensor in tensors_in(value):
                if not tensor.is_cuda:
                    self.on_host.append(tensor)
                    continue
                self.written += [tensor] if is_written else []
                self.outs += [tensor] if parameter.is_out else []
                self.read += [] if is_written and (parameter.is_out or self.name in OVERWRITING) else [tensor]
        self.arguments = tuple(map(self.as_declared, arguments, operator._schema.arguments))
        asked = keywords.get("device")
        self.device = asked if asked is not None else next(t.device for t in (*self.read, *self.written))

    def as_declared(self, value: Any, parameter: Any) -> Any:
        """A number that stood for a tensor arrives as a number again, which few operators take back."""
        is_number = type(value) in WIDEST and parameter.type == torch.TensorType.get()
        if not is_number or (not runtime.IS_ON_GPU and torch._C._should_allow_numbers_as_tensors(self.name)):
            return value
        other = (*self.read, *self.written)[0]
        exact = torch.tensor(value, dtype=WIDEST[type(value)], device="cpu")
        dtype = torch.result_type(other, value)
        return exact if torch.result_type(other, exact) == dtype else exact.to(dtype)

    def check_devices(self) -> None:
        if any(tensor.dim() > 0 for tensor in self.on_host) and not any(part in self.name for part in MIXING):
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!"
            )

    def run_on(self, view_of: Callable[[Any], Any]) -> tuple[Any, dict[int, Any]]:
        """Gives the result, and what has stood for each device tensor, by its `id`."""
        stand_ins: dict[int, Any] = {}

        def on_host(value: Any) -> Any:
            if isinstance(value, torch.device):
                return torch.device("cpu")
            if isinstance(value, torch.Generator):
                return host_generator(value)
            if not isinstance(value, torch.Tensor) or not value.is_cuda:
                return value
            if id(value) not in stand_ins:
                is_out = any(value is out for out in self.outs)
                view = view_of(value)
                stand_ins[id(value)] = torch.empty_like(view).copy_(view) if is_out else view
            return stand_ins[id(value)]

        keywords = {name: mapped(on_host, value) for name, value in self.keywords.items()}
        return self.operator(*mapped(on_host, self.arguments), **keywords), stand_ins

    def run_trial(self) -> tuple[list[Any], int] | None:
        """With all unset bytes as ones, on copies. Leaves zeros in their place. Gives the outputs and the origin."""
        copies, origin = {}, None
        for tensor in self.read:
            storage = self.views.storage_of(tensor)
            if storage.is_set or storage.address in copies:
                continue
            flags, why = storage.find_unset()
            if bytewise(tensor, flags).any():
                copies[storage.address], origin = storage.data.masked_fill(flags, 0xFF), why
                storage.data.masked_fill_(flags, 0)
        if origin is None or torch.Tag.nondeterministic_seeded in self.operator.tags:
            return None

        def copy_of(tensor: Any) -> Any:
            storage = self.views.storage_of(tensor)
            if storage.address not in copies:
                copies[storage.address] = storage.data.clone()
            return laid_out_like(tensor, copies[storage.address])

        try:
            return self.outputs_of(*self.run_on(copy_of)), origin
        except (RuntimeError, IndexError):
            return [], origin

    def outputs_of(self, result: Any, stand_ins: dict[int, Any]) -> list[Any]:
        fresh = [t for t in tensors_in(result) if not any(t is given for given in stand_ins.values())]
        return [*(stand_ins[id(tensor)] for tensor in self.written), *fresh]

    def note(self, *, ran_on_host: bool) -> None:
        stream = torch.cuda.current_stream(self.device).cuda_stream
        runtime.note_operator(f"torch.{self.name}", stream, self.views.runs, ran_on_host=ran_on_host)

    def is_given_unset(self) -> bool:
        return any(map(self.views.has_unset, self.read))

    def run_on_gpu(self, kernel: Callable[..., Any]) -> Any:
        result = kernel(*self.arguments, **self.keywords)
        given = {tensor.untyped_storage().data_ptr() for tensor in (*self.read, *self.written)}
        dense = (t for t in tensors_in(result) if t.is_cuda and t.layout == torch.strided and not t.is_nested)
        self.views = Views()
        for tensor in self.read:
            self.views.note(tensor, is_written=False, is_on_host=False)
        for tensor in (*self.written, *(t for t in dense if t.untyped_storage().data_ptr() not in given)):
            self.views.note(tensor, is_written=True, is_on_host=False)
        self.note(ran_on_host=False)
        return result

    def run_on_host(self) -> Any:
        self.check_devices()
        trial = self.run_trial()
        result, stand_ins = self.run_on(self.views.of)
        for tensor in self.read:
            self.views.note(tensor, is_written=False)
        for out in self.outs:
            if out.shape != stand_ins[id(out)].shape:
                out.resize_(stand_ins[id(out)].shape)
            self.views.of(out).copy_(stand_ins[id(out)])
        on_device = {id(stand_ins[id(tensor)]): tensor for tensor in (*self.read, *self.written)}
        outputs = self.outputs_of(result, stand_ins)
        for output in outputs[len(self.written) :]:
            # Gaps and overlaps in a result are not kept.
            strides = torch.empty_like(output, device="meta").stride()
            fresh = torch.empty_strided(output.shape, strides, dtype=output.dtype, device=self.device)
            self.views.of(fresh).copy_(output)
            on_device[id(output)] = fresh
        for output in outputs:
            self.views.note(on_device[id(output)], is_written=True)
        self.note(ran_on_host=True)
        if trial is not None:
            for position, output in enumerate(outputs):
                mark_differences(on_device[id(output)], output, trial[0][position] if trial[0] else None, trial[1])
        return mapped(lambda value: on_device.get(id(value), value), result)


def mark_differences(tensor: Any, one: Any, other: Any, origin: int) -> None:
    if tensor.numel() == 0:
        return
    storage = tensor.untyped_storage()
    flags = torch.zeros(storage.nbytes(), dtype=torch.bool, device="cpu")
    differs = torch.ones((), dtype=torch.bool, device="cpu")
    if other is not None and other.shape == one.shape:
        first, second = (bytewise(each, bytes_of(each.untyped_storage())) for each in (one, other))
        differs = (first != second).any(-1, keepdim=True)
    bytewise(tensor, flags).copy_(differs)
    runtime.mark_unset(storage.data_ptr(), storage.nbytes(), flags.data_ptr(), origin)


def host_generator(generator: Any) -> Any:
    """One that follows from the state of a generator for the device, which moves on."""
    if generator.device.type == "cpu":
        return generator
    offset = generator.get_offset()
    generator.set_offset(offset + 4)
    return torch.Generator("cpu").manual_seed(hash((generator.initial_seed(), offset)) % 2**32)
