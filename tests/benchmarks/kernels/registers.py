#!/usr/bin/env python3
"""Prints the registers and spills that ptxas reports for each source. Exits 1 if a kernel spills."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
ARCHITECTURES = ("sm_80", "sm_90")
KERNEL = re.compile(
    r"Compiling entry function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers",
    re.DOTALL,
)


def measure(source: Path) -> list[list[tuple[str, int, int]]]:
    """For each architecture: each kernel's name, bytes spilt and registers."""
    with tempfile.TemporaryDirectory() as folder:
        ptx = f"{folder}/kernels.ptx"
        nvcc = [
            "nvcc",
            "-std=c++20",
            "-arch=compute_80",
            f"-I{ROOT}",
            "-ptx",
            "-o",
            ptx,
        ]
        subprocess.run([*nvcc, str(source)], check=True)
        logs = [
            subprocess.check_output(
                [
                    "ptxas",
                    "-v",
                    f"-arch={architecture}",
                    "-o",
                    f"{folder}/kernels.cubin",
                    ptx,
                ],
                stderr=subprocess.STDOUT,
                text=True,
            )
            for architecture in ARCHITECTURES
        ]
    return [
        [(name, int(a), int(b)) for name, a, b in KERNEL.findall(log)] for log in logs
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sources", nargs="*", type=Path, help="the default is the built-in kernels"
    )
    built_in = sorted(
        path for path in ROOT.glob("kernels/**/*.cu") if "known_bugs" not in path.parts
    )

    columns = " | ".join(f"{name}: registers | spilt bytes" for name in ARCHITECTURES)
    print(f"| Source | Kernels | {columns} |\n|{'---|' * 6}")
    spills = []
    for source in parser.parse_args().sources or built_in:
        measured = measure(source)
        if not measured[0]:
            continue
        row = [str(source).removeprefix(f"{ROOT}/"), str(len(measured[0]))]
        for architecture, kernels in zip(ARCHITECTURES, measured, strict=True):
            _, spilt, registers = zip(*kernels, strict=True)
            row += [f"{min(registers)} to {max(registers)}", str(max(spilt))]
            spills += [
                f"{architecture}: {size} bytes in {name}"
                for name, size, _ in kernels
                if size
            ]
        print(f"| {' | '.join(row)} |", flush=True)
    sys.exit("\n".join(spills) or 0)


if __name__ == "__main__":
    main()
