"""Usage: extract.py OUTPUT.cu FILE...

Joins the targets in Markdown pages and .cu files, and a broken twin for each feature that they
show, into one source. tests/docs/examples_test.cpp runs them.
"""

import re
import sys
from pathlib import Path

GAP, SUM = "gap[i] = a[i] - b[i];", "sum[i] = a[i] + b[i];"

# The example, what the twin gets wrong, its edit, and the kind of finding that it must give.
TWINS = [
    ("twice", "multiple", ", .multiple_of = 4", "", "unwritten-output"),
    ("twice", "minimum", ".min = 4, ", "", "invalid-launch"),
    ("twice", "alignment", ".alignment = 16", ".alignment = 4", "misaligned"),
    (
        "butterfly",
        "second_output",
        f"{GAP}\n    {SUM}",
        f"gap[i] = 0; {SUM}",
        "output-mismatch",
    ),
    (
        "butterfly",
        "in_place",
        f"{GAP}\n    {SUM}",
        f"{SUM}\n    {GAP}",
        "output-mismatch",
    ),
    (
        "relu",
        "saved_wrong",
        "kept[i] = x[i] > 0",
        "kept[i] = x[i] >= 0",
        "gradient-mismatch",
    ),
    (
        "relu",
        "saved_in_part",
        "kept[i] = x[i] > 0",
        "if (x[i] > 0) kept[i] = 1",
        "uninitialized",
    ),
    ("total", "short_workspace", "workspace(64", "workspace(63", "out-of-bounds"),
    ("total", "default_stream", "1, 1, 0, device.stream()", "1, 1", "stream"),
    ("scatter", "status_unset", "*status = 1;", "", "wrong-status"),
    ("scatter", "not_zeroed", "device.zeroed(", "(", "unwritten-output"),
    ("softplus", "threshold", "x[i] > 20", "x[i] > 5", "output-mismatch"),
    ("new_plain", "backward", "2 * (x[i]", "(x[i]", "gradient-mismatch"),
    (
        "new_l2_normalize",
        "no_eps",
        "norm < eps ? eps : norm",
        "norm",
        "output-mismatch",
    ),
]


def targets_in(path):
    """Yields the name and the text of each, with a #line for the compiler's messages."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".cu":
        yield f"new_{path.stem}", f'#line 1 "{path}"\n' + text
        return
    for block in re.finditer(r"^```cpp\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        line = text.count("\n", 0, block.start(1)) + 1
        name = re.search(r"WARPFUZZ_TARGET\((\w+)", block[1])
        if not name or "#include <warpfuzz/target.hpp>" not in block[1]:
            sys.exit(f"{path}:{line}: the example is not a whole target")
        prefix = "readme_" if path.name == "README.md" else ""
        yield prefix + name[1], f'#line {line} "{path}"\n' + block[1]


def main(output, *files):
    examples = {
        name: (text, "") for file in files for name, text in targets_in(Path(file))
    }
    for name, fault, old, new, kind in TWINS:
        text = examples[name][0]
        if text.count(old) != 1:
            sys.exit(f"the twin {name}_{fault} needs {old!r} once in its example")
        examples[f"{name}_{fault}"] = (text.replace(old, new), kind)

    includes, bodies = {'#include "tests/docs/examples.hpp"'}, []
    for name, (text, kind) in examples.items():
        includes.update(re.findall(r"^#include .*", text, re.MULTILINE))
        text = re.sub(r"^#include .*", "", text, flags=re.MULTILINE)
        text = re.sub(r"(WARPFUZZ_(TARGET|VARIANT)\()\w+", rf"\g<1>{name}", text)
        bodies.append(f"namespace example_{name} {{\n{text}}}")
    listed = ", ".join(
        f'{{"{name}", "{kind}"}}' for name, (_, kind) in examples.items()
    )
    bodies.append(
        f"std::vector<wf::Example> wf::examples() {{ return {{{listed}}}; }}\n"
    )
    Path(output).write_text("\n".join(sorted(includes) + bodies), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
