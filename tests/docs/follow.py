"""Usage: follow.py PAGE.md BIN

Follows a page in an empty folder. A C++ block that starts with a file's name is saved under it.
Each command of a console block is run, and must print the lines that follow it, numbers aside.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def outline(line):
    return re.sub(r"[0-9a-f]{8}|\d+", "#", " ".join(line.split()))


def run(command, shown, folder):
    ran = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    print(f"$ {command}\n{ran.stdout}", flush=True)
    status = (
        1 if any(line.startswith(("replay: ", "FAILED: ")) for line in shown) else 0
    )
    if ran.returncode != status:
        sys.exit(f"the status is {ran.returncode}, not {status}")
    printed = {outline(line) for line in ran.stdout.splitlines()}
    for line in shown:
        if line != "..." and outline(line) not in printed:
            sys.exit(f"this line was not printed: {line}")


def main(page, programs):
    text = Path(page).read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PATH"] = programs + os.pathsep + os.environ["PATH"]
        os.environ["XDG_CACHE_HOME"] = f"{folder}/.cache"
        for language, block in re.findall(
            r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE
        ):
            if language == "cpp":
                Path(folder, block.split()[1]).write_text(block, encoding="utf-8")
                continue
            for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, *shown = step.splitlines()
                run(command, shown, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
