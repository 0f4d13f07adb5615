"""The worklist driver: highest benefit first, then program order, until no pattern applies."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush

from ..errors import HloVizError
from ..ir import Module, Op
from ..ir.collector import collector_paused
from ..ir.phrases import type_in_words
from ..ir.positions import Position
from ..ir.syntax import shorten
from ..ir.torch_models import torch_advice
from ..mlir.reading.op_names import is_python_name, likely_op
from .attempt import PatternError, attempt
from .builder import NoMatch
from .edit import Edit
from .pattern import ModulePass, Pass, Pattern
from .recorder import TraceRecorder
from .steps import Declined, Trace
from .whole_module import run_module_pass

AnyPass = Pass | ModulePass
_LOOSE = "your patterns"


def as_passes(given: Iterable[object]) -> list[AnyPass]:
    """The arguments of `viz.trace` as passes. Loose patterns that stand next to each other form one."""
    passes: list[AnyPass] = []
    loose: list[Pattern] = []
    for item in given:
        if isinstance(item, Pattern):
            if not loose:
                passes.append(Pass(_LOOSE, loose))
            loose.append(item)
        elif isinstance(item, Pass | ModulePass):
            passes.append(item)
            loose = []
        else:
            raise HloVizError(f"{shorten(repr(item))} is not a pass or a pattern: {_advice(item)}")
    return passes


def _advice(item: object) -> str:
    if callable(item):
        return "call it, as in viz.passes.unroll_vectors(), or decorate it with @viz.pattern(...)"
    if isinstance(item, list | tuple):
        return "give the passes one by one, as in viz.trace(module, *passes)"
    if isinstance(item, str):
        return f"ours are in viz.passes, and MLIR's own go in viz.passes.mlir({shorten(item)!r})"
    return "take one from viz.passes, or write one with @viz.pattern(...)"


def require_module(module: object) -> Module:
    if not isinstance(module, Module):
        makers = "viz.parse, viz.load, viz.from_jax or viz.example"
        cure = f"make one with {makers}"
        if callable(module):
            cure = "make one with viz.from_jax(f, x), or see what XLA does to it with viz.trace_xla(f, x)"
        cure = torch_advice(module) or cure
        raise HloVizError(f"expected a module, but got {type_in_words(module)}: {cure}")
    return module


def run_passes(recorder: TraceRecorder, passes: Sequence[AnyPass]) -> Trace:
    declined: list[Declined] = []
    notes: list[str] = []
    with collector_paused():
        for each in passes:
            if recorder.has_failed:
                break
            if isinstance(each, ModulePass):
                run_module_pass(recorder, each)
            else:
                worklist = _Worklist(recorder, each)
                declined += worklist.run()
                if not recorder.has_failed:
                    notes += worklist.notes()
    graph = recorder.history.now
    left = [Declined(graph.op(d.op.id), d.pattern, d.reason) for d in declined if d.op.id in graph]
    return recorder.trace(left, [each.name for each in passes], notes)


class _Worklist:
    def __init__(self, recorder: TraceRecorder, rules: Pass) -> None:
        self.recorder, self.rules = recorder, rules
        self.by_op_name: dict[str, list[int]] = {}
        self.heap: list[tuple[int, Position, int, int]] = []
        self.queued: set[tuple[int, int]] = set()
        self.refused: dict[tuple[int, int], NoMatch] = {}
        self.tried: set[int] = set()

    def run(self) -> list[Declined]:
        history = self.recorder.history
        # By name, so that a pass with nothing to do costs nothing, however large the program.
        for name, op_ids in history.by_name.items():
            for rule in self.rules_for(name):
                for op_id in op_ids:
                    self.push(op_id, rule)
        while self.heap and not self.recorder.has_failed:
            started = history.time
            self.drain()
            if history.time > started:
                # A pattern may look arbitrarily far, so any edit may have changed its mind.
                for op_id, rule in self.refused:
                    self.push(op_id, rule)
        graph = history.now
        listed = [key for key, refusal in self.refused.items() if refusal.is_listed and key[0] in graph]
        listed.sort(key=lambda key: graph.position(key[0]))
        return [
            Declined(graph.op(op_id), self.rules.patterns[rule].name, self.refused[op_id, rule].reason)
            for op_id, rule in listed
        ]

    def notes(self) -> Iterator[str]:
        """Notes on patterns that met no op. In a named pass that is usual, so only a likely typo is told."""
        present = [name for name, op_ids in self.recorder.history.by_name.items() if op_ids]
        for rule, pattern in enumerate(self.rules.patterns):
            if rule in self.tried:
                continue
            meant = [name for name in map(likely_op, filter(is_python_name, pattern.op_names)) if name]
            if self.rules.name == _LOOSE:
                short_names = {name.rpartition(".")[2] for name in pattern.op_names}
                meant = [name for name in present if name.rpartition(".")[2] in short_names] or meant
            elif not meant:
                continue
            note = f"The pattern {pattern.name} met no {shorten(' or '.join(pattern.op_names), 100)}"
            yield f"{note}: did you mean {meant[0]!r}?" if meant else f"{note} in this program."

    def rules_for(self, name: str) -> list[int]:
        if name not in self.by_op_name:
            self.by_op_name[name] = [i for i, p in enumerate(self.rules.patterns) if p.matches(name)]
        return self.by_op_name[name]

    def offer(self, op: Op) -> None:
        for rule in self.rules_for(op.name):
            self.push(op.id, rule)

    def push(self, op_id: int, rule: int) -> None:
        placement = self.recorder.history.versions[op_id][-1]
        if placement.op and placement.parent is not None and (op_id, rule) not in self.queued:
            self.queued.add((op_id, rule))
            heappush(self.heap, (-self.rules.patterns[rule].benefit, placement.position, rule, op_id))

    def drain(self) -> None:
        history = self.recorder.history
        while self.heap and not self.recorder.has_failed:
            _, position, rule, op_id = heappop(self.heap)
            self.queued.remove((op_id, rule))
            if history.versions[op_id][-1].position is not position:
                self.push(op_id, rule)  # It moved, or is gone.
                continue
            graph, pattern = history.now, self.rules.patterns[rule]
            op = graph.op(op_id)
            self.tried.add(rule)
            outcome = attempt(pattern, graph, op)
            if isinstance(outcome, NoMatch):
                self.refused[op_id, rule] = outcome
            elif isinstance(outcome, PatternError):
                self.recorder.fail(self.rules.name, pattern, op, outcome)
            elif loop := self.recorder.endless_loop(pattern, op):
                self.recorder.fail(self.rules.name, pattern, op, loop)
            else:
                self.refused.pop((op_id, rule), None)
                self.apply(pattern, outcome)

    def apply(self, pattern: Pattern, edit: Edit) -> None:
        for user in self.recorder.apply(self.rules.name, pattern, edit):
            self.offer(user)
        for outer in edit.ops:
            placed = outer.walk() if outer.regions else (outer,)  # Most ops have no regions to walk.
            for op in placed:
                self.offer(op)
        graph = self.recorder.history.now
        for operand in edit.root.operands:
            if definer := graph.definer(operand):
                self.offer(definer)  # It may have lost its last user.
