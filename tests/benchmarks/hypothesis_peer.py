"""The usual way to fuzz an operator: Hypothesis draws a case, and PyTorch on the CPU runs it,
forward and backward, in float32 and in float64 for comparison.

Usage: hypothesis_peer.py TARGET SECONDS SEED ELEMENTS. Prints its cases a second and their mean
size. Like warpfuzz it rations the big size classes: here, to a mean of ELEMENTS.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

# As in fuzz/draw/size_class.hpp: the most elements of a case, repeated by how common it is.
BUDGETS = [160] * 84 + [4400] * 12 + [52000] * 3 + [140000]
SMALL = BUDGETS[:1]
EXTENTS = [0, 1, 2, 3, 4, 5, 8, 16, 31, 32, 33, 64, 65, 128, 257]
EXTENTS += [1024, 1025, 4096, 12289, 65537]
BATCH = 100

Operator = Callable[[torch.Tensor], torch.Tensor]
# The input to differentiate by, the operator, and how many input elements there are in all.
Case = tuple[torch.Tensor, Operator, int]


def extent(draw: Any, room: int, least: int = 0) -> int:
    return int(
        draw(st.sampled_from([n for n in EXTENTS if least <= n <= max(room, 1)]))
    )


def floats(draw: Any, shape: tuple[int, int]) -> torch.Tensor:
    return torch.from_numpy(draw(hnp.arrays("float32", shape)))


@st.composite
def l2_normalize(draw: Any, budgets: list[int]) -> Case:
    budget = draw(st.sampled_from(budgets))
    width = extent(draw, budget)
    x = floats(draw, (extent(draw, budget // max(width, 1)), width))
    dim = draw(st.integers(0, 1))
    return x, lambda x: torch.nn.functional.normalize(x, dim=dim), x.numel()


@st.composite
def embedding_bag(draw: Any, budgets: list[int]) -> Case:
    budget = draw(st.sampled_from(budgets))
    width = extent(draw, budget, least=1)
    rows, bags, uses = (extent(draw, budget // width, least) for least in (1, 1, 0))
    weight = floats(draw, (rows, width))
    indices = torch.from_numpy(
        draw(hnp.arrays("int64", uses, elements=st.integers(0, rows - 1)))
    )
    cuts = torch.from_numpy(
        draw(hnp.arrays("int64", bags, elements=st.integers(0, uses)))
    )
    offsets = cuts.sort().values
    offsets[0] = 0
    mode = draw(st.sampled_from(["sum", "mean", "max"]))

    def operator(weight: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.embedding_bag(indices, weight, offsets, mode=mode)

    return weight, operator, weight.numel() + uses + bags


def forward_and_backward(operator: Operator, x: torch.Tensor) -> list[torch.Tensor]:
    y = operator(x.requires_grad_())
    return [
        y.detach().double(),
        torch.autograd.grad(y, x, torch.ones_like(y))[0].double(),
    ]


def main() -> None:
    target, seconds, first_seed = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
    wanted_mean = float(sys.argv[4])
    torch.set_num_threads(1)
    sizes: list[int] = []

    def check(case: Case) -> None:
        x, operator, elements = case
        results = [
            forward_and_backward(operator, copy) for copy in (x.clone(), x.double())
        ]
        # Only the time counts: float32 does overflow where float64 does not.
        for result, reference in zip(*results):
            torch.allclose(result, reference, rtol=1e-4, equal_nan=True)
        sizes.append(elements)

    cases = {"l2_normalize": l2_normalize, "embedding_bag": embedding_bag}[target]
    configure = settings(
        max_examples=BATCH,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    mixed, small = (configure(given(cases(each))(check)) for each in (BUDGETS, SMALL))
    # PyTorch's first calls load much of it, which is no part of its rate.
    small()
    sizes.clear()
    start = time.perf_counter()
    while time.perf_counter() - start < seconds:
        batch = mixed if sum(sizes) <= wanted_mean * len(sizes) else small
        seed(first_seed + 1000 * len(sizes))(batch)()
    rate = len(sizes) / (time.perf_counter() - start)
    print(json.dumps({"rate": rate, "mean_elements": sum(sizes) / len(sizes)}))


if __name__ == "__main__":
    main()
