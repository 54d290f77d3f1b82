"""`exec` and `pytest --warpfuzz` with PyPI's PyTorch, whose own operators run on the host."""

import pytest
from programs_run import check_named_outcomes, execute, line_of, suite


@pytest.mark.parametrize("program", ["transformer.py", "compiled.py", "extension.py"])
def test_training_is_clean_and_matches_the_cpu(program):
    status, report = execute(program)
    assert (status, report["findings"], report["unjudged"]) == (0, [], [])


def test_unusual_operators_run_on_the_host():
    _, report = execute("host_operators.py")
    (why,) = report["unjudged"]
    assert "no kernel was launched" in why
    assert report["findings"] == report["errors"] == []


def test_a_bug_in_an_extension_is_reported_once_at_its_line():
    status, report = execute("extension.py", "overrun")
    (finding,) = report["findings"]
    assert (status, finding["kind"], finding["kernel"]) == (
        1,
        "out-of-bounds",
        "square",
    )
    with open(finding["file"]) as source:
        assert "x[i] * x[i]" in source.readlines()[finding["line"] - 1]
    assert finding["stack"][1]["line"] == line_of("extension.py", "ops.mine.square")


def test_a_program_that_launches_nothing_is_not_judged():
    status, report = execute("-c", "import torch; torch.ones(2).cuda().sum().item()")
    assert status == 3
    assert "no kernel was launched" in report["unjudged"][0]


def test_a_finding_fails_the_test_that_caused_it():
    status, output = suite("triton_suite.py")
    assert status == 1
    check_named_outcomes(output, 17)
    assert (
        f"in scale at triton_suite.py:{line_of('triton_suite.py', 'tl.load')},"
        in output
    )


@pytest.mark.parametrize("tests", ["test_unjudged or tuned", "seeded_random"])
def test_a_suite_that_was_not_judged_does_not_pass(tests):
    assert suite("triton_suite.py", "-k", tests)[0] == 3


def test_a_suppression_can_name_a_kernel():
    chosen = "triton_suite.py::test_out_of_bounds"
    assert suite(chosen, "--warpfuzz-suppress=out-of-bounds@sca*")[0] == 0
