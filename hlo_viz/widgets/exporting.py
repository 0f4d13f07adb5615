"""`viz.export`: a module, step or trace as files."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ..draw.figure import Style
from ..draw.rendering import render
from ..draw.storyboard import Storyboard, Subject, as_trace
from ..draw.theme import palette
from ..errors import HloVizError, LimitError
from ..options import advice
from ..rewrite import Step
from .narrator import Narrator
from .page import page

FORMATS = ("svg", "png", "pdf", "gif", "html", "dot")
_FILE_PER_STEP = ("svg", "png", "dot")
# Pillow holds every frame of a GIF in memory, about 20 MB for each step.
MAX_GIF_STEPS = 60


def export(
    subject: Subject,
    path: str | os.PathLike[str],
    *,
    theme: str = "light",
    scale: float = 1.0,
    transparent: bool = False,
    steps: Iterable[int] | slice | None = None,
) -> list[Path]:
    """Write a module, step or trace in the format that the suffix names. Returns the files written.

    The formats are svg, png, pdf, gif, html and dot. A trace as svg, png or dot gives a file for each
    step: `name-01.svg`, `name-02.svg` and so on. `steps` picks some by index, as in `range(2, 5)`.
    """
    if not isinstance(path, str | os.PathLike):
        raise HloVizError(f"expected the name of a file to write, but got a {type(path).__name__}")
    target = Path(path).expanduser()
    narrator = Narrator(as_trace(subject))
    files = named_contents(narrator, subject, target.name, Style(theme, scale, transparent), steps)
    try:
        # Old files are replaced only when all the new ones are whole.
        with TemporaryDirectory(dir=target.parent, prefix=".hlo_viz-") as folder:
            names = []
            for name, content in files:
                Path(folder, name).write_bytes(content)
                names.append(name)
            return [Path(folder, name).replace(target.with_name(name)) for name in names]
    except OSError as error:
        raise HloVizError(f"cannot write {target}: {error.strerror}") from None


def named_contents(
    narrator: Narrator, subject: Subject, name: str, style: Style, steps: Iterable[int] | slice | None
) -> Iterator[tuple[str, bytes]]:
    """Each file's name and bytes. The options are checked at once, and the files made when asked for."""
    stem, suffix = os.path.splitext(name)
    format, board = suffix[1:].lower(), narrator.board
    if format not in FORMATS:
        raise HloVizError(f"cannot tell a format from {name!r}: end it in .{', .'.join(FORMATS)}")
    palette(style.theme)
    if not isinstance(style.scale, int | float) or not 0.05 <= style.scale < math.inf:
        raise HloVizError(f"scale is a number from 0.05 up, not {style.scale!r}")
    indices = _chosen(board, subject, steps)
    if format == "gif" and len(indices) > MAX_GIF_STEPS:
        problem = f"a GIF of {len(indices):,} steps is past the limit of {MAX_GIF_STEPS}"
        raise LimitError(
            f"{problem}: {advice('choose some with {}', 'choose fewer', steps=...)}, or export HTML"
        )
    if format == "html":
        return iter([(name, page(narrator, indices, style).encode())])
    names = [name]
    if format in _FILE_PER_STEP and indices and not isinstance(subject, Step):
        digits = max(2, len(str(len(board.trace))))
        names = [f"{stem}-{index + 1:0{digits}}{suffix}" for index in indices]
    return zip(names, render(board, indices, format, style), strict=True)


def _chosen(board: Storyboard, subject: Subject, steps: Iterable[int] | slice | None) -> Sequence[int]:
    every = range(len(board.trace))
    if steps is None:
        return [subject.index] if isinstance(subject, Step) else every
    if subject is not board.trace:
        raise HloVizError("steps= chooses from a trace, so pass the trace itself")
    try:
        indices = every[steps] if isinstance(steps, slice) else list(dict.fromkeys(every[i] for i in steps))
    except (TypeError, IndexError, ValueError):
        indices = []
    if not indices:
        raise HloVizError(f"steps={steps!r} is not a choice from this trace's steps, which are {every}")
    return indices
