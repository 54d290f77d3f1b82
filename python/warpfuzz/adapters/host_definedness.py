"""Which results of an operator that runs on the host depend on undefined inputs.

A CPU kernel does not say. So it is run again with other values in the undefined elements, and the
results that change are the undefined ones. That can miss one, and never blames a defined one.
Rounding may depend on an input's layout, so they are compared with a run on copies of the same kind.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from warpfuzz import simulator
from warpfuzz.adapters.host_memory import CPU, alias, each_tensor, span, tensors_in

_MOVED, _COMPUTED = 1, 2


def _filler(dtype: torch.dtype, probe: int) -> torch.Tensor:
    """Every floating-point type holds these exactly, and small integers may be valid indices."""
    if dtype.is_floating_point or dtype.is_complex:
        return torch.tensor((math.nan, 96.0)[probe], device=CPU).to(dtype)
    return torch.tensor((1, 0 if dtype == torch.bool else 3)[probe], device=CPU).to(
        dtype
    )


def _same(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a == b) | ((a != a) & (b != b))


def _by_element(bytes_: torch.Tensor, tensor: torch.Tensor) -> torch.Tensor:
    """From one value for each byte that `tensor` spans, to its shape and a last axis of bytes."""
    size = tensor.itemsize
    return bytes_.as_strided(
        (*tensor.shape, size), (*(step * size for step in tensor.stride()), 1)
    )


def _zero_for_each_byte(tensor: torch.Tensor) -> torch.Tensor:
    return torch.zeros(span(tensor) * tensor.itemsize, dtype=torch.uint8, device=CPU)


class Probes:
    """Make them before the operator itself runs, since it may change its inputs."""

    def __init__(
        self,
        given: dict[str, Any],
        written: Sequence[str],
        unread: Sequence[str],
        compute: Callable[[dict[str, Any]], Any],
    ) -> None:
        self.source = 0  # The address of an undefined byte, for reports.
        #: By the number of their filler. That of None has the elements as they are.
        self.runs: dict[int | None, tuple[Any, list[torch.Tensor]]] = {}
        for probe in (None, 0, 1):
            fill = functools.partial(self._filled, probe=probe)
            inputs = {
                name: each_tensor(value, _blank if name in unread else fill)
                for name, value in given.items()
            }
            try:
                result = compute(inputs)
            except (RuntimeError, IndexError):
                continue  # Such a value is invalid for the operator, which tells nothing.
            changed = tensors_in([inputs[name] for name in written if name in inputs])
            self.runs[probe] = (result, changed)

    def _filled(self, tensor: torch.Tensor, probe: int | None) -> torch.Tensor:
        if not tensor.is_cuda or tensor.numel() == 0:
            return alias(tensor).clone()
        states = _zero_for_each_byte(tensor)
        simulator.byte_states(tensor.data_ptr(), states.numel(), states.data_ptr())
        own = _by_element(states, tensor) != 0
        if not self.source and own.any():
            offsets = _by_element(torch.arange(states.numel(), device=CPU), tensor)
            self.source = tensor.data_ptr() + int(
                offsets.flatten()[own.flatten().byte().argmax()]
            )
        filled = own.any(-1) & (probe is not None)
        return torch.where(filled, _filler(tensor.dtype, probe or 0), alias(tensor))

    def mark(self, name: bytes, result: Any, written: Sequence[torch.Tensor]) -> None:
        own = self.runs.pop(None, (result, list(written)))
        if isinstance(result, (bool, int, float)):
            if any(other != own[0] for other, _ in self.runs.values()):
                simulator.operator_reveals(name, self.source)
            return
        probed = [tensors_in(run) for run in (own, *self.runs.values())]
        for index, tensor in enumerate([*tensors_in(result), *written]):
            real, *others = (run[index] for run in probed)
            if any(other.shape != tensor.shape for other in others):
                simulator.operator_reveals(name, self.source)
            elif tensor.is_cuda and tensor.numel() > 0 and others:
                self._mark_changed(name, tensor, alias(real), others)

    def _mark_changed(
        self,
        name: bytes,
        tensor: torch.Tensor,
        real: torch.Tensor,
        others: Sequence[torch.Tensor],
    ) -> None:
        changed = ~torch.stack([_same(other, real) for other in others]).all(0)
        moved = torch.stack(
            [_same(other, _filler(other.dtype, i)) for i, other in enumerate(others)]
        ).all(0)
        marks = _zero_for_each_byte(tensor)
        _by_element(marks, tensor).copy_(
            (changed * torch.where(moved, _MOVED, _COMPUTED)).unsqueeze(-1)
        )
        simulator.operator_derives(
            name, tensor.data_ptr(), marks.numel(), marks.data_ptr(), self.source
        )


def _blank(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device=CPU)
