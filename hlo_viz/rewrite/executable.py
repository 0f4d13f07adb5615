"""What a trace of a real compilation has beside its steps: the machine code, and the function behind it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class EagerRun(NamedTuple):
    """The leaves of a function's result, in whatever types Python, NumPy and JAX gave them.

    `narrowing` is a clause on the arguments that jit narrows, such as float64 to float32, if any.
    """

    results: Sequence[Any]
    narrowing: str = ""


class Executable(Protocol):
    """The machine code that a real compiler made of a trace's last program.

    Each method raises HloVizError if the code can't be compiled or run, or crashes.
    """

    @property
    def has_function(self) -> bool:
        """Whether it was traced with real arrays, so that `run_eagerly` has something to run on."""

    def __call__(self, *arrays: Any) -> Sequence[Any]:
        """The machine code's results, for the arguments of `main`."""

    @property
    def originals(self) -> tuple[Any, ...]:
        """The arrays of the tracing as the user gave them, before jit narrowed any."""

    def run_eagerly(self, arrays: Sequence[Any], *, anew: bool = False) -> EagerRun:
        """The user's function, with no jit.

        For the arrays of the tracing it takes the originals, and remembers the results. With `anew`, it calls
        the function again, on just these arrays.
        """

    def without(self, pass_name: str) -> Executable:
        """The same program with one more pass turned off. It is compiled when it is first called."""

    def line_without(self, pass_name: str) -> str:
        """The line of Python with which the user turns that pass off."""
