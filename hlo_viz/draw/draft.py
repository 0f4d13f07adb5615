"""Some graphs at one level of detail, drawn only as far as it takes to tell whether they fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .arrange import Arranger
from .diagram import Diagrammer
from .fitting import Room, Size
from .folds import Detail
from .labels import counted
from .parts import Panel
from .scene import Scene
from .selection import Outlines


@dataclass(frozen=True)
class View:
    """One state of the program as drawn. `drawn` holds the ids of the ops that have a box of their own."""

    diagram: Panel
    scene: Scene
    drawn: set[int]
    total: int
    dialect: str
    detail: Detail

    @property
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
        self,
        detail: Detail,
        sides: Sequence[Outlines],
        diagrammer: Callable[[Outlines], Diagrammer],
        arranger: Arranger,
        room: Room,
    ) -> None:
        self.detail, self._sides, self._diagrammer = detail, sides, diagrammer
        self._arranger, self._room = arranger, room
        self._drawn: dict[int, tuple[Diagrammer, Panel]] = {}

    def may_fit(self) -> bool:
        return self._fits_by(self._arranger.least_size)

    def fits(self) -> bool:
        return self.may_fit() and self._fits_by(self._arranger.size)

    def overflow(self) -> float:
        return self._room.overflow([self._arranger.size(self._draw(i)[1]) for i in range(len(self._sides))])

    def views(self) -> list[View]:
        views = []
        for index, side in enumerate(self._sides):
            maker, diagram = self._draw(index)
            scene = self._arranger.scene(diagram)
            views.append(View(diagram, scene, maker.drawn, side.total, maker.dialect, self.detail))
        return views

    def _fits_by(self, measure: Callable[[Panel], Size]) -> bool:
        """The larger graph comes first, since it often overflows alone."""
        sizes: list[Size] = [(0, 0)] * len(self._sides)
        for index in sorted(range(len(sizes)), key=lambda index: -self._sides[index].total):
            sizes[index] = measure(self._draw(index)[1])
            if self._room.overflow(sizes) > 1:
                return False
        return True

    def _draw(self, index: int) -> tuple[Diagrammer, Panel]:
        if index not in self._drawn:
            maker = self._diagrammer(self._sides[index])
            self._drawn[index] = maker, maker.diagram()
        return self._drawn[index]
