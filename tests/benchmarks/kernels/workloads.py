"""Contiguous cases of each built-in operator, for traffic.py and speed.py."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Shape = list[int]


@dataclass
class Workload:
    target: str
    floats: dict[str, Shape]
    output: Shape
    attrs: dict[str, Any] = field(default_factory=dict)
    integers: dict[str, list[int]] = field(default_factory=dict)
    remark: str = ""

    def name(self) -> str:
        return f"{self.target} {self.remark}".strip()

    def case(self) -> dict[str, Any]:
        """A case file's content, without the floating tensors."""
        inputs = {
            name: {"dtype": "int64", "shape": [len(values)], "values": values}
            for name, values in self.integers.items()
        }
        return {
            "format": 1,
            "target": self.target,
            "attrs": self.attrs,
            "inputs": inputs,
        }


def ragged(rows: int, width: int) -> Iterator[Workload]:
    """Segments of 16 rows on average. A skewed index i is drawn with odds of 1 / (i + 1)."""
    draw = random.Random(1)
    count = rows // 16
    table, result = [rows, width], [count, width]
    even = list(range(0, rows + 1, 16))
    uneven = [rows * i**4 // count**4 for i in range(count + 1)]
    uniform = draw.sample(range(rows), rows)
    skewed = draw.choices(range(rows), [1 / (i + 1) for i in range(rows)], k=rows)
    for remark, indices, offsets in (
        ("uniform", uniform, even),
        ("skewed", skewed, uneven),
    ):
        attrs = {"mode": "sum", "include_last_offset": True}
        bags = {"indices": indices, "offsets": even}
        yield Workload("embedding_bag", {"weight": table}, result, attrs, bags, remark)
        cuts = {"offsets": offsets}
        yield Workload(
            "segment_reduce", {"x": table}, result, {"mode": "sum"}, cuts, remark
        )


def attention(rows: int) -> Workload:
    """Causal, over eight sequences of one length, with heads of width 64."""
    heads = max(rows // 8192, 1)
    tokens = min(rows, 8192)
    shape = [tokens, heads, 64]
    offsets = list(range(0, tokens + 1, tokens // 8))
    integers = {"q_offsets": offsets, "k_offsets": offsets}
    floats = dict.fromkeys("qkv", shape)
    return Workload("varlen_attention", floats, shape, {"causal": True}, integers)


def workloads(rows: int, width: int) -> Iterator[Workload]:
    """`rows` is a multiple of 16."""
    matrix, half = [rows, width], [rows // 2, width]
    yield Workload("l2_normalize", {"x": matrix}, matrix, {"dim": 1})
    yield Workload("p_norm", {"x": matrix}, [rows], {"p": 2, "dim": 1})
    yield Workload("softmax", {"x": matrix}, matrix, {"dim": 1})
    weighted = {"x": matrix, "weight": [width]}
    yield Workload("layer_norm", weighted | {"bias": [width]}, matrix, {"eps": 1e-5})
    yield Workload("rms_norm", weighted, matrix, {"eps": 1e-5})
    labels = {"labels": random.Random(1).choices(range(width), k=rows)}
    yield Workload("cross_entropy", {"logits": matrix}, [], {}, labels)
    yield Workload("cat", {"x0": half, "x1": half}, [rows // 2, 2 * width], {"dim": 1})
    yield Workload("stack", {"x0": half, "x1": half}, [2, *half], {"dim": 0})
    yield from ragged(rows, width)
    yield attention(rows)
