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
from ..ir.phrases import type_in_words
from ..options import as_typed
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
    """A widget that can say what it shows."""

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
    """Write a module, op, step, trace or widget to a file, and return the paths that were written.

    The suffix picks the format, such as .svg, .png, .pdf, .gif or .html. Where a format holds one picture, a
    trace gives a file for each step: `name-01.svg`, `name-02.svg` and so on. What `reduce` gives is a bug
    report, as .py for XLA and else as .mlir. Old files are replaced only when all the new ones are whole, and
    keep their permissions and links. The same input gives the same bytes, but for an FFT's timings.

    `mode` is one of the stepper's, or "before" or "after" for one side. A widget is written as it stands,
    with its verdict, and so is anything else that is given a `mode`. `steps` picks steps by index, as in
    `range(2, 5)`. `change` picks one of a step's changes, by index; the default is the one that makes a wrong
    step differ, or else the largest.

    `width="3.3in"` lays a figure out for a column of print. It takes in, cm, mm, Q, pt, pc, px, em or rem,
    and a plain number is pixels. No word is then under 6 pt (operands' numbers may be 5 pt), and a PNG in a
    unit of print has 300 dots per inch. `slides` gives 16:9 pages, one for each stage of a pattern or each
    kind of change of a pass, with no word under 14 pixels of 720 and at most five lines of explanation. With
    neither, graphs are folded to fit 1500 by 1200 pixels, or a widget's own room.

    `bare` leaves out all but the drawing, and `transparent` the background. `theme` is "light", "dark" or
    "print", for black and white. `scale` multiplies the size, or in HTML that of the type.

    Of your Python, a file holds only the lines that made an op, unless `source=True`. It runs on made-up
    inputs, unless `values=True` or the widget is showing your arrays. `values=False` hides those too.
    """
    if not isinstance(path, str | os.PathLike):
        raise HloVizError(f"expected the name of a file to write, but got {type_in_words(path)}")
    target = Path(path).expanduser()
    style = FigureStyle(theme, scale, transparent)
    options = Options(style, steps, mode, change, width, bare, slides, source, values)
    chosen = subject._as_it_stands() if isinstance(subject, Widget) else subject
    files = named_contents(chosen, target.name, options)
    return save((target.with_name(name), content) for name, content in files)


def named_contents(subject: Subject | Display, name: str, options: Options) -> Files:
    """The name and the bytes of each file of an export, which nothing has saved yet."""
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
        advice = f"choose another {as_typed('mode')}, such as compare, morph or code"
        raise HloVizError(f"none of these steps has a picture of its own: {advice}")
    if options.change is not None:
        display = _at_change(display, indices, options.change)
    return format.write(Job(name, display, indices, options, is_one_step))


def _require_sound(options: Options, format: Format, name: str) -> None:
    style, mode = options.style, options.mode
    palette(style.theme)
    if not isinstance(style.scale, int | float) or not 0.05 <= style.scale < math.inf:
        raise HloVizError(f"{as_typed('scale')} is a number from 0.05 up, not {style.scale!r}")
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
        width, slides = as_typed("width"), as_typed("slides")
        raise HloVizError(f"{name} is laid out where it is shown, so it has no {width} and no {slides}")


def _display(subject: Subject | Display, options: Options, format: Format) -> Display:
    if isinstance(subject, Display):
        display = subject
    else:
        display = Display(
            TraceServer(as_trace(subject)),
            step=subject.index if isinstance(subject, Step) else 0,
            has_verdicts=options.mode is not None,
            title=headline(subject) if isinstance(subject, Op) else "",
        )
    shares_values = shows_own_values(display) if options.values is None else options.values
    if not shares_values:
        display = without_own_values(display)
    mode = options.mode or display.mode
    if format.is_film and mode == "compare":
        mode = "morph"
    return replace(display, mode=mode, sheet=_sheet(options), shares_source=bool(options.source))


def _sheet(options: Options) -> Sheet:
    if options.width is not None:
        return Column.of(options.width, bool(options.bare))
    return Slide(bool(options.bare)) if options.slides else Sheet(bool(options.bare))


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
