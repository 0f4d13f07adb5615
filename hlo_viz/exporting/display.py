"""What is to be drawn: a trace, and all that a reader can set about it."""

from dataclasses import dataclass, field
from typing import Literal

from ..views.messages import Mode, Shown
from ..views.server import TraceServer
from .sheets import Sheet

ExportMode = Literal[Mode, "before", "after"]


@dataclass(frozen=True)
class Display:
    """What a widget shows. Its change, counterexample and time belong to `step` alone.

    `shows_its_input` is true of a lab, whose arrays stand in its controls. `title` names an op that is
    drawn alone.
    """

    server: TraceServer
    step: int = 0
    mode: ExportMode = "compare"
    shown: Shown = field(default_factory=lambda: Shown())
    has_verdicts: bool = True
    sheet: Sheet = field(default_factory=Sheet)
    shows_its_input: bool = False
    shares_source: bool = False
    title: str = ""

    def shown_at(self, index: int) -> Shown:
        """What the reader has set, as it stands once they have turned to this step."""
        shown = self.shown.copy()
        if index != self.step:
            shown.pop("time", None)
            shown.pop("change", None)
            if folds := shown.get("folds"):
                closed = [*folds["closed"], *folds["closedEarlier"]]
                shown["folds"] = {**folds, "revealed": [], "closed": [], "closedEarlier": closed}
            if shown.get("input") == "counterexample":
                shown["input"], shown["values"] = None, False
        return shown
