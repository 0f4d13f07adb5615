"""The two ends of a real compilation: the function with no jit, and the machine code.

Each is judged as a step is, against the program next to it. Where the machine code differs from the first
program, the compiler is asked which passes decide that.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.dialects.numbers import kind_of
from ..execute.running import running
from ..ir import Graph, Module
from ..ir.collectives import kind_of as collective_kind
from ..progress import with_progress
from ..rewrite import Trace
from ..rewrite.executable import Executable
from .budget import SEEDED_WORK, SHRINKING_WORK, Budget
from .compare.floats import distance
from .evidence import Evidence, cannot_check
from .inputs.shrinking import shrink
from .outcomes import Agreement, Cause, Mismatch, Obstacle, Outcome
from .programs.arrays import Input
from .programs.pair import Pair, is_difference, try_inputs
from .programs.program import OpaqueProgram
from .subject import Subject
from .verdicts import Verdict

_GENERATOR = (
    "the code generator, which fuses multiplies with adds, flushes subnormals to zero, and has its own "
    "functions and order of sums"
)
_DECIDED = "the passes decide what it gets to see"
_PROGRAM = "the first program does"
_JIT_CHANGES_NOTHING = "on your arrays jit changes nothing: the function gives the same with no jit"
_NARROWED = "`with jax.enable_x64(True):` keeps 64 bits"
_NOT_NARROWED = (
    "jit narrows no argument. With no jit, JAX still compiles each op by itself, and NumPy has its own "
    "rules; or the function reads something that has changed since it was traced"
)
# Without this pass XLA overwrites values that are still needed, and a loop may never end.
_NEEDED = "copy-insertion"
_INPUTS_AFTER_THE_USERS = 3


@dataclass(frozen=True)
class Ends:
    """The verdicts on the function with no jit, and on the machine code.

    `cures` are the passes without which the machine code gives what `restored` says.
    """

    eager: Verdict | None = None
    executable: Verdict | None = None
    cures: tuple[str, ...] = ()
    cure_line: str = ""
    restored: str = _PROGRAM

    @property
    def advice(self) -> str:
        """A sentence on the cures, and the line to paste."""
        if not self.cures:
            return ""
        passes = f"any one of {', '.join(self.cures)}" if len(self.cures) > 1 else self.cures[0]
        return f"Without {passes}, XLA gives what {self.restored}:\n    {self.cure_line}"


def judge_ends(trace: Trace, subject: Subject, budget: Budget, *, strict: bool) -> Ends:
    executable = trace.executable
    if executable is None:
        return Ends()
    first = Graph(trace.graph.history, 0)
    with running():
        eager = _judge_eager(executable, trace.module, subject, first, budget, strict)
        if trace.error:
            return Ends(eager)
        if refusal := _why_it_cannot_run(trace.result):
            return Ends(eager, cannot_check(refusal, trace.module))
        evidence = _try_executable(executable, trace, subject, budget)
        wrong = unjitted = None
        if not evidence.obstacle:
            wrong = _input_that_goes_wrong(trace, executable, subject, evidence, budget)
            unjitted = _with_no_jit(executable, subject)
        is_changed = unjitted is not None and subject.own and not _gives(executable, subject.own, unjitted)
        cures: tuple[str, ...] = ()
        restored = _PROGRAM
        if wrong:
            goal = unjitted if is_changed and wrong is subject.own else None
            cures, restored = _cures(trace, executable, subject, wrong, goal, budget)
        if unjitted is not None and wrong is subject.own and not is_changed:
            evidence.notes.append(_JIT_CHANGES_NOTHING)
        elif is_changed and not wrong and eager and eager.status == "same":
            assert subject.own and unjitted is not None
            evidence.notes.append(_rounding_note(executable(*subject.own.arguments), unjitted, evidence))
        if evidence.difference:
            evidence.notes.append(f"the difference arises in {_GENERATOR}")
            if wrong:
                evidence.notes.append(_DECIDED if cures else "no pass that is turned off cures it")
        last = evidence.verdict(strict=strict)
    return Ends(eager, last, cures, executable.line_without(cures[0]) if cures else "", restored)


def _why_it_cannot_run(module: Module) -> str:
    for op in module.walk():
        reaches_outside = op.info.effects == "outside" and not collective_kind(op)
        if reaches_outside or "callback" in op.attr("call_target_name", ""):
            return f"its {op.attr('call_target_name', op.name)} needs more than the program"
    return ""


def _try_executable(executable: Executable, trace: Trace, subject: Subject, budget: Budget) -> Evidence:
    evidence = Evidence(trace.module, "given", sides=("in the last program", "in the executable"))

    def note(outcome: Outcome) -> bool:
        evidence.add(outcome)
        return evidence.is_settled

    try:
        last = subject.program(trace.graph)
        pair = Pair(last, OpaqueProgram(last, executable))
        if subject.own:
            evidence.add(pair.judge(subject.own, budget))
        if subject.makes_inputs and not evidence.is_settled:
            evidence.stage = "seeded"
            inputs = subject.seeded(trace.graph, budget).inputs
            if evidence.own_agrees:
                inputs = inputs[:_INPUTS_AFTER_THE_USERS]
            try_inputs(pair.judge, inputs, budget.share(SEEDED_WORK), note)
        if evidence.difference:
            plainer = shrink(pair, evidence.difference.mismatch, budget.share(SHRINKING_WORK // 10))
            evidence.difference = evidence.difference._replace(mismatch=plainer)
    except HloVizError as error:
        if not evidence.own_agrees:
            evidence.obstacle = str(error)
    if evidence.obstacle.startswith("XLA crashed"):
        evidence.obstacle += ", so only the steps could be checked"
    return evidence


def _input_that_goes_wrong(
    trace: Trace, executable: Executable, subject: Subject, evidence: Evidence, budget: Budget
) -> Input | None:
    """An input on which the executable differs from the first program. The user's is tried first."""
    graph = Graph(trace.graph.history, 0)
    first = subject.program(graph)
    inputs = [subject.own] if subject.own else []
    wrong: list[Input] = []
    if evidence.difference:
        inputs.append(evidence.difference.mismatch.old.input)
    if subject.makes_inputs and not subject.own:
        with suppress(HloVizError):
            inputs += subject.seeded(graph, budget).inputs

    def note(outcome: Outcome) -> bool:
        if isinstance(outcome, Mismatch) and not outcome.is_edge:
            wrong.append(outcome.old.input)
        return bool(wrong) or isinstance(outcome, Obstacle)

    try_inputs(Pair(first, OpaqueProgram(first, executable)).judge, inputs, budget.share(SEEDED_WORK), note)
    return wrong[0] if wrong else None


