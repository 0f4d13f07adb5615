"""A lowering in which the user chooses each rewrite, and may take it back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ..errors import HloVizError
from ..ir import Graph, Module, Op, Value
from ..ir.collector import collector_paused
from ..ir.syntax import shorten
from .attempt import PatternError, attempt
from .builder import NoMatch
from .driver import AnyPass, run_passes
from .moves import Move, Moves, Rule, rules_of, try_rule
from .pattern import ModulePass
from .recorder import MAX_STEPS, TraceRecorder
from .steps import Declined, Step, Trace
from .whole_module import run_module_pass


@dataclass(frozen=True)
class _Turn:
    """What one undo takes back: a move, or all that the driver did. Only the driver has `declined`."""

    first_step: int
    spent: Sequence[Rule]
    declined: Sequence[Declined] | None = None


class Exploration:
    """The program, the moves made so far and those on offer.

    A history only grows, so an undo replays the edits that stay. No pattern runs again for that.
    """

    def __init__(self, module: Module, passes: Sequence[AnyPass], max_steps: int = MAX_STEPS) -> None:
        self._passes, self._rules = passes, rules_of(passes)
        self._recorder = TraceRecorder(module, max_steps)
        self._turns: list[_Turn] = []
        self._moves: Moves | None = None
        self._trace: Trace | None = None

    @property
    def graph(self) -> Graph:
        return self._recorder.history.now

    @property
    def steps(self) -> Sequence[Step]:
        return self._recorder.steps

    @property
    def moves(self) -> Moves:
        if self._moves is None:
            self._moves = Moves(self.graph, self._playable())
        return self._moves

    @property
    def trace(self) -> Trace:
        """The moves so far as a trace, with a history of its own that later moves can't reach."""
        if self._trace is None:
            declined = self._turns[-1].declined if self._turns else None
            if declined is None and not self._recorder.has_failed and not self.moves:
                declined = self.moves.declined
            # A trace names the passes that ran, and one with no steps claims that they found nothing.
            used = dict.fromkeys(step.pass_name for step in self.steps)
            names = used if declined is None else [each.name for each in self._passes]
            self._trace = self._replayed(len(self.steps)).trace(declined or (), names)
        return self._trace

    def working_trace(self) -> Trace:
        """The steps so far, at no cost. It is good only until the next change."""
        return self._recorder.trace()

    def apply(self, move: Move | int) -> None:
        self._require_no_failure()
        move = move if isinstance(move, Move) else self._move_at(move)
        rule = move._rule
        if rule not in self._playable():
            raise HloVizError(f"{move.pattern} is not on offer here: take a move from this explorer's .moves")
        if rule.pattern is None:
            whole = self._narrowed(rule.pass_index, [rule])
            assert isinstance(whole, ModulePass)
            with self._rolled_back_on_error():
                first_step = len(self.steps)
                run_module_pass(self._recorder, whole)
            self._add_turn(_Turn(first_step, [rule]))
            return
        # The move may have been listed some steps ago, so its pattern looks at the op again.
        op, pattern = self.find(move.op), rule.pattern
        outcome = attempt(pattern, self.graph, op)
        if isinstance(outcome, NoMatch):
            raise HloVizError(f"{pattern.name} no longer applies to this {op.name}: {outcome.reason}")
        with self._rolled_back_on_error():
            first_step = len(self.steps)
            if isinstance(outcome, PatternError):
                self._recorder.fail(rule.owner.name, pattern, op, outcome)
            elif loop := self._recorder.endless_loop(pattern, op):
                self._recorder.fail(rule.owner.name, pattern, op, loop)
            else:
                self._recorder.apply(rule.owner.name, pattern, outcome)
        self._add_turn(_Turn(first_step, ()))

    def finish(self) -> None:
        self._require_no_failure()
        first_step, rules = len(self.steps), self._playable()
        passes = [self._narrowed(index, rules) for index in range(len(self._passes))]
        with self._rolled_back_on_error():
            declined = run_passes(self._recorder, passes).declined
        if len(self.steps) > first_step:
            self._add_turn(_Turn(first_step, [rule for rule in rules if rule.pattern is None], declined))

    def undo(self) -> None:
        if not self._turns:
            raise HloVizError("there is nothing to undo: no move has been made")
        self._rewind(self._turns[-1].first_step)
        self._turns.pop()

    def restart(self) -> None:
        self._rewind(0)
        self._turns.clear()

    def outcomes(self, op: Op) -> list[Move | Declined]:
        """What each pattern that names this op makes of it."""
        graph = self.graph
        if graph.parent(op.id) is None:
            return []
        rules = [rule for rule in self._rules if rule.pattern and rule.pattern.matches(op.name)]
        tried = ((rule, try_rule(rule, graph, op)) for rule in rules)
        return [Declined(op, rule.name, it.reason) if isinstance(it, NoMatch) else it for rule, it in tried]

    def mismatches(self, op: Op) -> list[Declined]:
        """The patterns that are written for other ops."""
        return [
            Declined(op, pattern.name, f"it rewrites only {', '.join(pattern.op_names)}")
            for pattern in (rule.pattern for rule in self._rules)
            if pattern and not pattern.matches(op.name)
        ]

    def why_not(self, op: Op | Value | str) -> list[Declined]:
        op = self.find(op)
        looked = [
            Declined(op, each.pattern, str(each.error)) if isinstance(each, Move) else each
            for each in self.outcomes(op)
            if isinstance(each, Declined) or each.error
        ]
        return looked + self.mismatches(op)

    def find(self, wanted: Op | Value | str) -> Op:
        """The op as it stands now."""
        graph = self.graph
        if isinstance(wanted, Op):
            # After an undo, another order of moves gives the same ids to other ops.
            if wanted.id not in graph or _likeness(graph.header(wanted.id)) != _likeness(wanted):
                raise HloVizError(f"{wanted!r} is not in the program as it stands now")
            return graph.op(wanted.id)
        if isinstance(wanted, Value):
            found = [op for op in graph.module().walk() if wanted in op.results]
        elif isinstance(wanted, str):
            found = [op for op in graph.module().walk() if wanted in _names(op)]
        else:
            kinds = 'an op, its result, or a name such as "%y" or "stablehlo.sort"'
            raise HloVizError(f"expected {kinds}, but got {shorten(repr(wanted))}")
        if not found:
            raise HloVizError(f"no op in the program as it stands now is, or computes, {wanted}")
        if len(found) > 1:
            advice = "give the op itself, from .trace.result.walk()"
            raise HloVizError(f"{wanted} names {len(found):,} ops, the first being {found[0]!r}: {advice}")
        return found[0]

    def _playable(self) -> list[Rule]:
        if self._recorder.has_failed:
            return []
        spent = {rule for turn in self._turns for rule in turn.spent}
        return [rule for rule in self._rules if rule not in spent]

    def _narrowed(self, pass_index: int, rules: Sequence[Rule]) -> AnyPass:
        """A whole-module pass, less the transformations that are not among `rules`."""
        each = self._passes[pass_index]
        if not isinstance(each, ModulePass):
            return each
        return replace(
            each, transforms=[each.transforms[r.index] for r in rules if r.pass_index == pass_index]
        )

    def _move_at(self, index: int) -> Move:
        if not hasattr(index, "__index__"):
            raise HloVizError(f"expected one of .moves, or its index, but got {shorten(repr(index))}")
        try:
            return self.moves[index]
        except IndexError:
            last = len(self.moves) - 1
            choice = f"the moves are numbered 0 to {last}" if self.moves else "no rewrite applies now"
            raise HloVizError(f"there is no move {index}: {choice}") from None

    def _require_no_failure(self) -> None:
        if self._recorder.has_failed:
            raise HloVizError(f"the last step failed, so undo it first. {self.steps[-1].error}")

    @contextmanager
    def _rolled_back_on_error(self) -> Iterator[None]:
        """Takes back the steps made inside if an interrupt or a limit strikes in mid-edit."""
        count = len(self.steps)
        try:
            yield
        except BaseException:
            self._rewind(count)
            raise

    def _add_turn(self, turn: _Turn) -> None:
        self._turns.append(turn)
        self._moves = self._trace = None

    def _rewind(self, count: int) -> None:
        self._recorder = self._replayed(count)
        self._moves = self._trace = None

    def _replayed(self, count: int) -> TraceRecorder:
        recorder = TraceRecorder(self._recorder.history.module, self._recorder.max_steps)
        with collector_paused():
            for step in self.steps[:count]:
                if step.error:
                    recorder.fail(step.pass_name, step.rule or step.pattern, step.edit.root, step.error)
                else:
                    recorder.apply(step.pass_name, step.rule or step.pattern, step.edit)
        return recorder


def _likeness(op: Op) -> object:
    return op.name, op.location, [result.name for result in op.results]


def _names(op: Op) -> set[str]:
    results = {name for result in op.results for name in (str(result), str(result).partition("#")[0])}
    return {op.name, *results}
