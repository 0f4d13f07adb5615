"""Answers the explorer's questions about one state of an exploration."""

from ..draw.select.draft import DrawnState
from ..draw.select.fitting import Room
from ..draw.trace_scenes import PAGE
from ..ir.syntax import shorten
from ..rewrite import Declined
from ..rewrite.exploration import Exploration
from ..rewrite.moves import Move
from . import inspection
from .messages import Details, FoldState, Frame, MoveOffer, MovePage, Refusal, Viewpoint, What, question
from .server import TraceServer, declined_ops, fold_state, folds_of, frame_of

MOVES_AT_A_TIME = 50
_SEARCH_SECONDS = 0.15
_MAX_DECLINED = 50
_LONGEST_PREVIEW = 400


class ExplorerServer(TraceServer):
    """A server that tells of the steps so far, and also of the program as it stands and its moves.

    A `focus` is an op whose surroundings are to be drawn.
    """

    def __init__(self, exploration: Exploration) -> None:
        super().__init__(exploration.working_trace())
        self._exploration, self._graph = exploration, exploration.graph
        self.last = len(exploration.steps) - 1
        # The browser names a move by its place here.
        self.offered: list[Move] = []

    @question
    def program(self, viewpoint: Viewpoint, focus: int | None = None) -> Frame:
        """The program as it stands, with the words of the step that made it so."""
        view = self._view(viewpoint, focus)
        return frame_of(self.step(-1), {"": view}, view.notice)

    @question
    def moves(self, start: int) -> MovePage:
        """A page of moves, or what of it is found in a moment."""
        search, end = self._exploration.moves, start + MOVES_AT_A_TIME
        search.search(end, _SEARCH_SECONDS)
        return {
            "start": start,
            "size": MOVES_AT_A_TIME,
            "moves": [self._offer(move) for move in search.found[start:end]],
            "found": len(search.found),
            "untried": search.untried,
            "declined": declined_ops(search.declined[:_MAX_DECLINED]),
            "declinedCount": len(search.declined),
        }

    @question
    def program_details(self, what: What, target: int) -> Details | None:
        """An op's card, with what each pattern says of the op."""
        if what == "value":
            return inspection.value_details([self._graph], target)
        if details := inspection.op_details(self.trace, None, [self._graph], target):
            op = self._graph.op(target)
            outcomes = self._exploration.outcomes(op)
            details["prospects"] = {
                "moves": [self._offer(each) for each in outcomes if not isinstance(each, Declined)],
                "refusals": [_refusal(each) for each in outcomes if isinstance(each, Declined)],
                "mismatches": [_refusal(each) for each in self._exploration.mismatches(op)],
            }
        return details

    @question
    def program_unfold(self, viewpoint: Viewpoint, focus: int | None, what: What, target: int) -> FoldState:
        shown, folds = self._view(viewpoint, focus).drawn, folds_of(viewpoint.get("folds"))
        return fold_state(inspection.unfolded([self._graph], shown, folds, what, target))

    def _view(self, viewpoint: Viewpoint, focus: int | None) -> DrawnState:
        """The graph around `focus`, or else around the last step, so that its morph ends in this picture."""
        if focus is None:
            return [*self.panes(viewpoint)[0].values()][-1]
        room = Room(*viewpoint.get("room", PAGE))
        return self.scenes.spotlight(self._graph, focus, folds_of(viewpoint.get("folds")), room)

    def _offer(self, move: Move) -> MoveOffer:
        self.offered.append(move)
        return {
            "move": len(self.offered) - 1,
            "op": move.op.id if self._graph.parent(move.op.id) else None,
            "passName": move.pass_name,
            "title": move.title,
            "subject": inspection.headline(move.op),
            "preview": shorten(move.explanation, _LONGEST_PREVIEW),
            "fails": move.error is not None,
        }


def _refusal(declined: Declined) -> Refusal:
    return {"pattern": declined.pattern, "reason": declined.reason}
