"""Some graphs at one level of detail, drawn only as far as it takes to tell whether they fit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from ...ir import Value
from ...ir.phrases import counted
from ..graph.diagram import Diagrammer
from ..graph.parts import Panel
from ..graph.scene import ADVANCE, SMALL_TEXT, Scene
from ..graph.scene_building import Arranger, Spacing
from ..words.code import Coder
from ..words.names import ShownNames
from ..words.phrases import Manner
from ..words.wording import Wording
from .fitting import Room, Size
from .folds import NO_FOLDS, Detail, Folds
from .selection import Outlines, Overview

_WIDEST_LINE, _NARROWED_LINE, _NARROWEST_LINE = 66, 44, 24
_WIDEST_IN_A_FILE, _HIGHER_THAN_A_SCREEN = 88, 1000
_WIDTH_OF_FRAMES = 84  # What the margins and a few frames around a box take of a pane's width.


@dataclass(frozen=True)
class DrawnState:
    """One state of the program as drawn.

    `drawn` holds the ids of the ops that have a box of their own, and `shown` counts all that are in one.
    Of the others, the graph's folds count `folded`.
    """

    diagram: Panel
    scene: Scene
    drawn: set[int]
    shown: int
    folded: int
    total: int
    dialect: str
    detail: Detail
    side: str = ""

    @cached_property
    def size(self) -> tuple[float, float]:
        return self.scene.bounds[2:]

    @property
    def notice(self) -> str:
        """The sentences under the graph, which say what is left out of it."""
        sentences = []
        of_all, hidden = f"of {counted(self.total, 'op')}", self.total - self.shown
        side = f"{self.side}: " if self.side else ""
        if hidden:
            sentence = f"{side}{hidden:,} {of_all} {'is' if hidden == 1 else 'are'} left out"
            if 0 < self.folded < hidden:
                sentence += f": {self.folded:,} here, and {hidden - self.folded:,} elsewhere in the program"
            sentences.append(f"{sentence}.")
        elif any(box.kind == "group" for box in self.scene.boxes.values()):
            sentences.append(f"{side}{len(self.drawn):,} {of_all} have a box of their own.")
        ops = (box.ops[0] for key, box in self.scene.boxes.items() if key.startswith("o") and box.ops)
        if self.dialect and (self.detail.terse or any(op.dialect == self.dialect for op in ops)):
            bare = f"Bare names are {self.dialect} ops."
            sentences.append("Most names omit their dialect." if self.detail.terse else bare)
        return " ".join(sentences)


class Drafter:
    """Makes the drafts of one drawing, which share their names, their diagrams and their placed panels.

    `dialect` is left off its ops' names, but for those `in_full`.
    `letters` are names that some values have already.
    """

    def __init__(
        self,
        sides: Sequence[tuple[Outlines, Coder]],
        select: Callable[[Outlines, Detail, Folds], Overview],
        room: Room,
        dialect: str,
        in_full: frozenset[int],
        letters: Mapping[Value, str],
    ) -> None:
        self._sides, self._select, self._room = sides, select, room
        self._dialect, self._in_full = dialect, in_full
        self._across = room.width / (len(sides) if room.is_shared else 1)
        self._new_names = partial(ShownNames, [outlines.graph for outlines, _ in sides], letters)
        self._arrangers, self._names = cache(Arranger), self._new_names()
        self._diagrammers: dict[object, Diagrammer] = {}
        self._wordings: defaultdict[object, list[Wording]] = defaultdict(list)

    def draft(self, detail: Detail, folds: Folds = NO_FOLDS) -> Draft:
        widest = _WIDEST_LINE if self._room.height < _HIGHER_THAN_A_SCREEN else _WIDEST_IN_A_FILE
        columns = min(int((self._across - _WIDTH_OF_FRAMES) / (ADVANCE * SMALL_TEXT[0])), widest)
        if detail.narrow == 1:
            columns = min(columns - 8, _NARROWED_LINE)
        elif detail.narrow > 1:
            columns = _NARROWEST_LINE
        columns = max(columns, _NARROWEST_LINE)
        manner = Manner(detail, columns, "" if detail.noise else self._dialect, self._in_full)
        diagrammers = [self._diagrammer(outlines, detail, folds) for outlines, _ in self._sides]
        spacing = Spacing(
            gap=17 if detail.terse else 22,
            widest_row=min(max(self._across - 70, 250), 820),
            numbers_ports=not detail.terse,
            least_abreast=1 if detail.narrow == 1 and detail.most <= 1 else 2,
        )
        word = cache(partial(self._wording, manner))
        return Draft(manner, folds, diagrammers, word, self._arrangers(spacing), self._room)

    def finished(self, draft: Draft) -> Draft:
        """Draws the chosen draft again with fresh letters, if the dropped ones used the alphabet up."""
        if not self._names.is_crowded:
            return draft
        self._names = self._new_names()
        self._wordings.clear()
        again = self.draft(draft.detail, draft.folds)
        return again if again.overflow() <= max(draft.overflow(), 1) else draft

    def _diagrammer(self, outlines: Outlines, detail: Detail, folds: Folds) -> Diagrammer:
        selection = self._select(outlines, detail, folds)
        return self._diagrammers.setdefault((outlines.graph, selection.key), Diagrammer(selection))

    def _wording(self, manner: Manner, diagrammer: Diagrammer) -> Wording:
        """Words a diagram, or reuses the words of an equal one, as most details do from the last."""
        detail, graph = manner.detail, diagrammer.graph
        lines = detail.lines if diagrammer.has_code else min(detail.lines, 3)
        alike = self._wordings[
            graph, manner.columns, detail.noise, detail.terse, detail.remarks, detail.narrow, lines
        ]
        for wording in alike:
            if wording.diagrammer is diagrammer or wording.diagrammer.diagram == diagrammer.diagram:
                return wording
        coder = next(coder for outlines, coder in self._sides if outlines.graph is graph)
        alike.append(Wording(diagrammer, manner, self._names, coder))
        return alike[-1]


class Draft:
    """One try at a drawing. It is measured without words, then with them, and only then by Graphviz."""

    def __init__(
        self,
        manner: Manner,
        folds: Folds,
        diagrammers: Sequence[Diagrammer],
        word: Callable[[Diagrammer], Wording],
        arranger: Arranger,
        room: Room,
    ) -> None:
        self.detail, self.folds, self._dialect = manner.detail, folds, manner.dialect
        self._diagrammers, self._word, self._arranger, self._room = diagrammers, word, arranger, room
        self._sizes: list[Size] = [(0, 0)] * len(diagrammers)

    def may_fit(self) -> bool:
        return self._fits_by(self._size_without_words) and self._fits_by(self._least_size)

    def fits(self) -> bool:
        return self.may_fit() and self._fits_by(self._size)

    def may_fit_narrowed(self) -> bool:
        """Whether shorter lines are worth a try. Far context goes before any line is broken."""
        has_long_lines = self.detail.terse or any(each.has_code for each in self._diagrammers)
        is_too_tall = self._room.overflow([(0, height) for _, height in self._sizes]) > 1
        return (
            has_long_lines and not is_too_tall and not self.detail.noise and (self.detail.context or 0) <= 2
        )

    def overflow(self) -> float:
        return self._room.overflow(list(map(self._size, self._diagrammers)))

    def views(self) -> list[DrawnState]:
        return list(map(self._view, self._diagrammers))

    def _view(self, source: Diagrammer) -> DrawnState:
        diagram = self._word(source).diagram
        scene = self._arranger.scene(diagram)
        return DrawnState(
            diagram,
            scene,
            source.drawn,
            source.shown,
            source.folded,
            source.total,
            self._dialect,
            self.detail,
        )

    def _size_without_words(self, source: Diagrammer) -> Size:
        return self._arranger.least_size(source.diagram)

    def _least_size(self, source: Diagrammer) -> Size:
        return self._arranger.least_size(self._word(source).diagram)

    def _size(self, source: Diagrammer) -> Size:
        return self._arranger.size(self._word(source).diagram)

    def _fits_by(self, measure: Callable[[Diagrammer], Size]) -> bool:
        """Whether the graphs fit by this measure. The larger comes first, since it may overflow alone."""
        for index, source in sorted(enumerate(self._diagrammers), key=lambda pair: -pair[1].total):
            if self._room.overflow(self._sizes) <= 1:
                self._sizes[index] = measure(source)
        return self._room.overflow(self._sizes) <= 1
