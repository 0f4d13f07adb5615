"""Applies edits to a program's history, and keeps the steps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..errors import HloVizError, LimitError
from ..ir import History, Module, Op
from ..options import advice
from .attempt import PatternError, line_to_blame
from .edit import Edit, ModuleEdit
from .pass_run import PassRun
from .pattern import Pattern
from .steps import Declined, Step, Trace

MAX_STEPS = 100_000
# How often an op's replacement, and that one's replacement, and so on, may be rewritten in turn.
MAX_GENERATIONS = 500


class StepLimitError(LimitError):
    """A trace reached its limit of steps. `trace` holds the steps that were made."""

    def __init__(self, message: str, trace: Trace) -> None:
        super().__init__(message)
        self.trace = trace


class _Ancestry(NamedTuple):
    step: Step
    generation: int
    parent: "_Ancestry | None"


class TraceRecorder:
    def __init__(self, module: Module, max_steps: int = MAX_STEPS) -> None:
        if not isinstance(max_steps, int | np.integer) or max_steps < 0:
            raise HloVizError(f"max_steps is a whole number from 0 up, not {max_steps!r}")
        self.history = History(module)
        self.steps: list[Step] = []
        self.max_steps = max_steps
        self._ancestries: dict[int, _Ancestry] = {}

    @property
    def has_failed(self) -> bool:
        return bool(self.steps) and self.steps[-1].error is not None

    def trace(
        self, declined: Iterable[Declined] = (), pass_names: Iterable[str] = (), notes: Iterable[str] = ()
    ) -> Trace:
        module, now = self.history.module, self.history.now
        return Trace(module, tuple(self.steps), tuple(declined), tuple(pass_names), now, tuple(notes))

    def apply(
        self, pass_name: str, rule: Pattern | str, edit: Edit, pass_run: PassRun | None = None
    ) -> list[Op]:
        """Make the edit a step. Returns the ops whose operands it redirected."""
        if len(self.steps) >= self.max_steps:
            recent = ", ".join(dict.fromkeys(step.pattern for step in self.steps[-20:]))
            problem = f"the trace reached the limit of {self.max_steps:,} steps while applying {recent}"
            cure = advice("raise it with {}", "look for a pattern that matches its own output", max_steps=...)
            raise StepLimitError(f"{problem}; {cure}", self.trace())
        before = self.history.now
        values = edit.redirections
        redirected = self.history.replace(edit.root, edit.ops, values, edit.next_id)
        if isinstance(edit, ModuleEdit) and edit.resources != self.history.resources[-1][1]:
            self.history.resources.append((self.history.time, edit.resources))
        step = Step(
            len(self.steps), pass_name, *_identify(rule), edit, before, self.history.now, None, pass_run
        )
        self.steps.append(step)
        parent = self._ancestries.get(edit.root.id)
        generation = parent.generation if parent else 0
        if isinstance(rule, Pattern):
            if edit.root.id in step.graph_after:
                # A kept op is its own output. While it shrinks, the rewriting is bound to end.
                has_shrunk = _size(step.graph_after.op(edit.root.id)) < _size(edit.root)
                own_generation = generation if has_shrunk else generation + 1
                self._ancestries[edit.root.id] = _Ancestry(step, own_generation, parent)
            self._ancestries.update(dict.fromkeys(edit.origins, _Ancestry(step, generation + 1, parent)))
        return redirected

    def fail(
        self, pass_name: str, rule: Pattern | str, op: Op, error: HloVizError, pass_run: PassRun | None = None
    ) -> None:
        """End the trace with a step that changes nothing."""
        matched = (op,) if isinstance(rule, Pattern) else ()
        edit = Edit(op, (op,), op.results, matched, {}, (), str(error), self.history.next_id)
        now = self.history.now
        self.steps.append(Step(len(self.steps), pass_name, *_identify(rule), edit, now, now, error, pass_run))

    def endless_loop(self, rule: Pattern, op: Op) -> PatternError | None:
        """An error if `op` is the outcome of rewrites that will never end."""
        ancestry = self._ancestries.get(op.id)
        problem = _never_ends(rule, op, ancestry) if ancestry else None
        return PatternError(rule, problem, line_to_blame(rule, self.history.now, op)) if problem else None


def _never_ends(rule: Pattern, op: Op, latest: _Ancestry) -> str | None:
    patterns: list[str] = []
    ancestry: _Ancestry | None = latest
    while ancestry:
        step, earlier = ancestry.step, ancestry.step.edit.root
        patterns.append(step.pattern)
        if step.rule is rule and (earlier is op or _is_same(earlier, op)):
            names = list(dict.fromkeys(reversed(patterns)))
            if len(names) > 1:
                who = f"{' and '.join(names)} undo each other"
            else:
                who = f"it {'keeps' if earlier.id == op.id else 'rebuilds'} the op it matched"
            return f"{who}: this {op.name} is back as it was in step {step.index + 1}"
        ancestry = ancestry.parent
    if latest.generation < MAX_GENERATIONS:
        return None
    names = list(dict.fromkeys(patterns))
    who = f"{' and '.join(names)} rewrote {'their' if len(names) > 1 else 'its'} own output"
    return f"{who} up to the limit of {MAX_GENERATIONS} times; decline the ops that are already rewritten"


def _size(op: Op) -> int:
    return sum(1 for _ in op.walk())


def _identify(rule: Pattern | str) -> tuple[str, str, Pattern | None]:
    return (rule.name, rule.title, rule) if isinstance(rule, Pattern) else (rule, rule, None)


def _is_same(a: Op, b: Op) -> bool:
    same_head = (a.name, a.operands, a.result_types) == (b.name, b.operands, b.result_types)
    return same_head and not a.regions and a.attributes == b.attributes
