"""`viz.explore`: the widget in which the user is the driver."""

from collections.abc import Callable, Sequence
from typing import Any

import traitlets

from ..draw.figure import Figure
from ..draw.labels import counted
from ..errors import HloVizError
from ..ir import Module, Op, Value
from ..passes import default_passes
from ..rewrite import Declined, ModulePass, Pass, Pattern, Trace
from ..rewrite.driver import as_passes, require_module
from ..rewrite.exploration import Exploration
from ..rewrite.moves import Move
from ..rewrite.recorder import MAX_STEPS
from .answering import AnsweringWidget, Json
from .explorer_guide import QUESTIONS, Guide


def explore(
    module: Module, *passes: Pass | ModulePass | Pattern, max_steps: int = MAX_STEPS, **traits: Any
) -> "Explorer":
    """Choose each rewrite yourself, by mouse or from Python. The passes are those of `viz.trace`.

    The result is an ipywidget with the traits `theme` and `height`.
    """
    exploration = Exploration(require_module(module), as_passes(passes or default_passes()), max_steps)
    return Explorer(exploration, **traits)


class Explorer(AnsweringWidget):
    """A change only counts up `_edition`. The browser then asks, so a loop in Python draws nothing."""

    _view = traitlets.Unicode("explorer").tag(sync=True)
    _edition = traitlets.Int(0).tag(sync=True)
    _opening = traitlets.Dict().tag(sync=True)

    def __init__(self, exploration: Exploration, **traits: Any) -> None:
        self._exploration = exploration
        self._current_guide: Guide | None = None
        self._verdicts: list[Json] = []
        self._news: Json = {"remark": "", "plays": False}
        super().__init__(**traits)

    def __repr__(self) -> str:
        return f"<Explorer after {counted(len(self._exploration.steps), 'step')}>"

    @property
    def moves(self) -> Sequence[Move]:
        """The rewrites that apply now, in the driver's order. Empty after a failed step."""
        return self._exploration.moves

    @property
    def trace(self) -> Trace:
        """The steps so far. Later moves leave a trace that you already have as it is."""
        return self._exploration.trace

    def apply(self, move: Move | int) -> None:
        """Make one of `moves`, or the one at this index. A pattern that goes wrong makes a failed step."""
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
        """Let the driver run the passes from here, as `viz.trace` does."""
        count = len(self._exploration.steps)
        self._exploration.finish()
        self._announce(f"The driver took {counted(len(self._exploration.steps) - count, 'step')}.")

    def why_not(self, op: Op | Value | str) -> list[Declined]:
        """Each pattern that doesn't rewrite this op, and why. A name may be `"%y"` or `"stablehlo.sort"`."""
        return self._exploration.why_not(op)

    def close(self) -> None:
        self._drop_guide()
        super().close()

    def _live_bundle(self) -> tuple[Json, Json]:
        """The first state goes along, because the kernel may be busy with later cells."""
        self._opening = self._state()
        return super()._live_bundle()

    def _figure(self) -> Figure:
        return self._guide.figure()

    def _drop_guide(self) -> None:
        if self._current_guide:
            self._current_guide.stop_check()
        self._current_guide = None

    @property
    def _guide(self) -> Guide:
        if self._current_guide is None:
            self._current_guide = Guide(self._exploration, self._verdicts)
        return self._current_guide

    def _state(self) -> Json:
        return self._guide.state() | self._news | {"edition": self._edition}

    def _announce(self, remark: str, plays: bool = False) -> None:
        del self._verdicts[len(self._exploration.steps) :]
        self._drop_guide()
        self._news = {"remark": remark, "plays": plays}
        self._edition += 1

    def _answerer(self, kind: str) -> Callable[..., Any]:
        def answer(edition: int, **arguments: Any) -> Any:
            if edition != self._edition:
                raise HloVizError("The program has changed.")
            if kind in QUESTIONS:
                return getattr(self._guide, kind)(**arguments)
            if kind == "apply":
                return self.apply(self._guide.offered[arguments["move"]])
            return {"undo": self.undo, "restart": self.restart, "finish": self.finish}[kind]()

        return self._state if kind == "state" else answer
