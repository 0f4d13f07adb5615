"""Where an op was written."""

from __future__ import annotations

from functools import lru_cache
from pathlib import PureWindowsPath
from typing import NamedTuple


class SourceLocation(NamedTuple):
    """`scope` is the name that JAX or XLA gave the op, such as `jit(f)/head/tanh`.

    `function` holds this line, and `callers` are the calls that led to it, from the inside out.
    """

    file: str
    line: int
    column: int
    function: str = ""
    scope: str = ""
    callers: tuple[SourceLocation, ...] = ()

    def __str__(self) -> str:
        return f"{_short_name(self.file)}:{self.line}:{self.column}"

    @property
    def stack(self) -> tuple[SourceLocation, ...]:
        """This place, then its callers."""
        return (self._replace(scope="", callers=()), *self.callers)


@lru_cache(maxsize=256)
def _short_name(file: str) -> str:
    if "ipykernel_" in file or file.startswith("<ipython-"):
        return "cell"
    # This flavour of path splits at both kinds of slash.
    return PureWindowsPath(file).name if "/" in file or "\\" in file else file
