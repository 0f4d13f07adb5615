"""The table of formats. Each is a row, and a function that turns a job into files."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..errors import HloVizError, LimitError
from ..options import advice
from ..progress import with_progress
from . import bug_reports, images, video
from .dot import code_digraph, digraph
from .figure import Figure
from .film import frames
from .job import Job
from .page import page

# A GIF takes about half a megabyte for each step, and can't be paused.
MAX_GIF_STEPS = 60

# Each file's name and content. Where there are many, each is made only when it is asked for.
Files = Iterable[tuple[str, bytes]]


@dataclass(frozen=True)
class Format:
    """Only one that `has_layout` takes a width or slides.

    One that `is_film` shows the morph in place of before and after. Of a widget, one that `holds_all_steps`
    has more than the step on screen.
    """

    write: Callable[[Job], Files]
    has_layout: bool = True
    is_film: bool = False
    holds_all_steps: bool = False


def _svg(job: Job) -> Files:
    return _image_files(job, lambda figure: images.svg(figure, job.style))


def _png(job: Job) -> Files:
    return _image_files(job, lambda figure: images.png(figure, job.style, job.display.sheet.density))


def _image_files(job: Job, paint: Callable[[Figure], bytes]) -> Files:
    if not job.options.slides:
        return zip(job.step_names(), map(paint, job.stills()), strict=True)
    slides = list(job.slides())
    names = job.numbered(range(len(slides)), len(slides))
    return zip(names, map(paint, with_progress(slides, "Painting slide")), strict=True)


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
    if job.options.mode in ("before", "after") or job.style.theme == "print":
        raise HloVizError("a page is the stepper, which has no print theme and no mode for one side alone")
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
    "svg": Format(_svg),
    "png": Format(_png),
    "pdf": Format(_pdf),
    "gif": Format(_gif, is_film=True),
    "mp4": Format(_mp4, is_film=True),
    "html": Format(_html, has_layout=False, holds_all_steps=True),
    "dot": Format(_dot, has_layout=False),
    "py": Format(bug_reports.python_script, has_layout=False, holds_all_steps=True),
    "mlir": Format(bug_reports.mlir_file, has_layout=False, holds_all_steps=True),
}


def format_of(name: str) -> Format:
    suffix = os.path.splitext(name)[1][1:].lower()
    if suffix not in FORMATS:
        raise HloVizError(f"cannot tell a format from {name!r}: end it in .{', .'.join(FORMATS)}")
    return FORMATS[suffix]
