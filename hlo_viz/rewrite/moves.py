"""The rewrites that apply to one state of a program, found as far as someone asks for them."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import overload

from ..errors import HloVizError
from ..ir import Graph, Op
from .attempt import PatternError, attempt
from .builder import NoMatch
from .driver import AnyPass
from .pattern import ModulePass, Pattern
from .steps import Declined

_MOVES_PRINTED = 20


@dataclass(frozen=True, eq=False)
class Rule:
    """One pattern of a pass, or with no `pattern`, one transformation of a whole-module pass."""

    owner: AnyPass
    pass_index: int
    index: int
    name: str
    pattern: Pattern | None


def rules_of(passes: Sequence[AnyPass]) -> list[Rule]:
    rules: list[Rule] = []
    for pass_index, each in enumerate(passes):
        if isinstance(each, ModulePass):
            rules += [
                Rule(each, pass_index, index, name, None) for index, (name, _) in enumerate(each.transforms)
            ]
        else:
            rules += [Rule(each, pass_index, index, p.name, p) for index, p in enumerate(each.patterns)]
    return rules


@dataclass(frozen=True, eq=False, repr=False)
class Move:
    """A rewrite that applies to `op`. If its pattern goes wrong there, `error` says how."""

    op: Op
    pass_name: str
    pattern: str
    title: str
    explanation: str
    error: HloVizError | None = None
    _rule: Rule = field(kw_only=True)

    def __str__(self) -> str:
        result = f"{self.op.results[0]} = " if self.op.results else ""
        warning = " (fails)" if self.error else ""
        return f"{self.title}: {result}{self.op.name}{warning}"

    def __repr__(self) -> str:
        return f"<Move {self}>"


def try_rule(rule: Rule, graph: Graph, op: Op) -> Move | NoMatch:
    title = rule.pattern.title if rule.pattern else rule.name
    explanation = f"Runs MLIR's {rule.name} pass on the whole module."
    move = Move(op, rule.owner.name, rule.name, title, explanation, _rule=rule)
    if rule.pattern is None:
        return move
    outcome = attempt(rule.pattern, graph, op)
    if isinstance(outcome, NoMatch):
        return outcome
    if isinstance(outcome, PatternError):
        return replace(move, explanation=str(outcome), error=outcome)
    return replace(move, explanation=outcome.explanation)


class Moves(Sequence[Move]):
    """The moves on offer, in the driver's order: by pass, then by benefit, then by place in the program.

    Only running a pattern tells whether it applies, so `moves[0]` runs no more of them than it must.
    """

    def __init__(self, graph: Graph, rules: Sequence[Rule]) -> None:
        self._graph = graph
        self._untried = _candidates(graph, rules)[::-1]
        self.found: list[Move] = []
        self.declined: list[Declined] = []

    @property
    def untried(self) -> int:
        return len(self._untried)

    def search(self, count: float = math.inf, seconds: float = math.inf) -> None:
        """Try candidates until `found` has `count` moves, or the time is up."""
        end = time.monotonic() + seconds
        while self._untried and len(self.found) < count:
            rule, op_id = self._untried[-1]
            op = self._graph.op(op_id)
            outcome = try_rule(rule, self._graph, op)
            self._untried.pop()  # Only now, so that an interrupt skips nothing.
            if isinstance(outcome, Move):
                self.found.append(outcome)
            elif outcome.is_listed:
                self.declined.append(Declined(op, rule.name, outcome.reason))
            if time.monotonic() >= end:
                return

    @overload
    def __getitem__(self, index: int) -> Move: ...
    @overload
    def __getitem__(self, index: slice) -> list[Move]: ...
    def __getitem__(self, index: int | slice) -> Move | list[Move]:
        self.search(math.inf if isinstance(index, slice) or index < 0 else index + 1)
        return self.found[index]

    def __len__(self) -> int:
        self.search()
        return len(self.found)

    def __bool__(self) -> bool:
        self.search(1)
        return bool(self.found)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Moves | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        self.search(_MOVES_PRINTED + 1)
        lines = [f"{index}  {move}" for index, move in enumerate(self.found[:_MOVES_PRINTED])]
        if len(self.found) > _MOVES_PRINTED:
            lines.append("… and more")
        return "\n".join(lines) or "No rewrite applies."


def _candidates(graph: Graph, rules: Sequence[Rule]) -> list[tuple[Rule, int]]:
    def ops_for(rule: Rule) -> Iterator[int]:
        root = graph.root.id
        if rule.pattern is None:
            yield root
            return
        for name, op_ids in graph.history.by_name.items():
            if rule.pattern.matches(name):
                yield from (op_id for op_id in op_ids if op_id != root and op_id in graph)

    def rank(candidate: tuple[Rule, int]) -> tuple[object, ...]:
        rule, op_id = candidate
        return (
            rule.pass_index,
            -rule.pattern.benefit if rule.pattern else 0,
            graph.position(op_id),
            rule.index,
        )

    return sorted(((rule, op_id) for rule in rules for op_id in ops_for(rule)), key=rank)
