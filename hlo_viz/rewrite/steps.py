"""The record of a lowering: a Trace of Steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

from ..errors import HloVizError, NoSuchStepError
from ..ir import Graph, Module, Op
from ..ir.display import Displayable
from ..ir.phrases import counted
from ..ir.syntax import shorten
from .changes import Change, changes_of
from .edit import Edit, ModuleEdit
from .executable import Executable
from .pass_run import PassRun
from .pattern import Pattern


@dataclass(frozen=True)
class Declined:
    """An op that a pattern looked at and left as it was."""

    op: Op
    pattern: str
    reason: str


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Step(Displayable):
    """One application of one pattern. It stores its edit; `before` and `after` are built when asked for.

    A step whose `error` is set changed nothing, and is the last of its trace.
    """

    index: int
    pass_name: str
    pattern: str
    title: str
    rule: Pattern | None
    edit: Edit
    graph_before: Graph
    graph_after: Graph
    error: HloVizError | None = None
    pass_run: PassRun | None = None
    trace: Trace = field(init=False)
    _change: tuple[tuple[Op, ...], tuple[Op, ...]] | None = field(init=False, default=None)

    def __repr__(self) -> str:
        return f"<Step {self.index + 1}: {self.title}. {self.explanation}>"

    @property
    def before(self) -> Module:
        return self.graph_before.module()

    @property
    def after(self) -> Module:
        return self.graph_after.module()

    @property
    def explanation(self) -> str:
        return self.edit.explanation

    @property
    def source(self) -> str:
        """The pattern's code."""
        return self.rule.source if self.rule else ""

    @property
    def matched(self) -> tuple[Op, ...]:
        """The op that was rewritten, then those that the pattern looked at."""
        return self.edit.matched

    @property
    def created(self) -> tuple[Op, ...]:
        return self._created_and_erased()[0]

    @property
    def erased(self) -> tuple[Op, ...]:
        return self._created_and_erased()[1]

    @property
    def origins(self) -> dict[int, int]:
        """For each created op's id, the id of the op in `before` that it came from."""
        return {op.id: self.edit.origins[op.id] for op in self.created if op.id in self.edit.origins}

    @property
    def all_origins(self) -> dict[int, tuple[int, ...]]:
        """For each created op's id, the ids of all ops that went into it, the main one first."""
        if isinstance(self.edit, ModuleEdit):
            return self.edit.all_origins
        return {id: (origin,) for id, origin in self.origins.items()}

    @property
    def changes(self) -> tuple[Change, ...]:
        """The step's connected groups of changed ops. A pattern makes one, and a whole pass may make many."""
        return changes_of(self)

    @property
    def stages(self) -> dict[str, tuple[Op, ...]]:
        """The created ops under the name of the stage that made them."""
        stages: dict[str, list[Op]] = {stage.name: [] for stage in self.edit.stages}
        if stages:
            for op in self.created:
                stages[self.edit.stages[self.stage_of(op)].name].append(op)
        return {name: tuple(ops) for name, ops in stages.items()}

    @property
    def roles(self) -> dict[str, tuple[Op, ...]]:
        """The ops to which the pattern gave each role: any that it only looked at, then in program order."""
        placed = {op.id: (place, op) for place, op in enumerate(self._placed())}
        roles: dict[str, list[Op]] = {}
        for name, id in sorted(dict.fromkeys(self.edit.roles), key=lambda role: placed.get(role[1], [-1])[0]):
            if id in placed or id in self.graph_before:
                roles.setdefault(name, []).append(placed[id][1] if id in placed else self.graph_before.op(id))
        return {name: tuple(ops) for name, ops in roles.items()}

    def stage_of(self, op: Op) -> int:
        """The index of the stage that made `op`."""
        begun = [index for index, stage in enumerate(self.edit.stages) if stage.first_id <= op.id]
        return begun[-1] if begun else 0

    def _created_and_erased(self) -> tuple[tuple[Op, ...], tuple[Op, ...]]:
        if isinstance(self.edit, ModuleEdit):
            return self.edit.created, self.edit.erased
        change = self._change or (
            tuple(op for op in self._placed() if op.id not in self.graph_before),
            tuple(op for op in self.edit.root.walk() if op.id not in self.graph_after),
        )
        object.__setattr__(self, "_change", change)
        return change

    def _placed(self) -> Iterator[Op]:
        return (op for outer in self.edit.ops for op in outer.walk())


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Displayable, Sequence[Step]):
    """The steps of a lowering, in order, and the ops that it declined.

    `notes` tells of patterns that met no op with their name. `executable` is the machine code that a
    real compiler made of `result`, as a function of arrays.
    """

    module: Module
    steps: tuple[Step, ...]
    declined: tuple[Declined, ...]
    pass_names: tuple[str, ...]
    graph: Graph = field(repr=False)
    notes: tuple[str, ...] = ()
    executable: Executable | None = None
    # Whether `viz.reduce` made it, so that its user has seen all of its numbers.
    is_reduced: bool = False

    def __post_init__(self) -> None:
        for step in self.steps:
            object.__setattr__(step, "trace", self)

    def __len__(self) -> int:
        return len(self.steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    @overload
    def __getitem__(self, index: int | str) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Step, ...]: ...
    def __getitem__(self, index: int | str | slice) -> Step | tuple[Step, ...]:
        """A step by its index from 0, or the first one with that title."""
        if isinstance(index, str):
            for step in self.steps:
                if step.title == index:
                    return step
            titles = ", ".join(dict.fromkeys(step.title for step in self.steps))
            raise self._lacks(index, f"the titles are {shorten(titles, 400)}")
        try:
            return self.steps[index]
        except IndexError:
            choices = f"the last is trace[{len(self) - 1}], which is shown as step {len(self)}"
            raise self._lacks(index, choices) from None

    def _lacks(self, index: object, choices: str) -> NoSuchStepError:
        if not self.steps:
            choices = "nothing was rewritten, so this trace has no steps. You can show or export it whole"
        return NoSuchStepError(f"there is no trace[{index!r}]: {choices}")

    def __repr__(self) -> str:
        failed = ", the last one failed" if self.error else ""
        notes = f". {' '.join(self.notes)}" if self.notes else ""
        return f"<Trace of {counted(len(self), 'step')}{failed}, {len(self.declined)} declined{notes}>"

    @property
    def error(self) -> HloVizError | None:
        """Why the trace ended early, if it did."""
        return self.steps[-1].error if self.steps else None

    @cached_property
    def result(self) -> Module:
        """The lowered program. Raises `error` if there is one; `trace[-1].before` is how far it got."""
        if self.error:
            raise self.error
        return self.graph.module()

    def maker(self, op_id: int) -> Step | None:
        """The step that created an op. None for an op of the original program."""
        versions = self.graph.history.versions.get(op_id)
        return self.steps[versions[0].time - 1] if versions and 0 < versions[0].time <= len(self) else None
