"""Cases that are like one example."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from warpfuzz.arguments import flattened, is_int64, is_tensor_list, nested, to_attr
from warpfuzz.draw import UNBOUNDED, Draw

ASPECTS = ("shape", "dtype", "layout", "values")
WIDE_FLOATS = (torch.float32, torch.float16, torch.bfloat16)
#: Kernels often hold a whole row in one block, and refuse a wider one.
MAX_WIDTH = 65536
#: An example with more elements in a tensor would slow the run if it were drawn often.
SMALL = 4096
#: The names of scalars that say how a kernel runs or where it works, and not what it works on.
SETTING = re.compile(r"^[A-Z0-9_]{3,}$|block|tile|warps|stages|^(dims?|ax[ie]s)$|_dim$")


@dataclass(frozen=True)
class Argument:
    """A value of an example, and how far its cases may stray from it."""

    value: Any
    pinned: frozenset[str | int] = frozenset()
    min: float | None = None
    max: float | None = None
    finite: bool = False
    is_giant: bool = False

    @property
    def is_bounded(self) -> bool:
        return self.min is not None or self.max is not None


def as_argument(value: Any) -> Argument:
    return value if isinstance(value, Argument) else Argument(value)


def pin(value: Any, *aspects: str | int) -> Argument:
    """Keeps an argument of an example as it is.

    For a tensor, `aspects` may narrow that to its "shape", "dtype", "layout" or "values", or to the
    extents of some axes: `pin(q, -1, "layout")`. Pinned values pin the shape too."""
    argument = as_argument(value)
    rank = argument.value.dim() if isinstance(argument.value, Tensor) else 0
    for aspect in aspects:
        if aspect not in ASPECTS and aspect not in range(-rank, rank):
            raise ValueError(
                f"{aspect!r} is no axis of the argument, and none of {ASPECTS}"
            )
    return replace(argument, pinned=argument.pinned | set(aspects or ASPECTS))


def bound(
    value: Any, min: float | None = None, max: float | None = None, finite: bool = False
) -> Argument:
    """Keeps a number of an example, or the elements of a tensor, from `min` to `max`."""
    return replace(as_argument(value), min=min, max=max, finite=finite)


def giant(tensor: Tensor | Argument) -> Argument:
    """Lets a tensor of an example have so many rows that it passes 2^31 or 2^32 elements."""
    return replace(as_argument(tensor), is_giant=True)


def in_order_of(example: Tensor, tensor: Tensor) -> Tensor:
    """`tensor`, with its axes laid out as the example's are."""
    if tensor.is_meta:  # A giant is contiguous.
        return tensor
    order = example.dim_order()
    return (
        tensor.permute(order)
        .contiguous()
        .permute([order.index(i) for i in range(len(order))])
    )


def on_cpu(value: Any) -> Any:
    """An argument with its tensors on the CPU, as leaves."""
    if isinstance(value, Argument):
        return replace(value, value=on_cpu(value.value))
    if isinstance(value, Tensor):
        return value.detach().cpu().requires_grad_(value.requires_grad)
    return [on_cpu(item) for item in value] if is_tensor_list(value) else value


