"""A Target as the C++ worker sees it: a generator, an expectation and two executors."""

import contextlib
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import _warpfuzz
from warpfuzz import triton_cases
from warpfuzz.arguments import CONFIGURATION, from_attr, nested
from warpfuzz.draw import Draw
from warpfuzz.example import Example
from warpfuzz.oracle.expectation import Expectation, Expected
from warpfuzz.results import Run, name_after_call
from warpfuzz.staging import (
    case_of,
    deliver,
    missing_output,
    staged_gradients,
    staged_inputs,
    unjudged,
)
from warpfuzz.target import Target
from warpfuzz.tensors import dtype_name, to_native, to_torch

#: A run whose reference refuses more than this share of its cases is no pass.
MAX_REFUSED_SHARE = 2 / 3
TELLING_CASES = 100
#: Only a giant has more integers in an output.
MAX_CHOICES = 2**21
#: About a second. Spare warps of an in-place kernel compute on racing loads, for each of many rows.
MAX_UNDEFINED_STEPS = 1_500_000
FRAMEWORKS = (
    f"{Path(__file__).parent}/",
    f"{Path(torch.__file__).parent}/",
    f"{Path(torch.__file__).parent.with_name('triton')}/",
    contextlib.__file__,
)


def describe(error: BaseException) -> tuple[str, str, int]:
    """What was raised, and the file and line of the user's that it came through last."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(FRAMEWORKS)]
    text = "".join(traceback.format_exception_only(error)).strip()
    return (text, own[-1].filename, own[-1].lineno or 0) if own else (text, "", 0)


def located(error: BaseException) -> str:
    text, file, line = describe(error)
    return f"{text} ({file}:{line})" if file else text


class Binding:
    """The worker calls `generate` or not, then the `expect` methods, and then the passes."""

    def __init__(self, target: Target, is_fuzzing: bool) -> None:
        self._target = target
        self._example = Example(target.example) if target.generate is None else None
        self._generate: Any = self._example or target.generate
        self.has_giants = self._example is None or bool(self._example.giant_extents)
        self._is_fuzzing = is_fuzzing
        self._cases = 0
        self._refused = 0
        self._run: Run | None = None

    def generate(self, native_draw: Any) -> Any:
        draw = Draw(native_draw)
        try:
            arguments = self._generate(draw)
        except Exception as error:
            raise _warpfuzz.BadCase(f"the generator raised {located(error)}") from None
        if not isinstance(arguments, Mapping):
            raise _warpfuzz.BadCase(
                "the generator must return a dict of arguments by name"
            )
        case = case_of(arguments, draw)
        if configuration := triton_cases.draw_configuration(draw):
            case.attr(CONFIGURATION, configuration)
        return case

    # ---- The reference

    def expect(
        self, attrs: dict[str, Any], inputs: dict[str, Any], differentiable: list[str]
    ) -> list[tuple[str, str, torch.Size]]:
        self._run = None
        self._configuration = attrs.pop(CONFIGURATION, 0)
        self._scalars = {name: from_attr(attr) for name, attr in attrs.items()}
        self._inputs = {name: to_torch(tensor) for name, tensor in inputs.items()}
        self._differentiable = differentiable
        self._grad_outputs: dict[str, Tensor] = {}
        is_giant = any(tensor.is_meta for tensor in self._inputs.values())
        if is_giant:  # The reference gives only the outputs' shapes.
            self._inputs = {name: t.to("meta") for name, t in self._inputs.items()}
        self._cases += 1
        try:
            self._expectation = Expectation(
                lambda given: self._call(self._target.reference, given),
                self._inputs,
                differentiable,
                self._target.precision,
            )
        except Exception as error:
            if is_giant:
                raise _warpfuzz.Discarded("the reference needs elements") from None
            raise self._refusal(error) from None
        outputs = self._expectation.outputs
        if not outputs:
            raise _warpfuzz.BadCase("the reference returns no tensor, and changes none")
        for name, tensor in inputs.items():
            if name_after_call(name) in outputs and 0 in tensor.layout()[0]:
                raise _warpfuzz.Discarded(
                    f"{name} is changed in place, but its elements overlap"
                )
        return [(name, dtype_name(t.dtype), t.shape) for name, t in outputs.items()]

    def rejection(self) -> None:
        """A case that the reference raises on is discarded instead: kernels that are bound to
        Python seldom check their arguments."""

    def explain(self, tensor: str, index: int, got: float) -> None:
        """The simulator's line says more of a user's kernel than this could."""

    def _refusal(self, error: Exception) -> BaseException:
        self._refused += 1
        why = f"the reference raised {located(error)}"
        is_telling = self._is_fuzzing and self._cases >= TELLING_CASES
        if is_telling and self._refused > MAX_REFUSED_SHARE * self._cases:
            return _warpfuzz.Unjudged(
                f"the reference refused {self._refused} of {self._cases} cases. Pin what must not "
                f"vary, or draw only valid cases. Last, {why}"
            )
        return _warpfuzz.Discarded(why)

    def expect_backward(self, grad_outputs: dict[str, Any]) -> None:
        self._grad_outputs = {name: to_torch(t) for name, t in grad_outputs.items()}
        self._expectation.grad_outputs = self._grad_outputs

    def refine(self) -> bool:
        with self._bounding():
            return self._expectation.widen() or self._expectation.refine()

    def expected_output(self, name: str) -> tuple[Any, Any]:
        with self._bounding():
            return self._to_native(self._expectation.output(name))

    def expected_gradient(self, name: str) -> tuple[Any, Any]:
        if name not in self._differentiable:
            return unjudged(self._inputs[name].shape)
        with self._bounding():
            return self._to_native(self._expectation.gradient(name))

    @staticmethod
    def _to_native(expected: Expected) -> tuple[Any, Any]:
        return to_native(expected[0]), to_native(expected[1])

    @contextlib.contextmanager
    def _bounding(self) -> Iterator[None]:
        _warpfuzz.restart_watchdog(triton_cases.PATIENCE)
        try:
            yield
        except Exception as error:
            why = f"the reference cannot be followed through: {located(error)}"
            raise _warpfuzz.Unjudged(why) from None

    # ---- The kernel

    def _call(self, function: Any, tensors: Mapping[str, Tensor]) -> Any:
        constants = self._example.constants if self._example else {}
        arguments = nested({**tensors, **self._scalars, **constants})
        positional = [arguments.pop(name) for name in self._target.positional]
        return function(*positional, **arguments)

    def forward(self, stage: Any) -> Any:
        triton_cases.begin_pass(self._configuration)
        if self._is_fuzzing:
            _warpfuzz.limit_undefined_steps(MAX_UNDEFINED_STEPS)
        self._run = None
        self._buffers = {name: stage.input(name) for name in self._inputs}
        given, leaves = staged_inputs(self._buffers, self._differentiable)
        try:
            returned = self._call(self._target.kernel, given)
            run = Run(returned, given, self._expectation.changed, leaves)
        except Exception as error:
            if self._example and self._example.is_guess(given, self._scalars):
                raise _warpfuzz.Discarded(
                    f"the kernel raised {located(error)}"
                ) from None
            return self._raised("the kernel", error)

        results = {t.untyped_storage().data_ptr() for t in run.outputs.values()}
        for buffer in self._buffers.values():
            # Kernels for training reuse their inputs' memory.
            if leaves or buffer.address() in results:
                stage.allow_overwriting(buffer)
        expected = self._expectation.outputs
        if finding := missing_output(run.outputs, list(expected)):
            return finding
        self._run = run
        self._expectation.choices = [
            t.cpu()
            for t in run.outputs.values()
            if t.dtype in (torch.int32, torch.int64) and t.numel() <= MAX_CHOICES
        ]
        return deliver({name: run.outputs[name] for name in expected}, stage, "output")

    def backward(self, stage: Any) -> Any:
        assert self._run is not None
        triton_cases.begin_pass(self._configuration)
        outputs = self._run.outputs
        if not self._differentiable:
            return None
        expected = self._expectation.outputs
        # The reference gets no gradient of a giant case.
        incoming_names = self._grad_outputs or expected
        wanted = [name for name in incoming_names if expected[name].requires_grad]
        flowing = [name for name in wanted if outputs[name].requires_grad]
        if wanted and not flowing:
            raise _warpfuzz.BadCase(
                f"{self._differentiable[0]} requires a gradient, but autograd does not lead from the "
                "kernel's results to it"
            )
        self._expectation.grad_outputs = {
            name: each for name, each in self._grad_outputs.items() if name in flowing
        }
        incoming = staged_gradients(stage, {name: outputs[name] for name in flowing})
        try:
            gradients = self._run.gradients(incoming)
        except Exception as error:
            return self._raised("the kernel's backward", error)
        return deliver(gradients, stage, "gradient")

    @staticmethod
    def _raised(who: str, error: Exception) -> Any:
        text, file, line = describe(error)
        message = f"the reference accepts the case, but {who} raised {text}"
        return _warpfuzz.Finding("wrong-status", message, file=file, line=line)
