"""What the tests of campaigns and their reports share."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["WARPFUZZ_BUILD"])
WARPFUZZ = str(BUILD / "bin/warpfuzz")
DOUBLER = str(BUILD / "tests/fuzz_doubler")

# It would run `touch pwned` in a shell, and break out of every kind of markup.
HOSTILE = "<img src=x onerror=alert(1)>]]>&amp;\"'$(touch pwned)`touch pwned`;touch pwned;|[a](b){0}```"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("it did not happen")
        time.sleep(0.05)


def stored_run(folder):
    """The run that a campaign has saved so far, if any."""
    record = Path(folder) / "campaign.json"
    return json.loads(record.read_text())["runs"][0] if record.exists() else None


def has_fuzzed(folder):
    run = stored_run(folder)
    return (
        run
        and any(each["totals"]["cases"] for each in run["targets"])
        and corpus_of(folder)
    )


def files_in(folder):
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def corpus_of(folder):
    return set(files_in(Path(folder) / "corpus"))


def write_case(path, values, note=""):
    x = {"dtype": "float32", "shape": [1, len(values)], "values": values}
    case = {"format": 1, "target": "doubler", "note": note, "inputs": {"x": x}}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(case))


class InFolder(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    def setUp(self):
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(os.chdir, ROOT)

    def warpfuzz(self, status, *words, before=(), **environment):
        """Checks the exit status, and returns the JSON."""
        done = subprocess.run(
            [*before, WARPFUZZ, *words, "--json"],
            capture_output=True,
            text=True,
            env=os.environ | environment,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def campaign(self, status, out, *words, seconds=0.5, **options):
        fixed = ["--time", str(seconds), "--seed", "1", "--jobs", "1", "--out", out]
        return self.warpfuzz(status, "campaign", *fixed, *words, **options)

    def warm(self, out, variant="", runs=300):
        """Gives a corpus that does not depend on how fast this machine is."""
        folder = Path(out, "corpus", "doubler" + (variant and "+" + variant))
        folder.mkdir(parents=True, exist_ok=True)
        flags = [f"-runs={runs}", "-seed=1"]
        subprocess.run([DOUBLER, *flags, folder], capture_output=True, check=True)
