"""`viz.export`: a module, step, trace or widget as files."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, get_args, runtime_checkable

from ..draw import pictures
from ..draw.theme import palette
from ..draw.trace_scenes import Subject, as_trace
from ..errors import HloVizError, LimitError
from ..options import advice
from ..progress import with_progress
from ..rewrite import Step, Trace
from ..views.messages import Mode
from ..views.server import TraceServer
from . import formats
from .dot import digraph
from .figure import Style
from .film import frames
from .page import page
from .steps import Display, StepFigure

FORMATS = ("svg", "png", "pdf", "gif", "html", "dot")
_FILE_PER_STEP = ("svg", "png", "dot")
# Pillow holds every frame of a GIF in memory, about 20 MB for each step.
MAX_GIF_STEPS = 60

Steps = Iterable[int] | slice | None


@runtime_checkable
class Widget(Protocol):
    def _displayed(self) -> Display: ...


def export(
    subject: Subject | Widget,
    path: str | os.PathLike[str],
    *,
    mode: Mode | None = None,
    theme: str = "light",
    scale: float = 1.0,
    transparent: bool = False,
    steps: Steps = None,
) -> list[Path]:
    """Write a module, step, trace or widget in the format that the suffix names. Returns the files written.

    The formats are svg, png, pdf, gif, html and dot. A trace as svg, png or dot gives a file for each
    step: `name-01.svg`, `name-02.svg` and so on. `steps` picks some by index, as in `range(2, 5)`.
    A widget is written as it stands, with its verdict. So is anything else that is given a `mode`.
    """
    if not isinstance(path, str | os.PathLike):
        raise HloVizError(f"expected the name of a file to write, but got a {type(path).__name__}")
    target = Path(path).expanduser()
    files = named_contents(subject, target.name, Style(theme, scale, transparent), steps, mode)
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
    subject: Subject | Widget, name: str, style: Style, steps: Steps = None, mode: Mode | None = None
) -> Iterator[tuple[str, bytes]]:
    """Each file's name and bytes. The options are checked at once, and the files made when asked for."""
    stem, suffix = os.path.splitext(name)
    format = suffix[1:].lower()
    if format not in FORMATS:
        raise HloVizError(f"cannot tell a format from {name!r}: end it in .{', .'.join(FORMATS)}")
    palette(style.theme)
    if not isinstance(style.scale, int | float) or not 0.05 <= style.scale < math.inf:
        raise HloVizError(f"scale is a number from 0.05 up, not {style.scale!r}")
    display = _display(subject, mode)
    trace = display.server.trace
    is_one_step = isinstance(subject, Step) or (isinstance(subject, Widget) and format != "html")
    if steps is not None and not isinstance(subject, Trace | Widget):
        raise HloVizError("steps= chooses from a trace, so pass the trace itself")
    every = range(len(trace))
    indices = (
        _chosen(every, steps) if steps is not None else [display.step] if is_one_step and trace else every
    )
    if mode == "picture" and not any(pictures.has_picture(trace[index]) for index in indices):
        raise HloVizError("none of these steps has a picture of its own: choose another mode")
    if format == "gif" and len(indices) > MAX_GIF_STEPS:
        problem = f"a GIF of {len(indices):,} steps is past the limit of {MAX_GIF_STEPS}"
        raise LimitError(
            f"{problem}: {advice('choose some with {}', 'choose fewer', steps=...)}, or export HTML"
        )
    names = [name]
    if format in _FILE_PER_STEP and indices and (steps is not None or not is_one_step):
        digits = max(2, len(str(len(trace))))
        names = [f"{stem}-{index + 1:0{digits}}{suffix}" for index in indices]
    return zip(names, _contents(display, indices, format, style), strict=True)


def _display(subject: Subject | Widget, mode: Mode | None) -> Display:
    if mode is not None and mode not in get_args(Mode):
        raise HloVizError(f"mode is one of {', '.join(map(repr, get_args(Mode)))}, not {mode!r}")
    if isinstance(subject, Widget):
        display = subject._displayed()
    else:
        step = subject.index if isinstance(subject, Step) else 0
        display = Display(TraceServer(as_trace(subject)), step, has_verdicts=mode is not None)
    return replace(display, mode=mode or display.mode)


def _chosen(every: range, steps: Iterable[int] | slice) -> Sequence[int]:
    try:
        indices = every[steps] if isinstance(steps, slice) else list(dict.fromkeys(every[i] for i in steps))
    except (TypeError, IndexError, ValueError):
        indices = []
    if not indices:
        raise HloVizError(f"steps={steps!r} is not a choice from this trace's steps, which are {every}")
    return indices


def _contents(display: Display, indices: Sequence[int], format: str, style: Style) -> Iterator[bytes]:
    if format == "gif" and display.mode == "compare":
        display = replace(display, mode="morph")
    figures = (StepFigure(display, index) for index in with_progress(indices or [0], "Drawing step"))
    match format:
        case "html":
            yield page(display, indices, style).encode()
        case "svg":
            yield from (figure.still().svg(style).encode() for figure in figures)
        case "png":
            yield from (formats.png(figure.still(), style) for figure in figures)
        case "pdf":
            yield formats.pdf((figure.still() for figure in figures), style)
        case "gif":
            yield formats.gif(frames(list(figures)), style)
        case "dot":
            for figure in figures:
                yield digraph(list(figure.views.items()), style.theme, style.transparent).source.encode()
