"""What Triton adds to a case: a choice of configuration, and the cost of compiling."""

import ctypes
import sys
import time
from typing import Any

import _warpfuzz
from warpfuzz.draw import Draw

#: CPU seconds after which Python code counts as hung, and the same for one compilation.
PATIENCE = 20
COMPILE_PATIENCE = 300
#: While fuzzing, a case that needs a new specialization is dropped if compiling has had more than
#: this share of the time, beyond the first seconds.
COMPILE_SHARE = 0.6
FREE_COMPILE_SECONDS = 5
#: A loaded copy of a kernel takes some twenty times its PTX. While fuzzing, a kernel's copies with
#: more PTX than the first of these are kept only up to the second.
LONG_PTX_BYTES = 2**16
KEPT_PTX_BYTES = 2**20


class State:
    """Triton's classes are patched once, when a target has imported them."""

    is_patched = False
    is_rationed = False
    configuration = 0
    started = time.monotonic()
    compile_seconds = 0.0


def ration_compiling() -> None:
    State.is_rationed, State.started = True, time.monotonic()


def draw_configuration(draw: Draw) -> int:
    """It shrinks to 0, which a case leaves out, wherever no autotuner heeds it."""
    return draw.integer(0, 255)


def begin_pass(configuration: int) -> None:
    _warpfuzz.restart_watchdog(PATIENCE)
    State.configuration = configuration
    if not State.is_patched and "triton" in sys.modules:
        State.is_patched = True
        patch_autotuner()
        patch_compiler()


def patch_autotuner() -> None:
    """Any configuration may win on a GPU, so the case says which."""
    from triton.compiler.errors import CompileTimeAssertionFailure
    from triton.runtime.autotuner import Autotuner
    from triton.runtime.errors import OutOfResources

    tune = Autotuner.run

    def run(self: Any, *args: Any, **kwargs: Any) -> Any:
        configs = self.configs
        if len(configs) == 1:
            return tune(self, *args, **kwargs)
        self.nargs = dict(zip(self.arg_names, args))
        pruned = self.prune_configs(kwargs)
        self.configs = [pruned[State.configuration % len(pruned)]]
        try:
            return tune(self, *args, **kwargs)
        except (OutOfResources, CompileTimeAssertionFailure) as error:
            raise _warpfuzz.Discarded(
                f"the autotuner would pass over it: {error}"
            ) from None
        finally:
            self.configs = configs

    Autotuner.run = run


def drop_old_copies(function: Any) -> None:
    """They come back from the disk. Short ones stay, and with them their lines' coverage."""
    for copies, *_ in function.device_caches.values():
        long = [
            key for key, copy in copies.items() if len(copy.kernel) > LONG_PTX_BYTES
        ]
        while (
            len(long) > 2
            and sum(len(copies[key].kernel) for key in long) > KEPT_PTX_BYTES
        ):
            del copies[long.pop(0)]
    # The compiler leaves the heap full of holes.
    ctypes.CDLL(None).malloc_trim(0)


def patch_compiler() -> None:
    from triton.runtime.jit import JITFunction

    compile_now = JITFunction._do_compile

    def compile_in_turn(function: Any, *args: Any, **kwargs: Any) -> Any:
        start = time.monotonic()
        allowed = FREE_COMPILE_SECONDS + COMPILE_SHARE * (start - State.started)
        if State.is_rationed and State.compile_seconds > allowed:
            raise _warpfuzz.Discarded(
                "it needs another specialization, and compiling has had its share"
            )
        _warpfuzz.restart_watchdog(COMPILE_PATIENCE)
        if State.is_rationed:
            drop_old_copies(function)
        try:
            return compile_now(function, *args, **kwargs)
        finally:
            State.compile_seconds += time.monotonic() - start
            _warpfuzz.restart_watchdog(PATIENCE)

    JITFunction._do_compile = compile_in_turn
