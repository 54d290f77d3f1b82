"""PyTorch's operator for each workload, and its timing."""

import math
import statistics
import time
from collections.abc import Callable

import torch
from torch.nn import functional
from workloads import Workload

Tensors = dict[str, torch.Tensor]


def attention(t: Tensors) -> torch.Tensor:
    """The sequences have one length, so they make a batch."""
    batch = len(t["q_offsets"]) - 1
    q, k, v = (t[name].unflatten(0, (batch, -1)).transpose(1, 2) for name in "qkv")
    y = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    return y.transpose(1, 2).flatten(0, 1)


OPERATORS: dict[str, Callable[[Tensors], torch.Tensor]] = {
    "l2_normalize": lambda t: functional.normalize(t["x"], dim=1),
    "p_norm": lambda t: torch.linalg.vector_norm(t["x"], dim=1),
    "softmax": lambda t: t["x"].softmax(1),
    "layer_norm": lambda t: functional.layer_norm(
        t["x"], t["bias"].shape, t["weight"], t["bias"]
    ),
    "rms_norm": lambda t: functional.rms_norm(
        t["x"], t["weight"].shape, t["weight"], 1e-5
    ),
    "cross_entropy": lambda t: functional.cross_entropy(t["logits"], t["labels"]),
    "cat": lambda t: torch.cat([t["x0"], t["x1"]], 1),
    "stack": lambda t: torch.stack([t["x0"], t["x1"]]),
    "embedding_bag": lambda t: functional.embedding_bag(
        t["indices"], t["weight"], t["offsets"], mode="sum", include_last_offset=True
    ),
    "segment_reduce": lambda t: torch.segment_reduce(
        t["x"], "sum", offsets=t["offsets"], unsafe=True
    ),
    "varlen_attention": attention,
}


def median_seconds(run: Callable[[], object], runs: int, device: str) -> float:
    """Over five batches, after one to warm up."""
    batches = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(runs):
            run()
        if device == "cuda":
            torch.cuda.synchronize()
        batches.append((time.perf_counter() - start) / runs)
    return statistics.median(batches[1:])


def time_passes(
    work: Workload, dtype: str, offset: int, runs: int, device: str
) -> dict[str, float]:
    def noise(shape: list[int]) -> torch.Tensor:
        storage = torch.randn(
            offset + math.prod(shape), dtype=getattr(torch, dtype), device=device
        )
        return storage[offset:].view(shape)

    floats = {
        name: noise(shape).requires_grad_() for name, shape in work.floats.items()
    }
    integers = {
        name: torch.tensor(values, device=device)
        for name, values in work.integers.items()
    }

    def forward() -> torch.Tensor:
        return OPERATORS[work.target](floats | integers)

    y, dy = forward(), noise(work.output)

    def backward() -> None:
        gradients = torch.autograd.grad(y, list(floats.values()), dy, retain_graph=True)
        # These two give views of dy, where the kernels write tensors.
        if work.target in ("cat", "stack"):
            for gradient in gradients:
                gradient.clone(memory_format=torch.contiguous_format)

    seconds = {
        "forward": median_seconds(forward, runs, device),
        "backward": median_seconds(backward, runs, device),
    }
    if device == "cuda":
        torch.cuda.empty_cache()
    return seconds
