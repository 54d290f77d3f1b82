"""Fuzzes every built-in target for a long time, and watches its worker's memory.

Prints a row for each target, and fails if any of them does not pass.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

HEADER = """\
| Target | CPU seconds | Cases | Outputs judged | Gradients judged | MB at half time | MB at the end | Peak MB |
|---|--:|--:|--:|--:|--:|--:|--:|"""


@dataclass
class Sample:
    cpu_seconds: float
    megabytes: float
    peak_megabytes: float


@dataclass
class Soak:
    target: str
    status: int
    report: Any
    samples: list[Sample]

    def row(self) -> str:
        if not self.samples or not self.report["targets"]:
            return f"| `{self.target}` | ended at once |"
        (totals,) = self.report["targets"]
        half, end = self.samples[len(self.samples) // 2], self.samples[-1]
        cells = [
            f"`{self.target}`",
            f"{end.cpu_seconds:.0f}",
            f"{self.report['cases']:,}",
            *(judged(totals[kind]) for kind in ("outputs", "gradients")),
            *(
                f"{mb:.0f}"
                for mb in (half.megabytes, end.megabytes, end.peak_megabytes)
            ),
        ]
        return f"| {' | '.join(cells)} |"


def judged(tally: dict[str, int]) -> str:
    return (
        f"{1 - tally['unjudged'] / tally['elements']:.1%}"
        if tally["elements"]
        else "none"
    )


def sample_of(worker: psutil.Process) -> Sample:
    status = Path(f"/proc/{worker.pid}/status").read_text()
    kilobytes = dict(re.findall(r"(\w+):\s+(\d+) kB", status))
    user, system, *_ = worker.cpu_times()
    return Sample(
        user + system, *(int(kilobytes[key]) / 1024 for key in ("VmRSS", "VmHWM"))
    )


def watch(run: "subprocess.Popen[bytes]") -> list[Sample]:
    """Samples the busiest of the run's processes, which is its worker."""
    samples = []
    parent = psutil.Process(run.pid)
    while run.poll() is None:
        try:
            worker = max(parent.children(), key=lambda child: child.cpu_times().user)
            samples.append(sample_of(worker))
        except (ValueError, KeyError, OSError, psutil.NoSuchProcess):
            pass  # It has not started, or has just ended.
        time.sleep(1)
    # An idle helper may outlive the worker.
    busiest = max(range(len(samples)), key=lambda i: samples[i].cpu_seconds, default=0)
    return samples[: busiest + 1]


def soak(args: argparse.Namespace, target: str) -> Soak:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        flags = [f"--time={args.seconds}", f"--seed={args.seed}", "--device=sim"]
        command = [args.build / "bin/warpfuzz", "run", target, "--json", *flags]
        run = subprocess.Popen([*command, f"--corpus={folder}"], stdout=output)
        samples = watch(run)
        output.seek(0)
        return Soak(target, run.returncode, json.load(output), samples)


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/soak", description=__doc__)
    parser.add_argument("targets", nargs="*", help="all of them by default")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="at a time")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    programs = sorted(args.build.glob("bin/fuzz_*"))
    targets = args.targets or [path.name.removeprefix("fuzz_") for path in programs]
    if not targets:
        sys.exit(f"{args.build} has no fuzz programs")

    print(HEADER)
    failed = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for result in pool.map(lambda target: soak(args, target), targets):
            print(result.row(), flush=True)
            if result.status != 0:
                keys = ("findings", "errors", "unjudged")
                why = json.dumps({key: result.report[key] for key in keys}, indent=2)
                failed.append(f"{result.target} exited with {result.status}: {why}")
    if failed:
        sys.exit("\n".join(failed))


if __name__ == "__main__":
    main()
