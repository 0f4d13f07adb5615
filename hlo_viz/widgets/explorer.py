"""`viz.explore`: the widget in which the user is the driver."""

from collections.abc import Sequence
from typing import Any, Literal

import traitlets

from ..checking import Verdict
from ..exporting.display import Display
from ..ir import Module, Op, Value
from ..ir.phrases import counted
from ..passes import default_passes
from ..rewrite import Declined, ModulePass, Pass, Pattern, Trace
from ..rewrite.driver import as_passes, require_module
from ..rewrite.exploration import Exploration
from ..rewrite.moves import Move
from ..rewrite.recorder import MAX_STEPS
from ..views.explorer_server import ExplorerServer
from ..views.messages import ExplorerState, question
from .base import BaseWidget, Json


def explore(
    module: Module, *passes: Pass | ModulePass | Pattern, max_steps: int = MAX_STEPS, **traits: Any
) -> "Explorer":
    """Choose each rewrite yourself, by mouse or from Python. The passes are those of `viz.trace`.

    The result is an ipywidget with the traits `theme` and `height`. Its `moves`, `apply`, `undo`, `restart`,
    `finish`, `why_not` and `trace` work whether or not it is displayed.
    """
    exploration = Exploration(require_module(module), as_passes(passes or default_passes()), max_steps)
    return Explorer(exploration, **traits)


class Explorer(BaseWidget):
    """The widget that `viz.explore` returns.

    A change only counts up `_edition`. The browser then asks what to show, so a loop in Python draws nothing.
    """

    _view = traitlets.Unicode("explorer").tag(sync=True)
    _edition = traitlets.Int(0).tag(sync=True)
    _state = traitlets.Dict().tag(sync=True)

    def __init__(self, exploration: Exploration, **traits: Any) -> None:
        self._exploration = exploration
        self._current_server: ExplorerServer | None = None
        self._verdicts: dict[int, Verdict] = {}
        self._remark, self._plays = "", False
        super().__init__(**traits)

    def __repr__(self) -> str:
        return f"<Explorer after {counted(len(self._exploration.steps), 'step')}>"

    @property
    def moves(self) -> Sequence[Move]:
        """The rewrites that apply now: by pass, then by benefit, then by place. Empty after a failed step.

        Each has `op`, `pass_name`, `pattern`, `title`, `explanation` and `error`. Finding a move runs its
        pattern, so `moves[0]` stops at the first, while `len(moves)` tries every candidate. Each pass of
        `viz.passes.mlir` is one move on the whole module, and is offered once.
        """
        return self._exploration.moves

    @property
    def trace(self) -> Trace:
        """The steps so far. Later moves leave a trace that you already have as it is.

        Its `declined` is filled in after `finish`, or when no move is left.
        """
        return self._exploration.trace

    def apply(self, move: Move | int) -> None:
        """Make one of `moves`, or the one at this index. A pattern that goes wrong makes a failed step.

        A move that was listed earlier is good for as long as it applies.
        """
        self._exploration.apply(move)
        self._announce("", plays=True)

    def undo(self) -> None:
        """Take back the last move, or all that the last `finish` did."""
        before = list(self._exploration.steps)
        self._exploration.undo()
        undone = before[len(self._exploration.steps) :]
        self._announce(f"Took back {undone[0].title if len(undone) == 1 else counted(len(undone), 'step')}.")

    def restart(self) -> None:
        """Take back every move."""
        self._exploration.restart()
        self._announce("")

    def finish(self) -> None:
        """Let the driver run the passes from here, as `viz.trace` does.

        It goes through them once, so a move is left if a later pass made work for an earlier one. An
        interrupt or the limit on steps leaves the explorer as it was.
        """
        count = len(self._exploration.steps)
        self._exploration.finish()
        self._announce(f"The driver took {counted(len(self._exploration.steps) - count, 'step')}.")

    def why_not(self, op: Op | Value | str) -> list[Declined]:
        """Each pattern that doesn't rewrite this op, and why. A name may be `"%y"` or `"stablehlo.sort"`."""
        return self._exploration.why_not(op)

    def _live_bundle(self) -> tuple[Json, Json]:
        """The widget's output. Its first state goes along, as the kernel may be busy with later cells."""
        self._state = dict(self._current_state())
        return super()._live_bundle()

    @property
    def _server(self) -> ExplorerServer:
        if self._current_server is None:
            self._current_server = ExplorerServer(self._exploration)
            self._current_server.checks.verdicts = self._verdicts
        return self._current_server

    def _displayed(self) -> Display:
        return Display(self._server, max(self._server.last, 0))

    def _servers(self) -> list[object]:
        return [self._server]

    def _stop_work(self) -> None:
        if self._current_server:
            self._current_server.stop_check()

    def _announce(self, remark: str, plays: bool = False) -> None:
        """Tells the browser that the exploration has moved.

        The verdicts of the steps that remain still hold.
        """
        self._stop_work()
        self._verdicts = {i: each for i, each in self._verdicts.items() if i < len(self._exploration.steps)}
        self._current_server, self._remark, self._plays = None, remark, plays
        self._edition += 1

    @question
    def _current_state(self) -> ExplorerState:
        server = self._server
        return {
            "edition": self._edition,
            "count": server.last + 1,
            "failed": server.trace.error is not None,
            "remark": self._remark,
            "plays": self._plays,
            "rows": server.rows(around=max(server.last, 0)),
            "moves": server.moves(0),
            "program": server.program({"step": server.last, "room": (820, 520, False)}),
        }

    @question
    def _act(self, action: Literal["undo", "restart", "finish"] | int) -> None:
        """Does what the reader clicked. A number is that of a move that was offered."""
        if isinstance(action, int):
            self.apply(self._server.offered[action])
        else:
            getattr(self, action)()
