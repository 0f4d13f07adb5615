"""What a reader has opened and closed, and how much else is drawn."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf

_MAX_REVEALED = 400


@dataclass(frozen=True)
class Folds:
    """The ids of the ops and groups that a reader has revealed, opened and closed.

    One that was `closed_earlier`, in another step, opens if it hides the change.
    """

    revealed: tuple[int, ...] = ()
    opened: frozenset[int] = frozenset()
    closed: frozenset[int] = frozenset()
    closed_earlier: frozenset[int] = frozenset()

    def reveal(self, op_ids: Iterable[int], opening: Iterable[int] = ()) -> "Folds":
        revealed = tuple(dict.fromkeys((*self.revealed, *op_ids)))[-_MAX_REVEALED:]
        opening = set(opening)
        return Folds(revealed, self.opened, self.closed - opening, self.closed_earlier - opening)

    def open(self, id: int) -> "Folds":
        return replace(self.reveal((), [id]), opened=self.opened | {id})


NO_FOLDS = Folds()


@dataclass(frozen=True)
class Detail:
    """How much of a graph is drawn unasked. The defaults draw everything."""

    # Noise is drawn: a box for each scalar constant, the commonest dialect, and names that a machine made.
    noise: bool = True
    # How many unchanged ops stand around a change. None is all of a small function.
    context: int | None = None
    # The ops and functions around the block that changed.
    surroundings: bool = True
    # A region that only moved is 2: open, 1: one box, 0: shut, where its op is nested or has many.
    moved: int = 2
    # A fusion, a comparator or another region that is no loop or branch is open, and not only its code.
    bodies: bool = True
    # An op has one line, and names an operand that would else be a tag.
    terse: bool = False
    # The most ops of one stage, or parts of one block, that each have a box. At 0, the stages share one.
    most: int = 130
    # The most lines of code in a box.
    lines: int = 14
    # How many regions and groups deep the drawing goes.
    depth: float = inf
    # A terse op still has a word or two of its attributes, and a block says how many ops it hides.
    remarks: bool = True
    # Lines are 0: as long as the room allows, 1: broken early, 2: as short as they can be.
    narrow: int = 0

    @property
    def of_structure(self) -> "Detail":
        """This detail, without the fields that change only the words in the boxes."""
        return replace(self, lines=0, narrow=0)

    @property
    def has_depth_limit(self) -> bool:
        return self.depth < inf
