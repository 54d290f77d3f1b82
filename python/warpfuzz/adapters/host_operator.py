"""One of PyTorch's operators, computed by its CPU kernel on the simulated device's tensors."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from warpfuzz import simulator
from warpfuzz.adapters import host_definedness
from warpfuzz.adapters.host_memory import (
    CPU,
    alias,
    check_reads,
    check_writes,
    each_tensor,
    tensors_in,
)

# In-place operators that replace every element without reading it.
_OVERWRITING = frozenset(
    "copy_ fill_ zero_ normal_ uniform_ random_ bernoulli_ exponential_ geometric_ cauchy_"
    " log_normal_ _foreach_zero_ _foreach_copy_".split()
)
_CPU_KEYS = (
    "CPU",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
)
_HALVES = (torch.float16, torch.bfloat16)
# Their CUDA kernels work in float32, and their CPU ones in half precision. Each has the number of
# its results that are rounded to that: the others are statistics.
_IN_FLOAT32 = {
    b"aten::native_layer_norm": 1,
    b"aten::native_layer_norm_backward": 3,
    b"aten::_log_softmax": 1,
}


def _next_seed(generator: torch.Generator | None) -> int:
    """Advances a CUDA generator. The numbers differ from a GPU's, and follow its state as those do."""
    generator = generator or torch.cuda.default_generators[0]
    offset = generator.get_offset()
    generator.set_offset(offset + 4)
    return hash((generator.initial_seed(), offset))


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    state = torch.default_generator.get_state()
    torch.default_generator.manual_seed(seed)
    try:
        yield
    finally:
        torch.default_generator.set_state(state)


