"""What a reader has opened and closed, and how much else is drawn."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

_MAX_REVEALED = 400


@dataclass(frozen=True)
class Folds:
    """Ids of ops and groups. One that was `closed_earlier`, in another step, opens if it hides the change."""

    revealed: tuple[int, ...] = ()
    opened: frozenset[int] = frozenset()
    closed: frozenset[int] = frozenset()
    closed_earlier: frozenset[int] = frozenset()

    def reveal(self, op_ids: Iterable[int], opening: Iterable[int] = ()) -> "Folds":
        revealed, opening = tuple(dict.fromkeys((*self.revealed, *op_ids)))[-_MAX_REVEALED:], set(opening)
        return Folds(revealed, self.opened, self.closed - opening, self.closed_earlier - opening)

    def open(self, id: int) -> "Folds":
        return replace(self.reveal((), [id]), opened=self.opened | {id})


NO_FOLDS = Folds()


@dataclass(frozen=True)
class Detail:
    """How much is drawn unasked. The defaults are all there is."""

    # A scalar constant has a box, and is not only a note on its user.
    constants: bool = True
    # How many unchanged ops stand around a change. None is all of a small function.
    context: int | None = None
    # The ops and functions around the block that changed.
    surroundings: bool = True
    # A region that only moved is 2: open, 1: one box, 0: shut, where its op is nested or has many.
    moved: int = 2
    # The most ops of one stage, or parts of one block, that each have a box.
    most: int = 130
    # How many regions and groups deep the drawing goes.
    depth: int = 24
    # An op has only its name, and tags and terminators are left out.
    terse: bool = False
    # Terse, an op still has a word or two beside its name, and the rewritten one has its type.
    remarks: bool = True
