"""Judges the steps of a trace: verifies each, and puts it on trial in each function that it bears on."""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute import gpu
from ..execute.arguments import accept_arguments, argument_types, default_entry, find_entry
from ..execute.interpreter import MAX_BYTES, MAX_OPS, TimeLimitError, require_limits
from ..execute.running import own_copy, running
from ..ir import FUNCTIONS, Graph, Op
from ..ir.phrases import type_in_words
from ..mlir.from_jax import as_traced_arguments, opened_arguments
from ..progress import with_progress
from ..rewrite import Step, Trace
from ..rewrite.edit import ModuleEdit
from ..rewrite.validation import verifier_complaint
from . import stages
from .budget import Budget
from .ends import Ends, judge_ends
from .evidence import NO_OUTPUTS, OWN_ARRAYS, Evidence, cannot_check
from .example_store import ExampleStore
from .inputs.search import Findings
from .programs.arrays import Input
from .programs.program import Program
from .programs.signatures import signature_change
from .programs.symbols import reachable, symbols_in
from .report import Report
from .subject import Subject
from .traits import ProgramTraits
from .trial import Trial
from .verdicts import Verdict

_GRAVEST_FIRST = "invalid", "different", "unchecked", "same"


class Checker:
    """Gives the verdicts of a trace one at a time. It is fastest when asked for the steps in order.

    `arrays` are the only input if there are any. Without them, the arrays that the program was traced with
    come first, and made-up ones follow. `time_limit` is in seconds, for each verdict. With `defers_proofs`, a
    verdict does not wait for the solver: `proofs` then has the work that is left.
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
        if not isinstance(seed, int | np.integer):
            raise HloVizError(f"seed must be an integer, not {seed!r}")
        gpu.validate_device(device)
        require_limits(max_ops=max_ops, max_bytes=max_bytes, time_limit=time_limit or 0)
        self.trace, self.seed, self.time_limit, self.strict = trace, int(seed), time_limit, strict
        self._limits, self._defers_proofs = Budget(device, max_ops, max_bytes), defers_proofs
        self._entry, self._makes_inputs = default_entry(trace.module), not len(arrays)
        if len(arrays) or entry is not None:
            self._entry = find_entry(trace.module, entry).attr("sym_name")
        self.own = self._own_input(arrays)
        self._own_name = "the reduced input" if trace.is_reduced and not len(arrays) else OWN_ARRAYS
        self._given: list[Any] | None = None
        if self.own and len(arrays) and trace.executable:
            self._given = opened_arguments(arrays, len(self.own.arguments))
        self._lacks_outputs: dict[str, bool] = {}
        self.proofs: dict[int, Callable[[], Verdict]] = {}
        self._traits, self._examples = ProgramTraits(trace.graph.history), ExampleStore()
        self._subjects: dict[str, Subject] = {}
        self._current: Subject | None = None
        self._searches: dict[Hashable, Findings] = {}
        self._verdicts: dict[int, Verdict] = {}
        self._timed_out: dict[int, float] = {}

    def _own_input(self, arrays: Sequence[Any]) -> Input | None:
        """The user's input: these arrays, or else those that the program was traced with."""
        module, is_main = self.trace.module, self._entry == "main"
        if len(arrays):
            function = find_entry(module, self._entry)
            if module.argument_paths and is_main:
                arrays = as_traced_arguments(arrays, argument_types(function))
            accepted = own_copy(accept_arguments(function, arrays))
        elif module.arguments and is_main:
            accepted = accept_arguments(find_entry(module, "main"), module.arguments)
        else:
            return None
        return Input(accepted, is_own=True, is_standing=True)

    def seeded_inputs(self, seconds: float = math.inf) -> list[tuple[Any, ...]]:
        """The made-up arguments of the entry function. Empty if none can be found in this time."""
        if self._entry is not None:
            with suppress(HloVizError), running():
                selection = self._subject(self._entry).seeded(self._original, self._budget(seconds))
                return [own_copy(input.arguments) for input in selection.inputs]
        return []

    def verdict(self, index: int, time_limit: float | None = None) -> Verdict:
        """The verdict on one step. A step that ran out of time is tried again when asked with more."""
        step = self.trace.steps[index]
        limit = next(seconds for seconds in (time_limit, self.time_limit, math.inf) if seconds is not None)
        if step.index not in self._verdicts or self._timed_out.get(step.index, math.inf) < limit:
            self._verdicts.pop(step.index, None)
            self._timed_out.pop(step.index, None)
            self._verdicts[step.index] = self._judge(step, limit)
        return self._verdicts[step.index]

    def ran_out_of_time(self, index: int) -> bool:
        """Whether the last verdict on this step was "unchecked" only for its time limit."""
        return self.trace.steps[index].index in self._timed_out

    def ends(self) -> Ends:
        """The verdicts on what comes before the first step and after the last.

        This shares nothing with `verdict`, so the two may run in different threads.
        """
        own = self.own if self._entry == "main" else None
        subject = Subject("main", own, self._makes_inputs or own is None, self.seed, (), self._own_name)
        return judge_ends(self.trace, subject, self._given, self._budget(math.inf), strict=self.strict)

    def _budget(self, seconds: float) -> Budget:
        return replace(self._limits, deadline=time.monotonic() + seconds)

    def _judge(self, step: Step, seconds: float) -> Verdict:
        module, budget = self.trace.module, self._budget(seconds)
        if refusal := _refusal(step):
            return Evidence(module, refusal=refusal).verdict()
        trials: list[Trial] = []
        for name in self._functions_of(step):
            trial = Trial(step, self._subject(name), self._traits, budget, self._searches)
            trials.append(trial)
            try:
                if not trial.is_local:
                    versions = (symbols_in(graph)(name) for graph in (step.graph_before, step.graph_after))
                    trial.evidence.obstacle = signature_change(*versions) or ""
                with running():
                    stages.test(trial)
                if not trial.evidence.obstacle and self._has_no_outputs(name, step):
                    trial.evidence.obstacle = NO_OUTPUTS
            except TimeLimitError:
                trial.evidence.obstacle = (
                    f"it needs more than the time limit of {seconds:g} s; viz.check has none"
                )
                self._timed_out[step.index] = seconds
            except HloVizError as error:
                trial.evidence.obstacle = str(error)
            if trial.evidence.difference or step.index in self._timed_out:
                return self._conclude([trial])
        if not trials:
            return cannot_check("there is no function that runs what the step changed", module)
        if not (self._defers_proofs and any(map(stages.may_be_proved, trials))):
            return self._conclude(trials)
        for trial in trials:
            trial.detach()
        self.proofs[step.index] = partial(self._conclude, trials)
        with running():
            return min((trial.evidence.verdict(strict=self.strict) for trial in trials), key=_gravity)

    def _has_no_outputs(self, function: str, step: Step) -> bool:
        """Whether the function had no outputs at first. A step that takes them away is "different"."""
        if function not in self._lacks_outputs:
            graph = self._original if self._original.symbol(function) else step.graph_before
            self._lacks_outputs[function] = Program.named(function, graph).has_no_outputs
        return self._lacks_outputs[function]

    def _conclude(self, trials: Sequence[Trial]) -> Verdict:
        verdicts = []
        for trial in trials:
            try:
                with running():
                    stages.conclude(trial, strict=self.strict)
            except HloVizError as error:
                trial.evidence.obstacle = str(error)
            with running():
                verdicts.append(trial.evidence.verdict(strict=self.strict))
        return self._examples.keep(min(verdicts, key=_gravity))

    @cached_property
    def _original(self) -> Graph:
        return Graph(self.trace.graph.history, 0)

    @cached_property
    def _called_at_first(self) -> dict[str, Op]:
        return reachable(symbols_in(self._original), self._entry) if self._entry else {}

    def _functions_of(self, step: Step) -> list[str]:
        """The functions through whose arguments the step is checked."""
        graph, root = step.graph_before, step.edit.root
        around = next((op for op in graph.ancestors(root.id) if op.name in FUNCTIONS), None)
        if around is not None:
            return [self._caller_of(around.attr("sym_name"), graph)]
        if root.name not in ("builtin.module", "memref.global", *FUNCTIONS):
            return []
        before, after = step.before.functions, step.after.functions
        uncalled = (name for name in before if name in after and name not in self._called_at_first)
        changed = [name for name in uncalled if _differs(before[name], after[name])]
        names = [self._entry, *changed] if self._entry else changed or list(before)[:1]
        return list(dict.fromkeys(self._caller_of(name, graph) for name in names))

    def _caller_of(self, function: str, graph: Graph) -> str:
        """The entry if it calls this function. Any other function is checked through its own arguments."""
        if self._entry is None:
            return function
        is_new = self._original.symbol(function) is None
        called = reachable(symbols_in(graph), self._entry) if is_new else self._called_at_first
        return self._entry if function in called else function

    def _subject(self, name: str) -> Subject:
        if name not in self._subjects:
            own = self.own if name == self._entry else None
            self._subjects[name] = Subject(
                name, own, self._makes_inputs or not own, self.seed, self.trace.steps, self._own_name
            )
        if self._current and self._current.name != name:
            self._current.set_aside()
        self._current = self._subjects[name]
        return self._current


