"""`viz.export`: a module, step, trace or widget as files."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, get_args, runtime_checkable

from ..draw import pictures
from ..draw.marks.theme import palette
from ..draw.trace_scenes import Subject, as_trace
from ..errors import HloVizError, LimitError
from ..options import advice
from ..progress import with_progress
from ..rewrite import Step, Trace
from ..views.server import TraceServer
from . import formats, video
from .dot import digraph
from .figure import Figure, Style
from .film import frames
from .page import page
from .sheets import Column, Sheet, Slide
from .steps import Display, ExportMode, StepFigure

FORMATS = ("svg", "png", "pdf", "gif", "mp4", "html", "dot")
_FILE_PER_STEP = ("svg", "png", "dot")
_FILMS = ("gif", "mp4")
# A GIF takes about half a megabyte for each step, and can't be paused.
MAX_GIF_STEPS = 60

Steps = Iterable[int] | slice | None


@dataclass(frozen=True)
class Options:
    """Those of `export`."""

    style: Style = field(default_factory=Style)
    steps: Steps = None
    mode: ExportMode | None = None
    change: int | None = None
    width: str | float | None = None
    bare: bool = False
    slides: bool = False


@runtime_checkable
class Widget(Protocol):
    def _displayed(self) -> Display: ...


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
) -> list[Path]:
    """Write a module, step, trace or widget in the format that the suffix names. Returns the files written.

    The formats are svg, png, pdf, gif, mp4, html and dot. A trace as svg, png or dot gives a file for each
    step: `name-01.svg`, `name-02.svg` and so on. `steps` picks some by index, as in `range(2, 5)`.
    A widget is written as it stands, with its verdict. So is anything else that is given a `mode`.

    `width="3.3in"` lays a figure out for a column of print, and `bare` leaves out all but the drawing.
    `slides` gives 16:9 pages, one for each stage. `change` picks one of a step's changes, by index.
    """
    if not isinstance(path, str | os.PathLike):
        raise HloVizError(f"expected the name of a file to write, but got a {type(path).__name__}")
    target = Path(path).expanduser()
    options = Options(Style(theme, scale, transparent), steps, mode, change, width, bare, slides)
    files = named_contents(subject, target.name, options)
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


def named_contents(subject: Subject | Widget, name: str, options: Options) -> Iterator[tuple[str, bytes]]:
    """Each file's name and bytes. The options are checked at once, and the files made when asked for."""
    format = os.path.splitext(name)[1][1:].lower()
    if format not in FORMATS:
        raise HloVizError(f"cannot tell a format from {name!r}: end it in .{', .'.join(FORMATS)}")
    _require_sound(options, format)
    display, steps, mode = _display(subject, options, format), options.steps, options.mode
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
    if options.change is not None:
        display = _at_change(display, indices, options.change)
    if options.slides and format in _FILE_PER_STEP:
        slides = list(_slides(display, indices, options))
        names = _numbered(name, range(len(slides)), len(slides))
        painted = with_progress(slides, "Painting slide")
        return zip(names, (_image(each, format, display, options.style) for each in painted), strict=True)
    is_numbered = format in _FILE_PER_STEP and indices and (steps is not None or not is_one_step)
    names = _numbered(name, indices, len(trace)) if is_numbered else [name]
    return zip(names, _contents(display, indices, format, options), strict=True)


def _require_sound(options: Options, format: str) -> None:
    style, mode = options.style, options.mode
    palette(style.theme)
    if not isinstance(style.scale, int | float) or not 0.05 <= style.scale < math.inf:
        raise HloVizError(f"scale is a number from 0.05 up, not {style.scale!r}")
    if mode is not None and mode not in get_args(ExportMode):
        raise HloVizError(f"mode is one of {', '.join(map(repr, get_args(ExportMode)))}, not {mode!r}")
    has_width = options.width is not None
    if options.slides and has_width:
        raise HloVizError("slides have a size of their own, so they take no width")
    if format in ("html", "dot") and (options.slides or has_width):
        raise HloVizError(f"{format.upper()} is laid out where it is shown, so it has no width and no slides")
    if format == "html" and (mode in ("before", "after") or style.theme == "print"):
        raise HloVizError("a page is the stepper, which has no print theme and no mode for one side alone")
    if format == "mp4" and style.transparent:
        raise HloVizError("an MP4 can't be transparent: export a GIF")


def _display(subject: Subject | Widget, options: Options, format: str) -> Display:
    if isinstance(subject, Widget):
        display = subject._displayed()
    else:
        step = subject.index if isinstance(subject, Step) else 0
        display = Display(TraceServer(as_trace(subject)), step, has_verdicts=options.mode is not None)
    mode, sheet = options.mode or display.mode, (Slide if options.slides else Sheet)(bool(options.bare))
    if options.width is not None:
        sheet = Column.of(options.width, bool(options.bare))
    return replace(display, mode="morph" if format in _FILMS and mode == "compare" else mode, sheet=sheet)


def _at_change(display: Display, indices: Sequence[int], change: int) -> Display:
    if len(indices) != 1:
        raise HloVizError("a change is chosen within one step, so export one step")
    count = max(len(display.server.scenes.changes(indices[0])), 1)
    if not isinstance(change, Integral) or not -count <= change < count:
        raise HloVizError(f"change={change!r} is not one of this step's changes, which are {range(count)}")
    shown = display.shown_at(indices[0]) | {"change": int(change) % count}
    return replace(display, step=indices[0], shown=shown)


def _numbered(name: str, indices: Iterable[int], total: int) -> list[str]:
    stem, suffix = os.path.splitext(name)
    return [f"{stem}-{index + 1:0{max(2, len(str(total)))}}{suffix}" for index in indices]


def _chosen(every: range, steps: Iterable[int] | slice) -> Sequence[int]:
    try:
        indices = every[steps] if isinstance(steps, slice) else list(dict.fromkeys(every[i] for i in steps))
    except (TypeError, IndexError, ValueError):
        indices = []
    if not indices:
        raise HloVizError(f"steps={steps!r} is not a choice from this trace's steps, which are {every}")
    return indices


def _slides(display: Display, indices: Sequence[int], options: Options) -> Iterator[Figure]:
    """A pattern is shown stage by stage. A compiler's pass has no stages, but many kinds of change."""
    for index in with_progress(indices or [0], "Drawing step"):
        step, shown = display.server.step(index), display
        if step and step.rule and display.mode == "compare" and not options.mode:
            shown = replace(display, mode="morph")
        kinds = display.server.kinds(index) if step and options.change is None else []
        changes: list[int | None] = [kind["first"] for kind in kinds]
        for change in changes or [None]:
            yield from StepFigure(shown, index, change).slides()


def _image(figure: Figure, format: str, display: Display, style: Style) -> bytes:
    return (
        formats.svg(figure, style) if format == "svg" else formats.png(figure, style, display.sheet.density)
    )


def _contents(display: Display, indices: Sequence[int], format: str, options: Options) -> Iterator[bytes]:
    figures = (StepFigure(display, index) for index in with_progress(indices or [0], "Drawing step"))
    style, stills = options.style, (figure.still() for figure in figures)
    match format:
        case "html":
            yield page(display, indices, style).encode()
        case "svg" | "png":
            yield from (_image(still, format, display, style) for still in stills)
        case "pdf":
            yield formats.pdf(_slides(display, indices, options) if options.slides else stills, style)
        case "gif" | "mp4":
            yield (video.gif if format == "gif" else video.mp4)(frames(list(figures)), style)
        case "dot":
            for figure in figures:
                yield digraph(list(figure.views.items()), style.theme, style.transparent).source.encode()
