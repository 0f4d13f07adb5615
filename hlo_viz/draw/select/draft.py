"""Some graphs at one level of detail, drawn only as far as it takes to tell whether they fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from ..graph.diagram import Diagrammer
from ..graph.labels import counted
from ..graph.parts import Panel
from ..graph.scene import Scene
from ..graph.scene_building import Arranger
from .fitting import Room, Size
from .folds import Detail


@dataclass(frozen=True)
class View:
    """One state of the program as drawn. `drawn` holds the ids of the ops that have a box of their own."""

    diagram: Panel
    scene: Scene
    drawn: set[int]
    total: int
    dialect: str
    detail: Detail

    @cached_property
    def size(self) -> tuple[float, float]:
        return self.scene.bounds[2:]

    @property
    def notice(self) -> str:
        share = f"{len(self.drawn):,} of {counted(self.total, 'op')} have a box." * (
            len(self.drawn) < self.total
        )
        dialects = "Dialects are left off." if self.detail.terse else f"Bare names are {self.dialect} ops."
        return f"{share} {dialects * bool(self.dialect)}".strip()


class Draft:
    def __init__(
        self, detail: Detail, diagrammers: Sequence[Diagrammer], arranger: Arranger, room: Room
    ) -> None:
        self.detail, self._diagrammers, self._arranger, self._room = detail, diagrammers, arranger, room

    def may_fit(self) -> bool:
        return self._fits_by(self._arranger.least_size)

    def fits(self) -> bool:
        return self._fits_by(self._arranger.least_size, self._arranger.size)

    def overflow(self) -> float:
        return self._room.overflow([self._arranger.size(each.diagram) for each in self._diagrammers])

    def views(self) -> list[View]:
        return [
            View(d.diagram, self._arranger.scene(d.diagram), d.drawn, d.total, d.dialect, self.detail)
            for d in self._diagrammers
        ]

    def _fits_by(self, *measures: Callable[[Panel], Size]) -> bool:
        """The sizes are refined one at a time. The larger graph comes first, since it may overflow alone."""
        sizes: list[Size] = [(0, 0)] * len(self._diagrammers)
        largest_first = sorted(enumerate(self._diagrammers), key=lambda pair: -pair[1].total)
        for measure, (index, each) in product(measures, largest_first):
            sizes[index] = measure(each.diagram)
            if self._room.overflow(sizes) > 1:
                return False
        return True
