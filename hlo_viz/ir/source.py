"""Where an op was written."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import NamedTuple

# Installed packages, Python's own files, and the scripts that pip makes to start a package.
_LIBRARY = re.compile(
    r"[/\\](?:site|dist)-packages[/\\]|/lib(?:64)?/python3[.\d]*t?/|\\Lib\\|^<frozen |/bin/[\w-]+$"
)


class SourceLocation(NamedTuple):
    """The innermost place in the user's code at which an op was written.

    It is in an installed package only if all its callers are too. `function` holds this line, and `callers`
    are the calls that led to it, from the inside out. `scope` is the name that JAX or XLA gave the op, with
    each `jax.named_scope` around it, such as `jit(f)/head/tanh`. An op that a rewrite makes has the source of
    the op that it stands for.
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

    @property
    def is_in_library(self) -> bool:
        return _is_library(self.file)


def users_place(places: Iterable[SourceLocation | None]) -> SourceLocation | None:
    """The first place that is outside every installed library, or else the first."""
    known = [place for place in places if place]
    return next((place for place in known if not place.is_in_library), known[0] if known else None)


def users_frame(error: Exception) -> traceback.FrameSummary | None:
    """The user's last line on the way to an error, if there is one. The frame that caught it is ours."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    return next((frame for frame in reversed(frames) if not _is_library(frame.filename)), None)


@lru_cache(maxsize=256)
def _is_library(file: str) -> bool:
    return bool(_LIBRARY.search(file))


@lru_cache(maxsize=256)
def _short_name(file: str) -> str:
    if "ipykernel_" in file or file.startswith("<ipython-"):
        return "cell"
    # This flavour of path splits at both kinds of slash.
    return PureWindowsPath(file).name if "/" in file or "\\" in file else file