def _cures(
    trace: Trace,
    executable: Executable,
    subject: Subject,
    wrong: Input,
    unjitted: Sequence[Any] | None,
    budget: Budget,
) -> tuple[tuple[str, ...], str]:
    """The passes without which XLA gives what the first program does, or else `unjitted`, and which it is."""
    first = subject.program(Graph(trace.graph.history, 0))
    # A title with a space is that of several passes.
    names = [
        name for name in dict.fromkeys(step.title for step in trace) if " " not in name and name != _NEEDED
    ]
    of_program, of_function = [], []
    for name in with_progress(names, "Compiling without pass"):
        without = executable.without(name)
        outcome = Pair(first, OpaqueProgram(first, without)).judge(wrong, budget)
        is_edge = isinstance(outcome, Mismatch) and outcome.is_edge
        if is_edge or isinstance(outcome, Agreement):
            of_program.append(name)
        elif unjitted is not None and _gives(without, wrong, unjitted):
            of_function.append(name)
    if of_program:
        return tuple(of_program), _PROGRAM
    return tuple(of_function), "the function does with no jit"


def _with_no_jit(executable: Executable, subject: Subject) -> Sequence[Any] | None:
    """The function's results on the user's arrays, if it has any."""
    if executable.has_function and subject.own:
        with suppress(HloVizError):
            return executable.run_eagerly(subject.own.arguments).results
    return None