class Example:
    """A generator. Extents that are equal in the example stay equal, and those of 1 stay 1."""

    def __init__(self, example: Mapping[str, Any]) -> None:
        self.arguments: dict[str, Argument] = {}
        for name, given in example.items():
            argument = as_argument(given)
            for each, value in flattened({name: argument.value}).items():
                self.arguments[each] = replace(argument, value=value)
        self.tensors: dict[str, Tensor] = {
            name: argument.value
            for name, argument in self.arguments.items()
            if isinstance(argument.value, Tensor)
        }
        #: Objects that no case file can hold. They are passed as they are.
        self.constants = {
            name: argument.value
            for name, argument in self.arguments.items()
            if name not in self.tensors and to_attr(argument.value) is None
        }
        self._extents = list(  # The innermost first, which gets the most room.
            dict.fromkeys(
                n for t in self.tensors.values() for n in reversed(t.shape) if n != 1
            )
        )
        self._pinned_extents = {
            tensor.shape[axis]
            for name, tensor in self.tensors.items()
            for axis in range(tensor.dim())
            if self.arguments[name].pinned
            & {"shape", "values", axis, axis - tensor.dim()}
        } | {a.value for a in self.arguments.values() if a.pinned and is_int64(a.value)}
        self.giant_extents = {
            tensor.shape[0]
            for name, tensor in self.tensors.items()
            if self.arguments[name].is_giant and tensor.dim() > 0
        }
        self._totals = {
            name: int(tensor[-1])
            for name, tensor in self.tensors.items()
            if self._is_offsets(tensor)
        }
        # Offsets of a fixed length cut a fixed number of segments.
        lengths = {len(self.tensors[name]) for name in self._totals}
        self._pinned_extents |= {n - 1 for n in lengths & self._pinned_extents}
        floats = [t.dtype for t in self.tensors.values() if t.dtype in WIDE_FLOATS]
        self._dtype = floats[0] if floats else None
        if self._is_pinned("dtype"):
            self._dtype = None

    def is_guess(
        self, tensors: Mapping[str, Tensor], scalars: Mapping[str, Any]
    ) -> bool:
        """Whether a case has an empty tensor, a dtype, a layout or a scalar that the example does
        not promise."""
        for name, tensor in tensors.items():
            example = self.tensors.get(name, tensor)
            if example.dim() != tensor.dim() or tensor.numel() == 0 < example.numel():
                return True
            is_alike = tensor.permute(example.dim_order()).is_contiguous()
            if tensor.dtype != example.dtype or not is_alike or tensor.data_ptr() % 16:
                return True
        return any(
            value != argument.value
            for name, value in scalars.items()
            if (argument := self.arguments.get(name))
            and not argument.is_bounded
            and not self._follows_extents(name)
        )

    def __call__(self, draw: Draw) -> dict[str, Any]:
        is_small = all(tensor.numel() <= SMALL for tensor in self.tensors.values())
        is_bounded = any(each.is_bounded for each in self.arguments.values())
        is_itself = draw.chance(2 if is_small and not is_bounded else 0)
        extents = self._draw_extents(draw)
        others = [each for each in WIDE_FLOATS if self._dtype and each != self._dtype]
        dtype = [self._dtype, *others][draw._native.weighted([4] + [1] * len(others))]

        drawn: dict[str, Any] = {}
        for name, argument in self.arguments.items():
            if name in self.tensors:
                free = "layout" not in argument.pinned
                draw.within(strides=free, alignment=1 if free else 256)
                drawn[name] = self._draw_tensor(draw, name, extents, dtype)
                if not free:
                    drawn[name] = in_order_of(self.tensors[name], drawn[name])
            elif name not in self.constants:
                drawn[name] = self._draw_scalar(draw, name, extents)
        # Autograd passes strided gradients to any kernel, but only aligned ones to most.
        draw.within(strides=not self._is_pinned("layout"))
        if is_itself:
            drawn = {name: self.arguments[name].value for name in drawn}
        return nested(drawn)

    def _is_pinned(self, aspect: str) -> bool:
        return any(aspect in self.arguments[name].pinned for name in self.tensors)

    def _is_offsets(self, tensor: Tensor) -> bool:
        if (
            tensor.is_floating_point()
            or tensor.dtype == torch.bool
            or tensor.dim() != 1
        ):
            return False
        is_sorted = len(tensor) > 1 and tensor[0] == 0 and (tensor.diff() >= 0).all()
        return bool(is_sorted) and int(tensor[-1]) in self._extents

    def _draw_extents(self, draw: Draw) -> dict[int, int]:
        """What each extent of the example becomes."""
        shapes = [tensor.shape for tensor in self.tensors.values()]
        # Offsets are one longer than what they index.
        followers = {len(self.tensors[name]) for name in self._totals}
        followers = {
            n for n in followers if n - 1 in self._extents
        } - self._pinned_extents
        extents = {1: 1} | {n: n for n in self._pinned_extents}
        # An extent may be tied to another in a way that cannot be seen, so some are kept.
        keeps_some = draw.chance(30)
        for n in self._extents:
            if n in extents or n in followers:
                continue
            holders = [shape for shape in shapes if n in shape]
            # Pinned extents count for little, or they would leave the others no room.
            cost = min(max(math.prod(self._pinned_extents), 1), 4) * math.prod(
                max(extents[m], 1) for m in extents.keys() - self._pinned_extents
            )
            is_inner = any(n in shape[1:] for shape in holders)
            is_offsets = any(len(self.tensors[name]) == n for name in self._totals)
            most = max(MAX_WIDTH, n) if is_inner else UNBOUNDED
            if any(shape.count(n) > 1 for shape in holders):
                most = max(256, n)
            draw.within(giants=n in self.giant_extents)
            drawn = draw._native.extent(int(is_inner or is_offsets), most, 1, cost)
            is_kept = draw.chance(60 if keeps_some and n * cost <= SMALL else 0)
            extents[n] = n if is_kept else drawn
        return extents | {n: extents[n - 1] + 1 for n in followers}

    def _draw_tensor(
        self,
        draw: Draw,
        name: str,
        extents: Mapping[int, int],
        dtype: torch.dtype | None,
    ) -> Tensor:
        argument, example = self.arguments[name], self.tensors[name]
        if dtype is None or example.dtype != self._dtype:
            dtype = example.dtype
        if "values" in argument.pinned:
            return example.to(dtype)
        shape = [extents[n] for n in example.shape]
        low, high = argument.min, argument.max
        is_data = example.is_floating_point() or example.element_size() == 1
        if not is_data and not argument.is_bounded and example.numel():
            return self._draw_integers(draw, name, shape, extents)
        if (
            example.dtype in WIDE_FLOATS
            and not argument.is_bounded
            and example.numel() >= 16
        ):
            # So many that are not negative are no accident: variances, or probabilities.
            least, greatest = example.min().item(), example.max().item()
            if 0 <= least < greatest:
                low, high = 0, 1 if greatest <= 1 else None
        tensor = draw.tensor(
            dtype, shape, low, high, argument.finite, example.requires_grad
        )
        may_be_masked = (
            dtype in WIDE_FLOATS and (low, high) == (None, None) and not argument.finite
        )
        # A long row is cut into blocks, and whole ones are masked where it is padded on the left.
        is_long = tensor.dim() > 0 and tensor.shape[-1] > SMALL
        if draw.chance(25 if may_be_masked and is_long else 0) and not tensor.is_meta:
            tensor[..., :-1] = -math.inf
        return tensor

    def _draw_integers(
        self, draw: Draw, name: str, shape: list[int], extents: Mapping[int, int]
    ) -> Tensor:
        example = self.tensors[name]
        if name in self._totals:
            return draw.offsets(
                example.dtype, shape[0] - 1, extents[self._totals[name]]
            )
        least, greatest = int(example.min()), int(example.max())
        if example.dim() == 1 and sorted(example.tolist()) == list(
            range(max(len(example), 4))
        ):
            ranks = draw.indices(example.dtype, shape, max(shape[0], 1))
            return ranks.argsort(stable=True).to(example.dtype)

        # It may point into any axis that is long enough, so it is kept inside them all.
        others = [n for n in self._extents if n not in example.shape]
        is_lengths = least >= 0 and bool(re.search(r"len|size|count", name))
        axes = [n for n in others if n > greatest - is_lengths] or [
            n for n in example.shape if n > greatest - is_lengths
        ]
        if "offset" in name and example.dim() == 1 and least == 0 and axes:
            total = min(extents[n] for n in axes)
            return draw.offsets(example.dtype, shape[0], total)[:-1]
        if not axes or len(set(example[example < 0].tolist())) > 1:
            return draw.tensor(example.dtype, shape, least, greatest)
        end = min(extents[n] for n in axes)
        if is_lengths:
            first = min(least, 1)
            return draw.indices(example.dtype, shape, end + 1 - first).add_(first)
        indices = draw.indices(example.dtype, shape, end)
        if least < 0:  # A mark for elements to skip, such as -100.
            indices[draw.indices(torch.int64, shape, 4) == 3] = least
        return indices

    def _follows_extents(self, name: str) -> bool:
        value = self.arguments[name].value
        items = value if isinstance(value, (list, tuple)) else [value]
        is_axis = re.fullmatch(
            r"dims?|ax[ie]s|.*(block|tile|warps|stages).*", name.lower()
        )
        return not is_axis and any(is_int64(n) and n in self._extents for n in items)

    def _draw_scalar(self, draw: Draw, name: str, extents: Mapping[int, int]) -> Any:
        argument = self.arguments[name]
        value = argument.value
        if argument.pinned:
            return value
        if argument.is_bounded:
            low = value if argument.min is None else argument.min
            high = value if argument.max is None else argument.max
            return (
                draw.integer(int(low), int(high))
                if is_int64(value)
                else draw.real(low, high)
            )
        if self._follows_extents(name):
            if is_int64(value):
                return extents[value]
            items = [extents.get(n, n) for n in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, bool):
            return value != draw.chance(25)
        options = [value]
        if isinstance(value, float):
            scaled = [value * factor for factor in (0.5, 2, 0.1, 10)]
            # A fraction may be a probability.
            options += [each for each in scaled if abs(each) < 1 or abs(value) >= 1]
        elif is_int64(value) and value > 1 and not SETTING.search(name):
            options += [1, value - 1, value + 1, 2 * value]
        return options[draw._native.weighted([12] + [1] * (len(options) - 1))]
