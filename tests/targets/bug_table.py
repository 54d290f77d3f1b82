"""Measures how soon each known bug is found by four testers, and prints a Markdown table."""

import argparse
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Bug(NamedTuple):
    target: str
    name: str
    kind: str
    #: The fuzz program, unless it is built in.
    program: Path | None = None


class Effort(NamedTuple):
    seconds: float
    cases: float


MISSED = Effort(math.inf, math.inf)


def known_bugs(warpfuzz: Path, program: Path | None = None) -> list[Bug]:
    programs = [program] if program else []
    listed = json.loads(
        subprocess.check_output([warpfuzz, "list", "--json", *programs])
    )
    return [
        Bug(target["name"], variant["name"], variant["known_bug"], program)
        for target in listed["targets"]
        for variant in target["variants"]
        if "known_bug" in variant
    ]


def fuzz(options: argparse.Namespace, bug: Bug, seed: int, *flags: str) -> Effort:
    with tempfile.TemporaryDirectory() as findings:
        command = [
            options.build / "bin/warpfuzz",
            "bugs",
            f"{bug.program}:{bug.name}" if bug.program else bug.name,
            "--json",
            "--no-shrink",
        ]
        command += ["--device", "sim", "--seed", str(seed), "--time", str(options.time)]
        command += ["--findings", findings, "--", *flags]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode > 1:
        raise RuntimeError(ran.stderr)
    for finding in json.loads(ran.stdout)["findings"]:
        return Effort(finding["seconds_to_find"], finding["cases_to_find"])
    return MISSED


def plain(options: argparse.Namespace, bug: Bug, seed: int) -> Effort:
    command = [options.build / "tests/plain_tester", bug.target, bug.name]
    command += [str(seed), str(options.plain_time)]
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0"}
    start = time.monotonic()
    ran = subprocess.run(command, capture_output=True, env=environment, check=False)
    if ran.returncode == 0:
        return MISSED
    return Effort(time.monotonic() - start, int(ran.stdout.split()[-1]))


def median_cell(seeds: int, measure: Callable[[int], Effort]) -> str:
    efforts: list[Effort] = []
    for seed in range(1, seeds + 1):
        efforts.append(measure(seed))
        if efforts.count(MISSED) * 2 >= seeds:
            return "missed"
    seconds = statistics.median(effort.seconds for effort in efforts)
    cases = statistics.median(effort.cases for effort in efforts)
    return f"{seconds:.2f} s, {cases:,.0f}"


def row(options: argparse.Namespace, bug: Bug) -> str:
    testers: list[Callable[[int], Effort]] = [
        lambda seed: fuzz(options, bug, seed),
        lambda seed: fuzz(options, bug, seed, "--wf-no-device-coverage"),
        lambda seed: fuzz(options, bug, seed, "--wf-no-comparisons"),
    ]
    cells = [median_cell(options.seeds, tester) for tester in testers]
    if bug.program is None:
        cells.append(median_cell(options.seeds, lambda seed: plain(options, bug, seed)))
    return f"| `{bug.name}` | {bug.kind} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bugs", nargs="*", help="the default is all")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument(
        "--time", type=float, default=30, help="the fuzzers' limit for a seed"
    )
    parser.add_argument(
        "--plain-time", type=float, default=5, help="the plain tester's"
    )
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    warpfuzz = options.build / "bin/warpfuzz"
    gated = options.build / "tests/fuzz_gated"
    bugs = known_bugs(warpfuzz) + known_bugs(warpfuzz, gated)
    chosen = [bug for bug in bugs if bug.name in options.bugs or not options.bugs]
    print(
        "| Bug | Kind | warpfuzz | Without device coverage | Without comparisons | Plain tester |"
    )
    print("|---|---|--:|--:|--:|--:|")
    with ThreadPoolExecutor(options.jobs) as pool:
        for line in pool.map(lambda bug: row(options, bug), chosen):
            print(line, flush=True)


if __name__ == "__main__":
    main()
