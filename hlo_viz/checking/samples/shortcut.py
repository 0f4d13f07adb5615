"""Runs a pattern's old and new ops alone, on the sampled values that reach them.

If they give the very same, so does the whole program, and it need not run. That keeps a check's time in
proportion to its steps. The shortcut never says that a step differs: in doubt, whole runs decide.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ...errors import HloVizError
from ...execute.interpreter import Interpreter, TimeLimitError
from ...execute.listening import ObservedInterpreter
from ...ir import CALLS, FUNCTIONS, Block, Op
from ...ir.hazards import hazards_of
from ...rewrite import Step
from ..budget import Budget, work_of
from ..compare.adversary import Adversary
from ..compare.edges import differ_in_sign
from ..compare.floats import beyond, distance
from ..outcomes import Agreement, Silence, Why
from ..programs.arrays import Input, are_identical, with_own_buffers
from ..programs.excerpts import inputs_of
from ..programs.outside import effects_of
from ..programs.program import Program
from ..programs.symbols import symbols_in
from .sampler import BlockExecution, Sampler, Samples
from .store import SampleStore


class _Doubt(Exception):
    """Only a run of the whole program can tell."""


class Shortcut:
    """Judges one step by its own ops. Judging an input also moves its samples on past the step."""

    def __init__(
        self, step: Step, store: SampleStore, program: Callable[[], Program], entry: str, budget: Budget
    ) -> None:
        edit, graph = step.edit, step.graph_before
        self.step, self.store, self.program, self.root = step, store, program, edit.root
        self.operands = inputs_of(edit)
        self.types = [value.type for value in self.operands]
        self.buffers = [place for place, type in enumerate(self.types) if type.kind == "memref"]
        replaced = self.root.results[: len(edit.values)]
        self.old_block = Block(-1, tuple(self.operands), (self.root, Op(-1, "", replaced)))
        self.new_block = Block(-2, tuple(self.operands), (*edit.ops, Op(-1, "", edit.values)))
        old_ops, new_ops = list(self.root.walk()), [op for outer in edit.ops for op in outer.walk()]
        self.old_blocks = [block.id for op in old_ops for block in op.blocks]
        old_calls, new_calls = ({op.id for op in ops if op.name in CALLS} for ops in (old_ops, new_ops))
        self.changes_calls = old_calls != new_calls
        hazards = [hazard for op in (*old_ops, *new_ops) for hazard in hazards_of(op)]
        # Which buffer a result is, what a handle stands for, and what a free does, show only in a whole run.
        self.is_possible = (
            all(type.has_dtype for type in (*self.types, *self.root.result_types))
            and all(type.kind != "memref" for type in self.root.result_types)
            and all(hazard.kind not in ("frees", "global") for hazard in hazards)
            and not self.root.is_terminator
        )
        self.around = [self.root, *graph.ancestors(self.root.id)]
        self.block = graph.placement(self.root.id).block
        self.in_callee = any(op.name in FUNCTIONS and op.attr("sym_name") != entry for op in self.around)
        self.sampler = Sampler(store.needs(step), {block.id for op in new_ops for block in op.blocks})
        self.adversaries = [Adversary(), Adversary()] if hazards or old_calls or new_calls else []
        old_symbols, new_symbols = symbols_in(graph), symbols_in(step.graph_after)
        self.old: Interpreter
        if self.adversaries:
            self.old = ObservedInterpreter(old_symbols, self.adversaries[0], **budget.limits)
        else:
            self.old = Interpreter(old_symbols, **budget.limits)
        self.new = ObservedInterpreter(new_symbols, *self.adversaries[1:], self.sampler, **budget.limits)

    def judge(self, input: Input, budget: Budget, *, allows_drift: bool) -> Agreement | Silence | None:
        """The outcome on this input, or None if only whole runs can tell.

        With `allows_drift`, a few roundings pass, and are not followed further.
        """
        graph = self.step.graph_before
        sampled = self.store.at(graph, input, self.program, budget, in_callee=self.in_callee)
        if sampled is None:
            return None
        sampled.time = None
        self._entered, self._drift = set[int](), 0.0
        try:
            for samples in sampled.variants:
                frames = self._frames(samples)
                for block in self.old_blocks:
                    samples.frames.pop(block, None)
                    samples.gaps.discard(block)
                for frame in frames:
                    self._compare(frame, samples, budget, allows_drift)
                    if len(sampled.variants) == 1 and any(each.met for each in self.adversaries):
                        self.store.meets_hazards = True
                        raise _Doubt
        except TimeLimitError:
            raise
        except (_Doubt, HloVizError):
            return None
        finally:
            self.old.values, self.new.values = {}, {}
        sampled.time = self.step.graph_after.time
        sampled.has_stale_callees |= self.changes_calls
        if sampled.gives_only_nan:
            return Silence(Why.ONLY_NAN)
        return Agreement(self._entered, self._drift, is_exact=not self._drift and not self.old.calls)

    def release(self) -> None:
        self.old.release()
        self.new.release()

    def _frames(self, samples: Samples) -> Sequence[BlockExecution]:
        """The samples of each execution of the step's block."""
        for op in self.around:
            block = self.step.graph_before.placement(op.id).block
            # The block of a reducer and its like may run where the sampler can't see it.
            if block in samples.gaps or (op is not self.root and not op.info.control_flow):
                raise _Doubt
            if block in samples.frames or op.name in FUNCTIONS:
                break
        return samples.frames.get(self.block, ()) if self.block is not None else ()

    def _compare(self, frame: BlockExecution, samples: Samples, budget: Budget, allows_drift: bool) -> None:
        try:
            operands = [frame.find(value, self.root) for value in self.operands]
        except KeyError:
            raise _Doubt from None
        for adversary in self.adversaries:
            adversary.restart(is_high=samples.is_high)
        self.sampler.samples, self.sampler.frame = samples, frame
        old, old_places = self._run(self.old, self.old_block, operands, budget)
        new, new_places = self._run(self.new, self.new_block, operands, budget)
        if old_places != new_places or any(each.fatal or each.has_spread_poison for each in self.adversaries):
            raise _Doubt
        for a, b in zip(old, new, strict=True):
            if not are_identical(a, b):
                self._drift = max(self._drift, _drift_between(a, b, allows_drift))
        self.sampler.save(frame, self.new_block)
        self._entered |= self.old.entered
        self._entered.add(self.block or 0)

    def _run(
        self, interpreter: Interpreter, block: Block, operands: Sequence[Any], budget: Budget
    ) -> tuple[Sequence[Any], list[str]]:
        """The results, the buffers and the effects, and the places of the effects."""
        budget.start(interpreter)
        own = with_own_buffers(self.types, operands) if self.buffers else operands
        results = Interpreter.run_block(interpreter, block, own)
        budget.spend(work_of(interpreter))
        if not (self.buffers or interpreter.printed or interpreter.calls):
            return results, []
        effects = effects_of(interpreter)
        outputs = [*results, *(own[place] for place in self.buffers), *(x for _, x in effects)]
        return outputs, [place for place, _ in effects]


def _drift_between(a: Any, b: Any, is_allowed: bool) -> float:
    if (a.shape, a.dtype) != (b.shape, b.dtype) or differ_in_sign(a, b).any() or beyond(a, b).any():
        raise _Doubt
    drift = float(distance(a, b).max(initial=0))
    if drift and not is_allowed:
        raise _Doubt
    return drift