def check(
    trace: Trace | Step | Sequence[Step],
    *arrays: Any,
    entry: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    max_ops: int = MAX_OPS,
    max_bytes: int = MAX_BYTES,
    strict: bool = False,
    progress: bool = True,
) -> Report:
    """Verify each step of a trace, or of a slice of one, and run the program before and after it.

    With `arrays`, those are the only input, and nothing is proved. For a JAX function, give them as you gave
    them to `from_jax`. Without them, the arrays that the program was traced with come first, and inputs made
    up from `seed` follow. A function that the entry never calls is checked through its own arguments. With
    `strict`, a step that differs only at an edge of the floats is different. `entry`, `device` and the limits
    are those of `run`. With `progress`, a check that takes more than two seconds counts its steps.
    Interrupting it leaves the trace usable.

    A pattern's step runs only its old and new ops, on the values that reach them, so the time grows in
    proportion to the steps. A step costs runs of the whole program if its ops give other values, if it is a
    pass over the whole module, if it returns or frees a memref, or if it stands in a reducer or in a loop of
    more than 256 rounds.

    Memory is bounded however many steps there are: 32 MiB of values that reach the steps for each input
    (twice that if memory is left unwritten), 128 MiB of seeded inputs and as much of a tester's values, 192
    MiB of outputs, and 192 MiB of counterexamples. Past 96 MiB, a counterexample holds only the elements that
    differ, and its verdict's `reason` says so.
    """
    steps = _steps_of(trace)
    if not steps and not isinstance(trace, Trace):
        return Report((), ())
    options: dict[str, Any] = {"device": device, "max_ops": max_ops, "max_bytes": max_bytes, "strict": strict}
    whole = trace if isinstance(trace, Trace) else steps[0].trace
    checker = Checker(whole, arrays, entry=entry, seed=seed, **options)
    counted = with_progress(steps, "Checking step") if progress else steps
    verdicts = tuple(checker.verdict(step.index) for step in counted)
    ends = checker.ends() if isinstance(trace, Trace) else Ends()
    titles, numbers = tuple(step.title for step in steps), tuple(step.index + 1 for step in steps)
    preface = _preface(whole, ends)
    return Report(verdicts, titles, ends.executable, ends.eager, ends.cures, ends.advice, numbers, preface)


