"""`viz.export`: a module, an op, a step, a trace or a widget as files."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Protocol, get_args, runtime_checkable

from ..draw import pictures
from ..draw.marks.theme import palette
from ..draw.trace_scenes import Subject, as_trace
from ..errors import HloVizError
from ..ir import Op
from ..rewrite import Step, Trace
from ..views.inspection import headline
from ..views.server import TraceServer
from .display import Display, ExportMode
from .figure import FigureStyle
from .formats import Files, Format, format_of
from .job import Job, Options, Steps
from .privacy import shows_own_values, without_own_values
from .saving import save
from .sheets import Column, Sheet, Slide


@runtime_checkable
class Widget(Protocol):
    def _as_it_stands(self) -> Display: ...


def export(
    subject: Subject | Widget,
    path: str | os.PathLike[str],
    *,
    mode: ExportMode | None = None,
    theme: str = "light",
    scale: float = 1.0,
    transparent: bool = False,
    steps: Steps = None,
    change: int | None = None,
    width: str | float | None = None,
    bare: bool = False,
    slides: bool = False,
    source: bool = False,
    values: bool | None = None,
) -> list[Path]:
    """Write a module, op, step, trace or widget in the format that the suffix names. Returns the files.

    The formats are svg, png, pdf, gif, mp4, html and dot. A trace as svg, png or dot gives a file for each
    step: `name-01.svg`, `name-02.svg` and so on. `steps` picks some by index, as in `range(2, 5)`.
    What `reduce` gives is a bug report as py, for XLA, or as mlir.
    A widget is written as it stands, with its verdict. So is anything else that is given a `mode`.

    `width="3.3in"` lays a figure out for a column of print, and `bare` leaves out all but the drawing.
    `slides` gives 16:9 pages, one for each stage. `change` picks one of a step's changes, by index.

    Of your Python, a file holds only the lines that made an op, unless `source=True`. It runs on made-up
    inputs, unless `values=True` or the widget is showing your arrays. `values=False` hides those too.
    """
    if not isinstance(path, str | os.PathLike):
        raise HloVizError(f"expected the name of a file to write, but got a {type(path).__name__}")
    target = Path(path).expanduser()
    style = FigureStyle(theme, scale, transparent)
    options = Options(style, steps, mode, change, width, bare, slides, source, values)
    chosen = subject._as_it_stands() if isinstance(subject, Widget) else subject
    files = named_contents(chosen, target.name, options)
    return save((target.with_name(name), content) for name, content in files)


def named_contents(subject: Subject | Display, name: str, options: Options) -> Files:
    format = format_of(name)
    _require_sound(options, format, name)
    display = _display(subject, options, format)
    trace = display.server.trace
    is_one_step = isinstance(subject, Step) or (isinstance(subject, Display) and not format.holds_all_steps)
    indices: Sequence[int] = [display.step] if is_one_step and trace else range(len(trace))
    if options.steps is not None:
        if not isinstance(subject, Trace | Display):
            raise HloVizError("steps= chooses from a trace, so pass the trace itself")
        indices, is_one_step = _chosen(range(len(trace)), options.steps), False
    if options.mode == "picture" and not any(pictures.has_picture(trace[index]) for index in indices):
        raise HloVizError("none of these steps has a picture of its own: choose another mode")
    if options.change is not None:
        display = _at_change(display, indices, options.change)
    return format.write(Job(name, display, indices, options, is_one_step))


def _require_sound(options: Options, format: Format, name: str) -> None:
    style, mode = options.style, options.mode
    palette(style.theme)
    if not isinstance(style.scale, int | float) or not 0.05 <= style.scale < math.inf:
        raise HloVizError(f"scale is a number from 0.05 up, not {style.scale!r}")
    if mode is not None and mode not in get_args(ExportMode):
        raise HloVizError(f"mode is one of {', '.join(map(repr, get_args(ExportMode)))}, not {mode!r}")
    # The text "no" is true, and must not give anything away.
    for option, given in ("source", options.source), ("values", options.values):
        if given not in (True, False, None):
            raise HloVizError(f"{option} is True or False, not {given!r}")
    has_width = options.width is not None
    if options.slides and has_width:
        raise HloVizError("slides have a size of their own, so they take no width")
    if not format.has_layout and (options.slides or has_width):
        raise HloVizError(f"{name} is laid out where it is shown, so it has no width and no slides")


def _display(subject: Subject | Display, options: Options, format: Format) -> Display:
    if isinstance(subject, Display):
        display = subject
    else:
        step = subject.index if isinstance(subject, Step) else 0
        display = Display(TraceServer(as_trace(subject)), step, has_verdicts=options.mode is not None)
        display = replace(display, title=headline(subject) if isinstance(subject, Op) else "")
    if not (shows_own_values(display) if options.values is None else options.values):
        display = without_own_values(display)
    mode = options.mode or display.mode
    if format.is_film and mode == "compare":
        mode = "morph"
    return replace(display, mode=mode, sheet=_sheet(options), shares_source=bool(options.source))


def _sheet(options: Options) -> Sheet:
    if options.width is not None:
        return Column.of(options.width, bool(options.bare))
    return (Slide if options.slides else Sheet)(bool(options.bare))


def _at_change(display: Display, indices: Sequence[int], change: int) -> Display:
    if len(indices) != 1:
        raise HloVizError("a change is chosen within one step, so export one step")
    count = max(len(display.server.scenes.changes(indices[0])), 1)
    if not isinstance(change, Integral) or not -count <= change < count:
        raise HloVizError(f"change={change!r} is not one of this step's changes, which are {range(count)}")
    shown = display.shown_at(indices[0]) | {"change": int(change) % count}
    return replace(display, step=indices[0], shown=shown)


def _chosen(every: range, steps: Iterable[int] | slice) -> Sequence[int]:
    try:
        indices = every[steps] if isinstance(steps, slice) else list(dict.fromkeys(every[i] for i in steps))
    except (TypeError, IndexError, ValueError):
        indices = []
    if not indices:
        raise HloVizError(f"steps={steps!r} is not a choice from this trace's steps, which are {every}")
    return indices
