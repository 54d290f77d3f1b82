"""Cases from one example, and arguments in case files."""

import importlib
import random
import sys
from pathlib import Path
from typing import Any

import pytest
import torch

import warpfuzz as wf
from warpfuzz.arguments import flattened, from_attr, nested, to_attr
from warpfuzz.example import Example
from warpfuzz.program import find_program

# It takes the CUDA runtime that PyTorch has loaded.
sys.path.append(str(Path(find_program()).resolve().parents[1] / "lib/python"))
_warpfuzz = importlib.import_module("_warpfuzz")


def cases(**example: Any) -> list[dict[str, Any]]:
    generate, choices = Example(example), random.Random(1)
    drawn = []
    for _ in range(150):
        try:
            drawn.append(
                generate(wf.Draw(_warpfuzz.Draw(b"\4" + choices.randbytes(300))))
            )
        except _warpfuzz.Discarded:
            continue
    assert len(drawn) > 100
    return drawn


def test_equal_extents_stay_equal_and_scalars_follow_them() -> None:
    drawn = cases(x=torch.randn(4, 1, 64), w=torch.randn(64), shape=(64,), n=4, dim=4)
    for case in drawn:
        rows, one, width = case["x"].shape
        assert (one, case["w"].shape, case["shape"]) == (1, (width,), (width,))
        assert (case["n"], case["dim"], case["w"].dtype) == (rows, 4, case["x"].dtype)
    assert {0, 1, 2, 3} <= {len(case["x"]) for case in drawn}
    assert min(len(case["w"]) for case in drawn) == 1
    assert len({case["x"].dtype for case in drawn}) == 3


def test_integers_keep_their_roles() -> None:
    drawn = cases(
        table=torch.randn(10, 3),
        indices=torch.tensor([9, 0, -100, 4, 4]),
        offsets=torch.tensor([0, 2, 5]),
        order=torch.tensor([4, 2, 0, 1, 3]),
    )
    for case in drawn:
        indices, offsets = case["indices"], case["offsets"].tolist()
        assert (
            (indices >= 0) & (indices < len(case["table"])) | (indices == -100)
        ).all()
        assert offsets == sorted(offsets) and offsets[0] == 0
        assert len(offsets) == 1 or offsets[-1] == len(indices)
        assert sorted(case["order"].tolist()) == list(range(len(indices)))


def test_offsets_of_a_pinned_length_pin_their_segments() -> None:
    for case in cases(
        x=wf.pin(torch.randn(9, 4), -1),
        offsets=torch.tensor([0, 2, 5, 9]),
        states=torch.randn(3),
    ):
        assert len(case["states"]) == len(case["offsets"]) - 1


def test_arguments_can_be_pinned_and_bounded() -> None:
    mask = torch.randn(7)
    drawn = cases(
        q=wf.pin(wf.bound(torch.randn(16, 5).t(), 1, 2), -1, "dtype", "layout"),
        mask=wf.pin(mask),
        causal=wf.pin(True),
        scale=wf.bound(0.5, 0.25, 4),
    )
    for case in drawn:
        q = case["q"]
        assert (q.shape[1], q.dtype, q.t().is_contiguous()) == (16, torch.float32, True)
        assert ((q >= 1) & (q <= 2)).all() and case["mask"].equal(mask)
        assert case["causal"] is True and 0.25 <= case["scale"] <= 4
    assert len({len(case["q"]) for case in drawn}) > 3
    with pytest.raises(ValueError, match="'strides' is no axis"):
        wf.pin(mask, "strides")


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        3,
        2**70,
        1.0,
        "mean",
        "inf",
        "python:1",
        (2, 3),
        [2, 3],
        [0.5],
        torch.int8,
    ],
)
def test_an_argument_comes_back_as_it_was(value: Any) -> None:
    back = from_attr(to_attr(value))
    assert (type(back), back) == (type(value), value)


def test_lists_of_tensors_are_flattened_and_other_objects_are_no_attrs() -> None:
    x = torch.zeros(1)
    assert list(flattened({"xs": [x, x]})) == ["xs[0]", "xs[1]"]
    assert nested(flattened({"xs": [x, x]})) == {"xs": [x, x]}
    assert to_attr(torch.nn.ReLU()) is None
