"""The table of formats, from which `viz.export`, `hlo-viz export` and the download menu all work."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..errors import HloVizError, LimitError
from ..options import advice, as_typed
from ..progress import with_progress
from . import bug_reports, images, video
from .dot import code_digraph, digraph
from .figure import Figure, FigureStyle
from .film import frames
from .job import Job
from .page import page

# A GIF takes about half a megabyte for each step, and can't be paused.
MAX_GIF_STEPS = 60

# Each file's name and content. Where there are many, each is made only when it is asked for.
Files = Iterable[tuple[str, bytes]]


@dataclass(frozen=True)
class Format:
    """A kind of file, which `write` makes from a job.

    Only a format that `has_layout` takes a width or slides. One that `is_film` animates each step, where
    others draw its two sides. One that `holds_all_steps` holds a widget's whole trace, and not just the step
    on screen. One that `is_numbered` gives a file for each step. One that `is_report` takes only a reduced
    trace.
    """

    write: Callable[[Job], Files]
    has_layout: bool = True
    is_film: bool = False
    holds_all_steps: bool = False
    is_numbered: bool = False
    is_report: bool = False


def _image_format(paint: Callable[[Figure, FigureStyle], bytes]) -> Format:
    """A format that holds one picture, so that each step or slide is a file."""

    def write(job: Job) -> Files:
        if job.options.slides:
            slides = list(job.slides())
            names = job.numbered(range(len(slides)), len(slides))
            figures: Iterable[Figure] = with_progress(slides, "Painting slide")
        else:
            names, figures = job.step_names(), job.stills()
        for name, figure in zip(names, figures, strict=True):
            yield name, paint(figure, job.style)

    return Format(write, is_numbered=True)


def _pdf(job: Job) -> Files:
    return [(job.name, images.pdf(job.slides() if job.options.slides else job.stills(), job.style))]


def _gif(job: Job) -> Files:
    if len(job.indices) > MAX_GIF_STEPS:
        problem = f"a GIF of {len(job.indices):,} steps is past the limit of {MAX_GIF_STEPS}"
        remedy = advice("choose some with {}", "choose fewer", steps=...)
        raise LimitError(f"{problem}: {remedy}, or export HTML")
    return [(job.name, video.gif(frames(list(job.figures())), job.style))]


def _mp4(job: Job) -> Files:
    if job.style.transparent:
        raise HloVizError("an MP4 can't be transparent: export a GIF")
    return [(job.name, video.mp4(frames(list(job.figures())), job.style))]


def _html(job: Job) -> Files:
    if job.options.mode in ("before", "after"):
        raise HloVizError(f"a page is the stepper, which has no {as_typed('mode')} for one side alone")
    if job.style.theme == "print":
        raise HloVizError(f"a page is the stepper, which has no {as_typed('theme')} for print")
    return [(job.name, page(job.display, job.indices, job.style).encode())]


def _dot(job: Job) -> Files:
    for name, figure in zip(job.step_names(), job.figures(), strict=True):
        look = job.style.theme, job.style.transparent
        if figure.mode == "code":
            graph = code_digraph(figure.listings, *look)
        else:
            graph = digraph(list(figure.views.items()), *look)
        yield name, graph.source.encode()


FORMATS = {
    "svg": _image_format(images.svg),
    "png": _image_format(images.png),
    "pdf": Format(_pdf),
    "gif": Format(_gif, is_film=True),
    "mp4": Format(_mp4, is_film=True),
    "html": Format(_html, has_layout=False, holds_all_steps=True),
    "dot": Format(_dot, has_layout=False, is_numbered=True),
    "py": Format(bug_reports.python_script, has_layout=False, holds_all_steps=True, is_report=True),
    "mlir": Format(bug_reports.mlir_file, has_layout=False, holds_all_steps=True, is_report=True),
}


def format_of(name: str) -> Format:
    suffix = os.path.splitext(name)[1][1:].lower()
    if suffix not in FORMATS:
        raise HloVizError(f"cannot tell a format from {name!r}: end it in .{', .'.join(FORMATS)}")
    return FORMATS[suffix]
