"""The machine code of a traced JAX function, which runs in the worker process."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir.phrases import counted
from ..mlir import machine_code
from ..mlir.compilation import Compilation
from ..mlir.eager import EagerFunction
from ..mlir.jax_internals import donated_arguments, static_arguments
from ..mlir.jit_call import ArrayType, JitCall, as_jit_takes
from ..mlir.xla import CrashGuard, without_key_type
from ..rewrite.executable import EagerRun

_SECONDS_TO_RUN = 600
# Without some pass a loop may never end. A run then gets this long, and so many times the slowest so far.
_SPARE_SECONDS, _SLOWDOWN = 10, 50


@dataclass(frozen=True, eq=False, repr=False)
class JitExecutable:
    """A compiled function that can be called on arrays.

    `used` are the places of the arguments that XLA got. `eager` is None if there were only shapes.
    `jit_arguments` is what the line that turns a pass off gives `jax.jit` before the options. `seconds` is
    the time limit of one run.
    """

    name: str
    compilation: Compilation
    types: tuple[ArrayType, ...]
    used: tuple[int, ...]
    eager: EagerFunction | None
    jit_arguments: str
    seconds: float = _SECONDS_TO_RUN
    _durations: list[float] = field(default_factory=list, init=False)
    _guard: CrashGuard = field(default_factory=CrashGuard, init=False)

    @staticmethod
    def of(call: JitCall, compilation: Compilation) -> JitExecutable:
        eager = EagerFunction(call) if call.runs_with_no_jit else None
        types, used = call.argument_types, call.used_places
        return JitExecutable(call.name, compilation, types, used, eager, _jit_arguments(call))

    def __repr__(self) -> str:
        return f"<XLA's executable of {self.name}>"

    @property
    def has_function(self) -> bool:
        return self.eager is not None

    def __call__(self, *arrays: Any) -> Sequence[Any]:
        if len(arrays) != len(self.types):
            takes = counted(len(self.types), "array")
            raise HloVizError(f"the executable of {self.name} takes {takes}, but was given {len(arrays)}")
        taken = [self._accept(place, arrays[place]) for place in self.used]
        run, start = partial(self._guard.run, seconds=self.seconds), time.monotonic()
        results = run(machine_code.run_if_loaded, self.compilation.key, taken)
        if results is None:
            # The time limit is for the run alone.
            self._guard.run(machine_code.load_for_running, self.compilation)
            start = time.monotonic()
            results = run(machine_code.load_and_run, self.compilation, taken)
        self._durations.append(time.monotonic() - start)
        return results

    def _accept(self, place: int, given: Any) -> Any:
        """An argument in the type that is wanted. XLA itself would take any array with as many bytes."""
        array, wanted = np.asarray(without_key_type(given)), self.types[place]
        if array.shape != wanted.shape or not np.can_cast(array.dtype, wanted.dtype, "same_kind"):
            raise HloVizError(
                f"argument {place} of {self.name} must be {wanted.dtype} of shape {wanted.shape}, "
                f"but is {array.dtype} of shape {array.shape}"
            )
        return array if array.dtype == wanted.dtype else as_jit_takes(array, wanted)

    @property
    def originals(self) -> tuple[Any, ...]:
        return self.eager.originals if self.eager else ()

    def run_eagerly(self, arrays: Sequence[Any], *, anew: bool = False) -> EagerRun:
        if self.eager is None:
            raise HloVizError(f"{self.name} was traced with shapes, and not with arrays")
        return EagerRun(*self.eager.run(arrays, anew=anew))

    def without(self, pass_name: str) -> JitExecutable:
        seconds = min(round(_SPARE_SECONDS + _SLOWDOWN * max(self._durations, default=1)), self.seconds)
        return replace(self, compilation=self.compilation.without(pass_name), seconds=seconds)

    def line_without(self, pass_name: str) -> str:
        options = self.compilation.without(pass_name).options
        entries = ", ".join(f"{_literal(name)}: {_literal(value)}" for name, value in options.items())
        return f"jax.jit({self.jit_arguments}, compiler_options={{{entries}}})"


def _jit_arguments(call: JitCall) -> str:
    function = call.name if call.name.isidentifier() else "f"
    # JAX refuses a jit with options inside another.
    if call.settings.options and call.is_jitted_by_name:
        function += ".__wrapped__"
    places, names = static_arguments(call.function)
    given = {"static_argnums": tuple(places), "static_argnames": tuple(names)}
    given["donate_argnums"] = tuple(donated_arguments(call.function))
    return ", ".join([function, *(f"{keyword}={value!r}" for keyword, value in given.items() if value)])


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
