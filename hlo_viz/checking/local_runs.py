"""Compares a step's old and new ops alone, on the sampled values that reach them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ..errors import HloVizError
from ..execute.interpreter import Interpreter, TimeLimitError
from ..execute.running import own_copy
from ..ir import Block, Graph, Op, Value
from ..rewrite import Step
from .checked_function import ENOUGH_WORK, CheckedFunction, symbols_in, with_own_buffers
from .comparison import Comparison
from .edges import has_special
from .pairs import ONLY_NAN, PRINTED, UNDEFINED, is_only_nan, require_as_many
from .runs import Run, is_inconclusive
from .sampling import Frame, Frames, Sampler, inputs_of
from .verdicts import Counterexample, Verdict, counted, different, same, unchecked

# Following each value all the way to an output would take quadratic time.
_MAX_DEAD_OPS = 64


class LocalComparison:
    """Comparing also moves the function's samples on to the program after the step.

    `doubts` are the numbers of inputs with a difference that may be an edge. Only whole runs can tell.
    """

    def __init__(self, checked: CheckedFunction, step: Step) -> None:
        edit = step.edit
        self.checked, self.step, self.root = checked, step, edit.root
        self.inputs = inputs_of(edit)
        self.types = [value.type for value in self.inputs]
        self.buffers = [place for place, type in enumerate(self.types) if type.kind == "memref"]
        replaced = self.root.results[: len(edit.values)]
        self.compared = [*replaced, *(self.inputs[place] for place in self.buffers)]
        self.old_block = Block(-1, tuple(self.inputs), (self.root, Op(-1, "", replaced)))
        self.new_block = Block(-2, tuple(self.inputs), (*edit.ops, Op(-1, "", edit.values)))
        self.old = Interpreter(symbols_in(step.graph_before), **checked.settings.limits)
        self.new = Sampler(symbols_in(step.graph_after), checked.needs, **checked.settings.limits)
        self.new.room = checked.room
        self.doubts: set[int] = set()
        self._drift = 0.0

    @property
    def is_possible(self) -> bool:
        """Which buffer a memref result is, or what a handle stands for, shows only in a whole run."""
        results = self.root.result_types
        has_plain_values = all(type.has_dtype for type in (*self.types, *results))
        return has_plain_values and all(type.kind != "memref" for type in results)

    def judge(self, frames: Frames, here: Sequence[Frame]) -> Verdict | None:
        """None if the samples lack a value that the step needs."""
        agreed: set[int] = set()
        lacking: set[int] = set()
        verdict: Verdict | None = None
        work, last_input = 0, None
        for frame in here:
            if agreed and frame.input != last_input and work > ENOUGH_WORK:
                break
            last_input = frame.input
            try:
                operands = [frame.find(value, self.root) for value in self.inputs]
            except KeyError:
                lacking.add(frame.input)
                continue
            if verdict and verdict.status == "different":
                # Later steps still need what the new ops make of this sample.
                with suppress(HloVizError):
                    Run.of(self.new, partial(self._run, self.new_block, operands, frame))
                work += self.new.executed
                continue
            try:
                outcome = self._compare(frame, operands)
            except TimeLimitError:
                agreed.discard(frame.input)
                if not agreed:
                    raise
                break
            work += self.old.executed + self.new.executed
            if outcome is None:
                agreed.add(frame.input)
            elif outcome.reason in (ONLY_NAN, UNDEFINED):
                verdict = verdict or outcome
            else:
                verdict = outcome
                if outcome.status == "unchecked":
                    break
        agreed -= lacking
        if verdict and not (agreed and verdict.reason in (ONLY_NAN, UNDEFINED)):
            return verdict
        return same(len(agreed), self._coverage_note(frames), self._drift) if agreed else None

    def advance(self, frames: Frames, here: Sequence[Frame], *, has_run: bool) -> None:
        """Where the new ops did not run, their results are taken to be the old ones."""
        for old, new in self.step.edit.redirections.items():
            for frame in here if new.id in self.checked.needs.values else ():
                if old.id in frame.values:
                    frame.values.setdefault(new.id, frame.values[old.id])
        for op in self.root.walk():
            for block in op.blocks:
                frames.pop(block.id, None)
        frames.update(self.new.frames)
        self.checked.held_bytes += self.new.held_bytes
        self.new.release()
        if not has_run:
            new_ops = (op for outer in self.step.edit.ops for op in outer.walk())
            self.checked.unsampled.update(block.id for op in new_ops for block in op.blocks)

    def _compare(self, frame: Frame, operands: Sequence[Any]) -> Verdict | None:
        """None if they agree."""
        try:
            old = Run.of(self.old, partial(self._run, self.old_block, operands, None))
        except TimeLimitError:
            raise
        except HloVizError as error:
            return unchecked(error)
        try:
            new = Run.of(self.new, partial(self._run, self.new_block, operands, frame))
            require_as_many(old, new)
        except TimeLimitError:
            raise
        except HloVizError as error:
            if is_inconclusive(error):
                return unchecked(error)
            return different(self._example(frame, old.results, (), error=str(error)))
        new = Run(self.new, partial(self._run, self.new_block, operands, None), new.results, new.print_count)
        special = partial(has_special, operands) if self.checked.is_made_up else None
        found = Comparison(old, new, special, matters=self._matters)
        self.checked.has_drifted |= bool(found.changed)
        self._drift = max(self._drift, found.drift)
        if found.difference:
            result, index = found.difference
            place = str(self.compared[result]) if result < len(self.compared) else PRINTED
            where = {"result": result, "index": index, "place": place}
            return different(self._example(frame, old.results, new.results, **where))
        if found.edge:
            self.doubts.add(frame.input)
        elif found.is_undefined or (operands and is_only_nan(old.results)):
            return unchecked(UNDEFINED if found.is_undefined else ONLY_NAN)
        return None

    def _run(
        self, block: Block, operands: Sequence[Any], frame: Frame | None, interpreter: Interpreter
    ) -> list[Any]:
        own = with_own_buffers(self.types, operands) if self.buffers else operands
        results = self.new.run_within(frame, block, own) if frame else interpreter.run_block(block, own)
        return [*results, *map(own.__getitem__, self.buffers)]

    def _example(
        self, frame: Frame, before: Sequence[Any], after: Sequence[Any], **where: Any
    ) -> Counterexample:
        inputs = (self.checked.inputs or [])[frame.input]
        arrays = own_copy(inputs), own_copy(tuple(before)), own_copy(tuple(after))
        return Counterexample(self.checked.name, *arrays, is_output=False, **where)

    def _matters(self, result: int) -> bool:
        if result >= len(self.compared):
            return True
        value = self.compared[result]
        return value.type.kind == "memref" or _is_live(self.step.graph_before, value)

    def _coverage_note(self, frames: Frames) -> str:
        blocks = [block for op in self.root.walk() if op.info.control_flow for block in op.blocks]
        missed = sum(not frames.get(block.id) for block in blocks)
        return f"no input entered {missed} of its {counted(len(blocks), 'block')}" if missed else ""


def _is_live(graph: Graph, value: Value) -> bool:
    """Whether anything but a few unused ops depends on `value`."""
    pending, seen = [value], set[int]()
    while pending:
        for user in graph.users(pending.pop()):
            has_effects = user.info.effects != "none" or user.info.control_flow
            if not user.results or has_effects or any(v.type.kind == "memref" for v in user.operands):
                return True
            if len(seen) > _MAX_DEAD_OPS:
                return True
            if user.id not in seen:
                seen.add(user.id)
                pending += user.results
    return False