def _preface(trace: Trace, ends: Ends) -> str:
    """What a report says first, if there was little to check."""
    if ends.executable and ends.executable.reason == NO_OUTPUTS:
        return "The function returns nothing, so nothing was compared. Does it lack a `return`?"
    return "" if trace.steps else "No pass changed the program, so there are no steps to check."


def how_to_trace(given: object) -> str:
    """Advice for a user who gave this in place of a trace."""
    return f"make one with {'viz.trace_xla(function, *arrays)' if callable(given) else 'viz.trace'}"


def _steps_of(given: object) -> Sequence[Step]:
    steps = [given] if isinstance(given, Step) else given
    if isinstance(steps, Trace):
        return steps.steps
    if not isinstance(steps, list | tuple) or not all(isinstance(step, Step) for step in steps):
        wanted = "a trace, or some of its steps"
        raise HloVizError(f"expected {wanted}, but got {type_in_words(given)}: {how_to_trace(given)}")
    if len({id(step.graph_before.history) for step in steps}) > 1:
        raise HloVizError("these steps are of different traces: check each trace by itself")
    return steps


def _refusal(step: Step) -> str:
    """Why the step is invalid, or "" if it is not."""
    if step.error:
        return str(step.error)
    if isinstance(step.edit, ModuleEdit):
        # A whole module was verified by the MLIR that made it, whose dialects need not be jaxlib's.
        return ""
    complaint = verifier_complaint(step.graph_before, step.edit)
    return f"MLIR's verifier refuses the result: {complaint}" if complaint else ""


def _differs(old: Op, new: Op) -> bool:
    def outline(function: Op) -> list[object]:
        return [(op.id, op.attributes, [value.id for value in op.operands]) for op in function.walk()]

    return old is not new and outline(old) != outline(new)


def _gravity(verdict: Verdict) -> tuple[int, bool, bool]:
    """A key by which the gravest of a step's verdicts is the least."""
    return _GRAVEST_FIRST.index(verdict.status), not verdict.edge, verdict.proved
