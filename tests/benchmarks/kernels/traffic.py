#!/usr/bin/env python3
"""Runs `warpfuzz traffic` on contiguous cases of each operator, and prints a Markdown table."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from workloads import Workload, workloads


def case_file(work: Workload, dtype: str) -> str:
    def noise(shape: list[int], seed: int) -> dict[str, Any]:
        return {
            "dtype": dtype,
            "shape": shape,
            "pattern": {"name": "bell", "seed": seed},
        }

    case = work.case()
    for seed, (name, shape) in enumerate(work.floats.items(), 1):
        case["inputs"][name] = noise(shape, seed)
    return json.dumps(case | {"grad_outputs": {"y": noise(work.output, 0)}})


def cells(measured: dict[str, Any]) -> str:
    def total(key: str) -> int:
        return sum(kernel[key] for kernel in measured["kernels"])

    moved = total("moved_bytes")
    ratios = f"{moved / total('requested_bytes'):.2f} | {moved / measured['tensor_bytes']:.2f}"
    return (
        f"{ratios} | {total('bank_conflicts') / max(total('shared_accesses'), 1):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpfuzz", help="the program")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--rows", type=int, default=128, help="a multiple of 16")
    parser.add_argument("--width", type=int, default=1024)
    options = parser.parse_args()

    columns = "per requested | per tensor byte | conflicts"
    print(f"| Operator | Forward: {columns} | Backward: {columns} |\n|{'---|' * 7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.json")
        for work in workloads(options.rows, options.width):
            path.write_text(case_file(work, options.dtype))
            answer = subprocess.check_output(
                [options.warpfuzz, "traffic", path, "--json"]
            )
            passes = json.loads(answer)["traffic"][0]["passes"]
            print(f"| {work.name()} | {' | '.join(map(cells, passes))} |", flush=True)


if __name__ == "__main__":
    main()
