"""Answers the explorer's questions about one state of an exploration. explorer-protocol.ts has the shapes."""

from ..draw.figure import Figure, legend, module_figure
from ..draw.focus import WHOLE_MODULE, Folds
from ..draw.storyboard import NO_FOLDS, View
from ..ir.syntax import shorten
from ..rewrite import Declined
from ..rewrite.exploration import Exploration
from ..rewrite.moves import Move
from . import inspection
from .judging import Input
from .narrator import Json, Narrator, pane

QUESTIONS = ("program", "frame", "morph", "rows", "moves", "details", "unfold", "check", "stop_check")
MOVES_AT_A_TIME = 50
_SEARCH_SECONDS = 0.15
_MAX_DECLINED = 50
_LONGEST_PREVIEW = 400


class Guide:
    """`verdicts` are those of the first steps, as far as an earlier state had the same steps."""

    def __init__(self, exploration: Exploration, verdicts: list[Json]) -> None:
        self._exploration, self._verdicts = exploration, verdicts
        self._graph = graph = exploration.graph
        self._narrator = Narrator(exploration.working_trace())
        self._last = len(exploration.steps) - 1
        # A small program is drawn whole, so that a morph ends in the very picture that follows it.
        is_small = self._narrator.board.census.inside(graph.root, graph) <= WHOLE_MODULE
        self._always_shown = [op.id for op in graph.module().walk()][1:] if is_small else []
        # The browser names a move by its place here.
        self.offered: list[Move] = []

    def state(self) -> Json:
        return {
            "count": self._last + 1,
            "failed": self._narrator.trace.error is not None,
            "rows": self._narrator.rows(around=max(self._last, 0)),
            "moves": self.moves(0),
            "program": self.program(),
        }

    def program(self, folds: Json | None = None, focus: int | None = None) -> Json:
        """The program as it stands, with the words of the step that made it so."""
        view = self._view(Folds.from_json(folds), focus)
        step = self._narrator.trace[-1] if self._narrator.trace else None
        key = legend([view.scene])
        return {
            "step": max(self._last, 0),
            "title": step.title + " (failed)" * bool(step.error) if step else "",
            "explanation": step.explanation if step else "",
            "source": step.source if step else "",
            "failed": bool(step and step.error),
            "notice": f"Showing {len(view.drawn):,} of {view.total:,} ops." if view.hidden else "",
            "picture": None,
            "panes": [pane("", view)],
            "legend": {"markup": key.markup, "width": key.width, "height": key.height},
        }

    def figure(self) -> Figure:
        return module_figure(self._view(NO_FOLDS, None), self._graph)

    def frame(self, step: int, folds: Json | None = None, input: Input = None) -> Json:
        return self._narrator.frame(step, self._widened(step, Folds.from_json(folds)).as_json(), input)

    def morph(self, step: int, folds: Json | None = None) -> Json:
        return self._narrator.morph(step, self._widened(step, Folds.from_json(folds)).as_json())

    def rows(self, query: str = "", start: int = 0, around: int | None = None) -> Json:
        return self._narrator.rows(query, start, around)

    def moves(self, start: int) -> Json:
        """A page of moves, or what of it is found in a moment. `untried` candidates may give more."""
        moves, end = self._exploration.moves, start + MOVES_AT_A_TIME
        moves.search(end, _SEARCH_SECONDS)
        return {
            "start": start,
            "size": MOVES_AT_A_TIME,
            "moves": [self._offer(move) for move in moves.found[start:end]],
            "found": len(moves.found),
            "untried": moves.untried,
            "declined": [
                {"op": each.op.id, "label": inspection.headline(each.op), "reason": each.reason}
                for each in moves.declined[:_MAX_DECLINED]
            ],
            "declinedCount": len(moves.declined),
        }

    def details(self, step: int | None, what: str, target: int) -> Json | None:
        """With no `step`, of the program as it stands, and then with what each pattern says of the op."""
        if step is not None:
            return self._narrator.details(step, what, target)
        if what == "value":
            return inspection.value_details([self._graph], target)
        details = inspection.op_details(self._narrator.trace, None, [self._graph], target)
        if details is None:
            return None
        op = self._graph.op(target)
        outcomes = self._exploration.outcomes(op)
        return details | {
            "prospects": {
                "moves": [self._offer(each) for each in outcomes if isinstance(each, Move)],
                "refusals": [_refusal(each) for each in outcomes if isinstance(each, Declined)],
                "mismatches": [_refusal(each) for each in self._exploration.mismatches(op)],
            }
        }

    def unfold(self, step: int | None, folds: Json, focus: int | None, what: str, target: int) -> Json:
        opened = Folds.from_json(folds)
        if step is not None:
            return self._narrator.unfold(step, self._widened(step, opened).as_json(), what, target)
        shown = self._view(opened, focus).drawn
        return inspection.unfolded(None, [self._graph], shown, opened, what, target).as_json()

    def check(self, start: int, patient: bool = False) -> Json:
        is_paused = False
        if start >= len(self._verdicts):
            answer = self._narrator.check(len(self._verdicts), patient)
            self._verdicts += answer["verdicts"]
            is_paused = answer["paused"]
        return {"verdicts": self._verdicts[start:], "paused": is_paused}

    def stop_check(self) -> None:
        self._narrator.stop_check()

    def _view(self, folds: Folds, focus: int | None) -> View:
        board = self._narrator.board
        if focus is not None:
            return board.spotlight(self._graph, focus, folds)
        if self._last < 0:
            return board.overview(self._graph, folds)
        return self._narrator.views(self._last, self._widened(self._last, folds))[1]

    def _widened(self, step: int, folds: Folds) -> Folds:
        return folds.reveal(self._always_shown) if step == self._last else folds

    def _offer(self, move: Move) -> Json:
        self.offered.append(move)
        return {
            "move": len(self.offered) - 1,
            "op": move.op.id if self._graph.parent(move.op.id) else None,
            "pass": move.pass_name,
            "title": move.title,
            "subject": inspection.headline(move.op),
            "preview": shorten(move.explanation, _LONGEST_PREVIEW),
            "fails": move.error is not None,
        }


def _refusal(declined: Declined) -> Json:
    return {"pattern": declined.pattern, "reason": declined.reason}
