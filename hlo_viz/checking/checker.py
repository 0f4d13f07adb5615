"""Judges the steps of a trace.

Running the whole program twice for each step would take quadratic time. So it runs once for each
input, and keeps samples of the values that reach each rewritten op. A step's old and new ops then run
alone on those. Whole runs remain for counterexamples, and for steps that can't be taken in isolation.
A step that agrees so far goes on to `probing.py`, for the inputs that a careful tester would add.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute import gpu
from ..execute.arguments import accept_arguments, default_entry, find_entry
from ..execute.interpreter import MAX_BYTES, MAX_OPS, TimeLimitError, require_limits
from ..execute.running import own_copy, running
from ..ir import Graph, Op
from ..progress import with_progress
from ..rewrite import Step, Trace
from ..rewrite.edit import ModuleEdit
from ..rewrite.validation import verifier_complaint
from .blame import blame
from .cancellation import gross_difference
from .checked_function import CheckedFunction, Settings, reachable, symbols_in
from .examples import ExampleStore
from .executable import compare_with_executable
from .local_runs import LocalComparison
from .probing import Prober
from .proof import Prover
from .reach import block_of, has_gaps, may_run_unseen
from .report import Report
from .runs import arrays_in
from .sampling import Frames, Needs
from .signatures import signature_change
from .verdicts import Verdict, invalid, strictly, unchecked
from .whole_runs import compare_whole

# Following a difference to the outputs costs whole runs, so only the first few get that.
_FOLLOWED_DIFFERENCES = 10


class Checker:
    """Gives verdicts one at a time, and fastest in rising order. `time_limit` is in seconds, for each.

    With `defers_proofs`, a verdict does not wait for the solver: `proofs` then has the work that is left.
    """

    def __init__(
        self,
        trace: Trace,
        arrays: Sequence[Any] = (),
        *,
        entry: str | None = None,
        seed: int = 0,
        device: str = "cpu",
        time_limit: float | None = None,
        max_ops: int = MAX_OPS,
        max_bytes: int = MAX_BYTES,
        strict: bool = False,
        defers_proofs: bool = False,
    ) -> None:
        if not isinstance(trace, Trace):
            raise HloVizError(f"expected a trace, but got a {type(trace).__name__}: make one with viz.trace")
        if not isinstance(seed, int | np.integer):
            raise HloVizError(f"seed must be an integer, not {seed!r}")
        gpu.validate_device(device)
        require_limits(max_ops=max_ops, max_bytes=max_bytes, time_limit=time_limit or 0)
        self.trace, self.seed, self.time_limit, self.strict = trace, int(seed), time_limit, strict
        self._settings = Settings(device, max_ops, max_bytes)
        self._entry, self._given = default_entry(trace.module), None
        if len(arrays) or entry is not None:
            function = find_entry(trace.module, entry)
            self._entry = function.attr("sym_name")
            self._given = own_copy(accept_arguments(function, arrays)) if len(arrays) else None
        self._functions: dict[str, CheckedFunction] = {}
        self._verdicts: dict[int, Verdict] = {}
        self._timed_out: dict[int, float] = {}
        self._differences = 0
        self._prober, self._examples = Prober(len(trace)), ExampleStore()
        self._prover, self._defers_proofs = Prover(), defers_proofs
        self.proofs: dict[int, Callable[[], Verdict]] = {}
        self._involved: list[CheckedFunction] = []
        self._window: Needs | None = None
        self._current: CheckedFunction | None = None
        # The step whose `before` the samples describe. None while one is judged, in case of an interrupt.
        self._upcoming: int | None = 0

    @property
    def inputs(self) -> list[tuple[Any, ...]]:
        """The arguments on which the entry function is run. Empty if it can't be."""
        return self.inputs_within(math.inf if self.time_limit is None else self.time_limit)

    def inputs_within(self, seconds: float) -> list[tuple[Any, ...]]:
        """Like `inputs`, but also empty if no run ends in this time."""
        if self._entry is None:
            return []
        checked = self._checked_function(self._entry)
        if checked.inputs is None:
            self._settings.start_clock(seconds)
            try:
                with running():
                    checked.sample(self._original)
            except HloVizError:
                return []
            if self._upcoming != 0:
                checked.frames = None
        return [own_copy(arguments) for arguments in checked.inputs or ()]

    def verdict(self, index: int, time_limit: float | None = None) -> Verdict:
        """A step that ran out of time is tried again when asked with more."""
        step = self.trace.steps[index]
        limit = next(seconds for seconds in (time_limit, self.time_limit, math.inf) if seconds is not None)
        if step.index in self._verdicts and self._timed_out.get(step.index, math.inf) >= limit:
            return self._verdicts[step.index]
        if self._upcoming != step.index:
            self._drop_samples()
        self._upcoming = None
        self._settings.start_clock(limit)
        try:
            with running():
                verdict = self._judge_and_prove(step)
            self._timed_out.pop(step.index, None)
        except TimeLimitError:
            verdict = unchecked(f"it needs more than the time limit of {limit:g} s; viz.check has none")
            self._timed_out[step.index] = limit
        except HloVizError as error:
            verdict = unchecked(error)
            self._drop_samples()
        self._verdicts[step.index] = verdict
        self._upcoming = step.index + 1
        return verdict

    def executable_verdict(self) -> Verdict | None:
        """On the last program against the machine code made from it, where the trace has that."""
        if self.trace.executable is None or self.trace.error:
            return None
        self._drop_samples()
        self._settings.start_clock(math.inf if self.time_limit is None else self.time_limit)
        given = self._given if self._entry == "main" else None
        try:
            with running():
                return self._kept(compare_with_executable(self.trace, self._checked_function("main"), given))
        except HloVizError as error:
            return unchecked(error)
        finally:
            self._drop_samples()

    def ran_out_of_time(self, index: int) -> bool:
        """Whether the last verdict on this step was "unchecked" only for its time limit."""
        return self.trace.steps[index].index in self._timed_out

    @cached_property
    def _original(self) -> Graph:
        return Graph(self.trace.graph.history, 0)

    @cached_property
    def _called(self) -> dict[str, Op]:
        return reachable(symbols_in(self._original), self._entry) if self._entry else {}

    @cached_property
    def _has_globals(self) -> bool:
        members = (op for block in self.trace.module.op.blocks for op in block.ops)
        return any(op.name == "memref.global" and not op.attr("constant") for op in members)

    def _kept(self, verdict: Verdict) -> Verdict:
        return self._examples.keep(strictly(verdict) if self.strict else verdict)

    def _needs(self, index: int | None = None) -> Needs:
        """Those of the steps in hand. If step `index` is not among them, they start anew from there."""
        if self._window is None or (index is not None and index not in self._window.steps):
            dynamic_size = max((x.size for x in arrays_in(self._given or ())), default=0)
            self._window = Needs(self.trace.steps, index or 0, dynamic_size)
            for checked in self._functions.values():
                checked.needs, checked.frames = self._window, None
        return self._window

    def _drop_samples(self) -> None:
        for checked in self._functions.values():
            checked.frames = None

    def _caller_of(self, function: str) -> str:
        """A function that the entry never calls is checked through its own arguments."""
        return self._entry if self._entry and function in self._called else function

    def _checked_function(self, function: str) -> CheckedFunction:
        name = self._caller_of(function)
        if name not in self._functions:
            given = self._given if name == self._entry else None
            self._functions[name] = CheckedFunction(name, given, self.seed, self._needs(), self._settings)
        if self._current and self._current.name != name:
            self._current.set_aside()
        self._current = self._functions[name]
        self._involved += [self._current] * (self._current not in self._involved)
        return self._current

    def _judge_and_prove(self, step: Step) -> Verdict:
        self._involved = []
        verdict = self._judge(step)
        prove = self._prover.work_on(step, verdict, self._involved)
        if prove and self._defers_proofs:
            self.proofs[step.index] = lambda: self._kept(prove())
            return verdict
        return self._kept(prove() if prove else verdict)

    def _judge(self, step: Step) -> Verdict:
        if step.error:
            return invalid(step.error)
        graph, root = step.graph_before, step.edit.root
        # A whole module was verified by the MLIR that made it, whose dialects need not be jaxlib's.
        if not isinstance(step.edit, ModuleEdit) and (complaint := verifier_complaint(graph, step.edit)):
            self._drop_samples()
            return invalid(f"MLIR's verifier refuses the result: {complaint}")
        function = next((op for op in graph.ancestors(root.id) if op.name == "func.func"), None)
        if function is not None:
            self._needs(step.index)
            return self._judge_in(self._checked_function(function.attr("sym_name")), step)
        if root.name not in ("builtin.module", "func.func", "memref.global"):
            return unchecked("the op is outside any function, so nothing runs it")
        return self._judge_module(step)

    def _judge_module(self, step: Step) -> Verdict:
        before, after = step.before.functions, step.after.functions
        changed = [
            name for name in before if name in after and _outline(before[name]) != _outline(after[name])
        ]
        names = [self._entry] if self._entry else [] if changed else list(before)[:1]
        functions = dict.fromkeys(self._caller_of(name) for name in (*names, *changed))
        try:
            verdicts = [self._probe_whole(self._checked_function(name), step) for name in functions]
        finally:
            self._drop_samples()
        verdicts.sort(
            key=lambda v: (("different", "unchecked", "same").index(v.status), not v.edge, v.proved)
        )
        verdict = verdicts[0] if verdicts else unchecked("the module has no function to run")
        if verdict.status == "same" and self._entry and self._given is not None:
            entry = self._checked_function(self._entry)
            verdict = gross_difference(entry, step.graph_before, step.graph_after, self._given) or verdict
        if verdict.counterexample and not verdict.reason:
            return replace(verdict, reason=blame(step, verdict.counterexample, self._settings))
        return verdict

    def _judge_whole(self, checked: CheckedFunction, step: Step) -> Verdict:
        versions = (symbols_in(graph)(checked.name) for graph in (step.graph_before, step.graph_after))
        if reason := signature_change(*versions):
            return unchecked(reason)
        try:
            if checked.inputs is None:
                checked.sample(step.graph_before)
            return compare_whole(checked, step.graph_before, step.graph_after, checked.inputs or ())
        finally:
            checked.frames = None

    def _probe_whole(self, checked: CheckedFunction, step: Step) -> Verdict:
        verdict = self._judge_whole(checked, step)
        return self._prober.probe_function(checked, step, verdict) if verdict.status == "same" else verdict

    def _judge_in(self, checked: CheckedFunction, step: Step) -> Verdict:
        graph, root = step.graph_before, step.edit.root
        frames = checked.sample(graph)
        here = frames.get(block_of(graph, root), [])
        if not here and not may_run_unseen(checked, frames, graph, root):
            return self._judge_unreached(checked, step)
        local = LocalComparison(checked, step)
        if not local.is_possible or self._has_globals or root.is_terminator:
            return self._probe_whole(checked, step)
        had_drifted = checked.has_drifted
        try:
            verdict = local.judge(frames, here)
        except TimeLimitError:
            local.advance(frames, here, has_run=False)
            raise
        if verdict is None:
            local.new.release()
            return self._probe_whole(checked, step)
        is_followed = self._differences < _FOLLOWED_DIFFERENCES
        if verdict.status == "different" and had_drifted and (is_followed or len(step.matched) > 1):
            # A pattern that looks through its operands can tell that the samples are out of date.
            checked.frames = None
            return self._judge_in(checked, step)
        local.advance(frames, here, has_run=verdict.status == "same")
        if verdict.status == "same":
            return self._look_further(checked, step, frames, local, verdict)
        if verdict.status != "different":
            return verdict
        self._differences += 1
        if not is_followed:
            return replace(
                verdict, reason="earlier steps went wrong too, so this one was not followed to the outputs"
            )
        return self._follow(checked, step, verdict)

    def _judge_unreached(self, checked: CheckedFunction, step: Step) -> Verdict:
        if checked.cut_short_at is None:
            return unchecked(f"no input reached this {step.edit.root.name}")
        if self._settings.seconds <= checked.cut_short_at:
            raise TimeLimitError("there was no time to look for an input that reaches it")
        checked.search_again()
        return self._judge_in(checked, step)

    def _look_further(
        self, checked: CheckedFunction, step: Step, frames: Frames, local: LocalComparison, verdict: Verdict
    ) -> Verdict:
        """For a step whose ops agree on the samples."""
        graph, root, inputs = step.graph_before, step.edit.root, checked.inputs or []
        reaching = [
            inputs[number] for number in sorted({frame.input for frame in frames[block_of(graph, root)]})
        ]
        if has_gaps(frames, graph, root):
            # The samples cover only a long loop's first rounds. A mistake may wait for a later one.
            whole = compare_whole(checked, graph, step.graph_after, reaching)
            verdict = (
                replace(whole, reason=verdict.reason) if whole.status == "same" and not whole.edge else whole
            )
        if verdict.status == "same":
            doubts = [inputs[number] for number in sorted(local.doubts)]
            verdict = self._prober.probe_ops(checked, step, verdict, reaching, doubts)
        if verdict.status == "different":
            checked.frames = None
        return verdict

    def _follow(self, checked: CheckedFunction, step: Step, local: Verdict) -> Verdict:
        """The same difference at the function's outputs, where it gets that far."""
        try:
            whole = self._judge_whole(checked, step)
        except TimeLimitError:
            return local
        if whole.status == "different":
            return whole
        if whole.status == "unchecked":
            return replace(local, reason=f"it could not be followed to the outputs: {whole.reason}")
        hidden = f"the new ops compute another value, though no output shows it ({whole.summary})"
        return replace(local, reason=hidden)


def check(
    trace: Trace,
    *arrays: Any,
    entry: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    max_ops: int = MAX_OPS,
    max_bytes: int = MAX_BYTES,
    strict: bool = False,
    progress: bool = True,
) -> Report:
    """Verify each step, and run it before and after: on `arrays`, or without them on made-up inputs.

    With `strict`, a step that differs only at an edge of the floats is different.
    `entry`, `device` and the limits are those of `run`. A long check counts its steps.
    """
    checker = Checker(
        trace,
        arrays,
        entry=entry,
        seed=seed,
        device=device,
        max_ops=max_ops,
        max_bytes=max_bytes,
        strict=strict,
    )
    indexes = range(len(trace))
    verdicts = map(checker.verdict, with_progress(indexes, "Checking step") if progress else indexes)
    return Report(tuple(verdicts), tuple(step.title for step in trace), checker.executable_verdict())


def _outline(function: Op) -> list[object]:
    return [(op.id, op.attributes, [value.id for value in op.operands]) for op in function.walk()]