def _gives(executable: Executable, input: Input, wanted: Sequence[Any]) -> bool:
    """Whether the executable's results are exactly the `wanted` ones, once those are held in its types."""
    try:
        results = executable(*input.arguments)
    except HloVizError:
        return False
    pairs = ((got, _held_as(want, got)) for got, want in zip(results, wanted, strict=False))
    return len(results) == len(wanted) and all(
        got.shape == want.shape and bool(np.all((got == want) | ((got != got) & (want != want))))
        for got, want in pairs
    )


def _rounding_note(jitted: Sequence[Any], unjitted: Sequence[Any], evidence: Evidence) -> str:
    """Says by how much, and at which element, jit's results differ most from those with no jit."""
    largest, where = 0.0, ""
    for number, (got, want) in enumerate(zip(jitted, unjitted, strict=False)):
        gaps = distance(got, _held_as(want, got))
        if gaps.max(initial=0) > largest:
            largest, where = float(gaps.max()), evidence.path(f"result {number}")
            if gaps.ndim:
                where += f", index {list(map(int, np.unravel_index(np.argmax(gaps), gaps.shape)))}"
    size = f" by up to {largest:.2g}" if np.isfinite(largest) else ""
    return f"with jit and without, rounding makes your results differ{size}, at {where}" if where else ""


def _judge_eager(
    executable: Executable, module: Module, subject: Subject, first: Graph, budget: Budget, strict: bool
) -> Verdict | None:
    """Compares the function, run with no jit, with the first program, on the user's arrays."""
    if not executable.has_function or subject.own is None:
        return None
    evidence = Evidence(module, "given", sides=("with no jit", "in the first program"))
    try:
        program = subject.program(first)
        run = program.run(subject.own, budget)
        meant = run.outputs
        eager = executable.run_eagerly(subject.own.arguments)
    except HloVizError as error:
        return cannot_check(error, module, "given")
    if [np.shape(x) for x in eager.results] != [x.shape for x in meant[: len(eager.results)]]:
        return cannot_check("with no jit the function gives results of other shapes", module, "given")
    # What the program prints is no result of the function.
    held = [*map(_held_as, eager.results, meant), *meant[len(eager.results) :]]
    outcome = Pair(program, OpaqueProgram(program, lambda *_: held, run.places)).judge(subject.own, budget)
    masks = (_out_of_range(x, meant[number]) for number, x in enumerate(eager.results))
    lost = {number: mask for number, mask in enumerate(masks) if mask.any()}
    if lost and not is_difference(outcome):
        outcome = Mismatch(Cause.VALUE, False, run, run, lost)
    if isinstance(outcome, Mismatch):
        true_results = [*map(np.asarray, eager.results), *meant[len(eager.results) :]]
        outcome = replace(outcome, old=replace(run, outputs=true_results), new=run)
        if outcome.cause is Cause.ROUNDING and eager.narrowing:
            outcome = replace(outcome, cause=Cause.VALUE)
    if evidence.add(outcome):
        evidence.notes.append(f"{eager.narrowing}; {_NARROWED}" if eager.narrowing else _NOT_NARROWED)
    return evidence.verdict(strict=strict)


def _held_as(x: Any, like: Any) -> Any:
    """`x` in the type of `like`. With no jit, a result may have 64 bits where the program has 32."""
    x = np.asarray(x)
    if x.dtype.kind == "O":
        x = np.asarray(x % 2**64).astype("u8")
    return x.astype(like.dtype)


def _out_of_range(x: Any, like: Any) -> Any:
    """A mask of the numbers in `x` that the type of `like` can't hold."""
    if kind_of(like.dtype) in "fc" and np.asarray(x).dtype.kind in "fc":
        return np.isfinite(x) & ~np.isfinite(_held_as(x, like))
    if kind_of(like.dtype) not in "iu" or np.asarray(x).dtype.kind not in "iuO":
        return np.False_
    return np.asarray(np.asarray(x).astype(object) != _held_as(x, like).astype(object), bool)