def _on_cpu(operator: Any) -> Any:
    """What computes it from keywords: its CPU kernel, or else PyTorch's decomposition of it."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    if any(has_kernel(operator.name(), key) for key in _CPU_KEYS):
        return operator
    parameters = operator._schema.arguments
    if operator._overloadname == "dtype" and "out_dtype" in [
        p.name for p in parameters
    ]:
        # A product of halves that is kept in float32.
        return lambda out_dtype, **inputs: operator.overloadpacket.default(
            **each_tensor(inputs, torch.Tensor.float)
        ).to(out_dtype)
    if operator is torch.ops.aten._conv_depthwise2d.default:
        return lambda self, weight, kernel_size, **rest: torch.conv2d(
            self, weight, groups=self.size(1), **rest
        )
    from torch._decomp import decomposition_table

    if operator not in decomposition_table:
        return None
    ordered = [p.name for p in parameters if not p.kwarg_only]
    return lambda **inputs: decomposition_table[operator](
        *[inputs.pop(name) for name in ordered if name in inputs], **inputs
    )


class HostOperator:
    def __init__(self, operator: torch._ops.OpOverload) -> None:
        schema = operator._schema
        self.operator = operator
        self.name = schema.name.encode()
        self.parameters = [parameter.name for parameter in schema.arguments]
        self.tensors = [
            p.name for p in schema.arguments if isinstance(p.type, torch.TensorType)
        ]
        written = [
            p for p in schema.arguments if p.alias_info and p.alias_info.is_write
        ]
        self.written = [parameter.name for parameter in written]
        self.outs = [parameter.name for parameter in written if parameter.kwarg_only]
        self.unread = (
            self.written if schema.name.split("::")[1] in _OVERWRITING else self.outs
        )
        self.returns_written = any(result.alias_info for result in schema.returns)
        self.is_random = torch.Tag.nondeterministic_seeded in operator.tags
        # The host needs a value of these to go on.
        self.waits = not {
            torch.Tag.dynamic_output_shape,
            torch.Tag.data_dependent_output,
        }.isdisjoint(operator.tags)
        self.on_cpu = _on_cpu(operator)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        given = dict(zip(self.parameters, arguments), **keywords)
        if self.on_cpu is None:
            raise self._unsupported("it has no CPU kernel")
        seed = _next_seed(given.get("generator")) if self.is_random else None
        if "generator" in self.parameters:
            given["generator"] = None
        read = tensors_in(
            [value for name, value in given.items() if name not in self.unread]
        )
        is_defined = check_reads(
            self.name, [tensor for tensor in read if tensor.is_cuda]
        )
        probes = None
        if not is_defined:
            probes = host_definedness.Probes(
                given,
                self.written,
                self.unread,
                lambda inputs: self._compute(inputs, seed),
            )

        written = tensors_in([given[name] for name in self.written if name in given])
        in_place = [
            given[name]
            for name in self.written
            if name in given and name not in self.outs
        ]
        if in_place:
            check_writes(
                self.name, [tensor for tensor in tensors_in(in_place) if tensor.is_cuda]
            )
        on_host = {
            name: each_tensor(value, _scratch_like if name in self.outs else alias)
            for name, value in given.items()
        }
        result = self._compute(on_host, seed)

        for name in self.outs:
            for out, computed in zip(
                tensors_in(given[name]), tensors_in(on_host[name])
            ):
                self._store(out, computed)
        if self.returns_written:
            originals = {
                id(on_cpu): original
                for on_cpu, original in zip(
                    tensors_in([on_host[n] for n in self.written if n in given]),
                    written,
                )
            }
            result = each_tensor(
                result,
                lambda t: originals[id(t)] if id(t) in originals else self._upload(t),
            )
        else:
            result = each_tensor(result, self._upload)
        if probes:
            probes.mark(self.name, result, written)
        if self.waits:
            torch.cuda.current_stream().synchronize()
        return result

    def _unsupported(self, why: str) -> Exception:
        simulator.unsupported(self.name, f"{why}: use --torch simulate".encode())
        return NotImplementedError(
            f"{self.operator.name()} cannot run on the host: {why}"
        )

    def _compute(self, inputs: dict[str, Any], seed: int | None) -> Any:
        if "device" in inputs:
            inputs = {**inputs, "device": CPU}
        # Only CUDA's softmax and its gradient change the dtype.
        if "input_dtype" in inputs and "output" in inputs and not self.outs:
            wide = {**inputs, "input_dtype": inputs["output"].dtype}
            return self._call(wide).to(inputs["input_dtype"])
        if inputs.get("half_to_float"):
            inputs = {**inputs, "self": inputs["self"].float(), "half_to_float": False}
        try:
            with contextlib.nullcontext() if seed is None else _seeded(seed):
                return self._call(inputs)
        except NotImplementedError as problem:
            raise self._unsupported(
                f"its CPU kernel says {str(problem).splitlines()[0]}"
            ) from None

    def _call(self, inputs: dict[str, Any]) -> Any:
        # PyTorch wraps the 1 of `x & 1` in a tensor, and unwraps it for a kernel in Python.
        if not all(torch.is_tensor(inputs[name]) for name in self.tensors):
            return self.operator.overloadpacket(**inputs)
        if self.name in _IN_FLOAT32 and not self.written:
            dtype = tensors_in(inputs)[0].dtype
            if dtype in _HALVES:
                return self._call_in_float32(inputs, dtype)
        # An operator without a CPU kernel for half precision has one for float32.
        try:
            return self.on_cpu(**inputs)
        except NotImplementedError:
            halves = [
                tensor.dtype for tensor in tensors_in(inputs) if tensor.dtype in _HALVES
            ]
            if not halves or self.written:
                raise
        result = self.on_cpu(
            **each_tensor(inputs, lambda t: t.float() if t.dtype in _HALVES else t)
        )
        return each_tensor(
            result, lambda t: t.to(halves[0]) if t.dtype == torch.float32 else t
        )

    def _call_in_float32(self, inputs: dict[str, Any], dtype: torch.dtype) -> Any:
        results = self.on_cpu(**each_tensor(inputs, torch.Tensor.float))
        if isinstance(results, torch.Tensor):
            return results.to(dtype)
        count = _IN_FLOAT32[self.name]
        return (*each_tensor(results[:count], lambda t: t.to(dtype)), *results[count:])

    def _upload(self, computed: torch.Tensor) -> torch.Tensor:
        if computed.layout != torch.strided or computed.is_quantized:
            raise self._unsupported("its result is no plain tensor")
        return self._store(torch.empty_like(computed, device="cuda"), computed)

    def _store(self, to: torch.Tensor, computed: torch.Tensor) -> torch.Tensor:
        if to.shape != computed.shape:
            to.resize_(computed.shape)
        if to.is_cuda:
            check_writes(self.name, [to])
        alias(to).copy_(computed)
        return to


def _scratch_like(out: torch.Tensor) -> torch.Tensor:
    """What an operator is given for an `out` argument, which it may resize."""
    return torch.empty_strided(out.shape, out.stride(), dtype=out.dtype, device=CPU)
