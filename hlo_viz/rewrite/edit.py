"""One application of a pattern, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from ..ir import Op, Value


class Stage(NamedTuple):
    """A named part of a step. It holds the ops made from `first_id` up to the next stage's."""

    name: str
    caption: str
    first_id: int


@dataclass(frozen=True, slots=True)
class Edit:
    """What one step puts in the place of one op.

    `ops` take the place of `root`, and `values` that of its results (none, if those are unused). `origins`
    maps each new op's id to the op that it came from. `roles` pairs a role with an op's id.
    """

    root: Op
    ops: tuple[Op, ...]
    values: tuple[Value, ...]
    matched: tuple[Op, ...]
    origins: dict[int, int]
    stages: tuple[Stage, ...]
    explanation: str
    next_id: int
    roles: tuple[tuple[str, int], ...] = ()

    @property
    def redirections(self) -> dict[Value, Value]:
        return {old: new for old, new in zip(self.root.results, self.values, strict=False) if old is not new}


@dataclass(frozen=True, slots=True, kw_only=True)
class ModuleEdit(Edit):
    """A change of the whole module. `root` and `ops` share all that did not change."""

    created: tuple[Op, ...]
    erased: tuple[Op, ...]
    all_origins: dict[int, tuple[int, ...]]
    resources: str
    doubt: str = ""
