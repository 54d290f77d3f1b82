"""Runs a reference on a case, and says what each element of its results may be."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from warpfuzz.oracle.ball import SLACK, Arithmetic, distance
from warpfuzz.results import Run

HALVES = (torch.bfloat16, torch.float16)
#: A formula may multiply its factors in any order. Nothing is judged if they come this near to
#: overflowing together.
OVERFLOW_MARGIN = 2.0**16

#: Values and their allowances. An infinite allowance leaves its element unjudged.
Expected = tuple[Tensor, Tensor]


class Expectation:
    """At first it expects the reference's own results, to within a few units in the last place.
    That settles most cases, and is cheap. `widen` moves on to its results in float64, and `refine`
    to bounds. Each step allows more, and costs more."""

    def __init__(
        self,
        reference: Callable[[dict[str, Tensor]], Any],
        inputs: Mapping[str, Tensor],
        differentiable: Sequence[str],
        precision: torch.dtype | None = None,
        sums_in_storage: bool = False,
    ) -> None:
        """Raises whatever the reference does."""
        self._sums_in_storage = sums_in_storage
        self._reference = reference
        self._inputs = inputs
        self._differentiable = differentiable
        self._precision = precision
        #: The incoming gradient of each output through which the kernel passes one.
        self.grad_outputs: dict[str, Tensor] = {}
        #: The kernel's integer outputs.
        self.choices: list[Tensor] = []
        self._plain = self._run()
        self._wide: Run | None = None
        self._traced: Run | None = None
        self._tracer: Any = None
        self._unsigned: dict[str, Tensor] | None = None

    @property
    def outputs(self) -> dict[str, Tensor]:
        return self._plain.outputs

    @property
    def changed(self) -> Sequence[str]:
        """The inputs that the reference changes in place."""
        return self._plain.changed

    def widen(self) -> bool:
        """Whether anything has changed. In half precision it is often the reference that is off."""
        has_halves = any(tensor.dtype in HALVES for tensor in self._inputs.values())
        if self._wide or self._traced or self.choices or not has_halves:
            return False
        # A reference may insist on its dtypes.
        with suppress(Exception):
            wide = self._run(in_float64=True)
            if all(wide.outputs[k].shape == t.shape for k, t in self.outputs.items()):
                self._wide = wide
        return self._wide is not None

    def refine(self) -> bool:
        """Whether anything has changed."""
        if self._traced is not None:
            return False
        from warpfuzz.oracle.tracer import Tracer  # It takes a while to import.

        self._tracer = Tracer(self._arithmetic())
        with sdpa_kernel(SDPBackend.MATH):
            self._traced = self._run(self._tracer)
        return True

    def output(self, name: str) -> Expected:
        plain = self._plain.outputs[name].detach()
        if self._traced is None:
            return nearly(plain, self._wide and self._wide.outputs[name].detach())
        reach = self._reach()
        bounds = self._bounds(self._traced.outputs[name], plain, reach)
        return self._unless_overflowing(bounds, reach)

    def own_gradients(self) -> dict[str, Tensor]:
        return self._plain.gradients(self.grad_outputs)

    def gradient(self, name: str) -> Expected:
        plain = self.own_gradients()[name]
        if self._traced is None:
            wide = self._wide and self._wide.gradients(self.grad_outputs)[name]
            return nearly(plain, wide)
        self._tracer.arithmetic.in_backward = True
        with self._tracer:
            traced = self._traced.gradients(self.grad_outputs)[name]
        reach = self._reach(*self.grad_outputs.values())
        values, allowances = self._bounds(traced, plain, reach * reach)
        allowances += self._scatter_error(name)
        # Past an inf, and at a NaN, a gradient depends on the formula.
        allowances.masked_fill_(values.isinf() | self._inputs[name].isnan(), math.inf)
        return self._unless_overflowing((values, allowances), reach)

    def _unless_overflowing(self, expected: Expected, reach: float) -> Expected:
        """A product that is kept in float16 on its way into a sum overflows early."""
        limit = torch.finfo(self._tracer.arithmetic.storage).max
        if (
            self._sums_in_storage
            and reach > limit / 8
            and expected[0].is_floating_point()
        ):
            expected[1].fill_(math.inf)
        return expected

    def _scatter_error(self, name: str) -> Tensor:
        """Atomics add a gradient's terms in any order, in its own dtype, and flush subnormals."""
        if self._unsigned is None:
            sizes = {key: each.abs() for key, each in self.grad_outputs.items()}
            self._unsigned = self._run().gradients(sizes)
        size = self._unsigned[name].double().abs().nan_to_num_(math.inf, math.inf)
        incoming = sum(each.numel() for each in self.grad_outputs.values())
        terms = 2 + incoming / max(size.numel(), 1)
        arithmetic = self._tracer.arithmetic
        if self._sums_in_storage:  # A whole axis may go to one element.
            terms += max(
                (n for t in self.grad_outputs.values() for n in t.shape), default=0
            )
        flushed = (size > 0).double() * torch.finfo(arithmetic.compute).tiny
        return terms * (arithmetic.storage_roundoff * size + flushed)

    def _run(self, tracer: Any = None, in_float64: bool = False) -> Run:
        with ExitStack() as modes, torch.enable_grad():
            leaves = {
                name: (t.double() if in_float64 and t.is_floating_point() else t)
                .detach()
                .requires_grad_(name in self._differentiable)
                for name, t in self._inputs.items()
            }
            if tracer is not None:
                modes.enter_context(tracer)
            # Copies, which the reference may change in place.
            given = {name: leaf.clone() for name, leaf in leaves.items()}
            versions = {name: tensor._version for name, tensor in given.items()}
            returned = self._reference(given)
            changed = [name for name in given if given[name]._version != versions[name]]
            return Run(returned, given, changed, leaves)

    def _arithmetic(self) -> Arithmetic:
        dtypes = {t.dtype for t in self._inputs.values() if t.is_floating_point()}
        compute = torch.float64 if dtypes == {torch.float64} else torch.float32
        dtypes |= {tensor.dtype for tensor in self.outputs.values()} - {torch.float64}
        storage = next((half for half in HALVES if half in dtypes), compute)
        return Arithmetic(
            compute, self._precision or storage, self.choices, self._sums_in_storage
        )

    def _reach(self, *more: Tensor) -> float:
        """The greatest product of an element of each tensor."""
        sizes = (
            tensor.double().abs().nan_to_num(0, 0).max().item()
            for tensor in (*self._inputs.values(), *more)
            if tensor.is_floating_point() and tensor.numel()
        )
        return math.prod(max(size, 1) for size in sizes)

    def _bounds(self, traced: Tensor, plain: Tensor, reach: float) -> Expected:
        if (
            traced.shape != plain.shape
        ):  # It hangs on a comparison that rounding decides.
            return plain, torch.full(plain.shape, math.inf, dtype=torch.float64)
        values, errors = self._tracer.ball(traced.detach())
        allowances = SLACK * errors
        if not plain.is_floating_point():
            return values, allowances
        compute = torch.finfo(self._tracer.arithmetic.compute)
        if reach > compute.max / OVERFLOW_MARGIN:
            return values, torch.full_like(allowances, math.inf)
        # What the kernel has lost to underflow, its later factors magnify.
        allowances += (errors > 0) * (compute.tiny * reach)
        # The reference's own error may widen an allowance. Its own ties are no guide.
        if not self.choices:
            allowances = torch.maximum(allowances, distance(plain, values))
        return values, allowances


def nearly(plain: Tensor, wide: Tensor | None = None) -> Expected:
    """`wide` is the same result, computed in float64."""
    if not plain.is_floating_point():
        return plain, torch.zeros(plain.shape, dtype=torch.float64)
    values = (plain if wide is None else wide).double()
    sizes = values.abs().nan_to_num_(0, 0)
    # Terms that cancel are about as great as the rest of their row.
    sizes += sizes.mean(-1, keepdim=True)
    units = {8: 4, 4: 4, 2: 1.5}.get(plain.element_size(), 0)
    limits = torch.finfo(plain.dtype)
    allowances = sizes.mul_(units * limits.eps)
    if wide is not None:
        own_error = distance(plain, values).nan_to_num_(0, 0)
        allowances = allowances.clamp_(min=limits.tiny * limits.eps).maximum(own_error)
    return values, allowances
