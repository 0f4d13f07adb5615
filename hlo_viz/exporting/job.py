"""One export, with its options checked and its steps chosen."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..progress import with_progress
from ..rewrite import Trace
from .display import Display, ExportMode
from .figure import Figure, FigureStyle
from .steps import StepFigure

Steps = Iterable[int] | slice | None


@dataclass(frozen=True)
class Options:
    """The options of `viz.export`."""

    style: FigureStyle = field(default_factory=FigureStyle)
    steps: Steps = None
    mode: ExportMode | None = None
    change: int | None = None
    width: str | float | None = None
    bare: bool = False
    slides: bool = False
    source: bool = False
    values: bool | None = None


@dataclass(frozen=True)
class Job:
    """What a format has to write.

    `name` is the file's name, and `indices` are the chosen steps, of which a module has none. If it
    `is_one_step`, the file needs no number.
    """

    name: str
    display: Display
    indices: Sequence[int]
    options: Options
    is_one_step: bool

    @property
    def trace(self) -> Trace:
        return self.display.server.trace

    @property
    def style(self) -> FigureStyle:
        return replace(self.options.style, density=self.display.sheet.density)

    def step_names(self) -> list[str]:
        """A file's name for each of `figures`."""
        if self.is_one_step or not self.indices:
            return [self.name]
        return self.numbered(self.indices, len(self.trace))

    def numbered(self, indices: Iterable[int], total: int) -> list[str]:
        stem, suffix = os.path.splitext(self.name)
        return [f"{stem}-{index + 1:0{max(2, len(str(total)))}}{suffix}" for index in indices]

    def figures(self) -> Iterator[StepFigure]:
        return (StepFigure(self.display, i) for i in with_progress(self.indices or [0], "Drawing step"))

    def stills(self) -> Iterator[Figure]:
        return (figure.still() for figure in self.figures())

    def slides(self) -> Iterator[Figure]:
        """Every slide: a pattern stage by stage, and a compiler's pass by its kinds of change."""
        server = self.display.server
        for index in with_progress(self.indices or [0], "Drawing step"):
            step, display = server.step(index), self.display
            if step and step.rule and display.mode == "compare" and not self.options.mode:
                display = replace(display, mode="morph")
            kinds = server.kinds(index) if step and self.options.change is None else []
            changes: list[int | None] = [kind["first"] for kind in kinds]
            for change in changes or [None]:
                figure = StepFigure(display, index, change)
                yield from figure.slides()
                if figure.is_of_whole_step:
                    break
