"""The two ends of a real compilation: the function with no jit, and the machine code.

Each is judged as a step is, against the program next to it. Where the machine code differs from the first
program, the compiler is asked which passes decide that.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.running import running
from ..ir import Graph, Module
from ..ir.collectives import kind_of as collective_kind
from ..progress import with_progress
from ..rewrite import Trace
from ..rewrite.executable import Executable
from .budget import SEEDED_WORK, SHRINKING_WORK, Budget
from .compare.floats import distance
from .compare.narrowing import held_as
from .evidence import NO_OUTPUTS, Evidence, cannot_check
from .inputs.shrinking import shrink
from .outcomes import Agreement, Mismatch, Obstacle, Outcome
from .programs.arrays import Input
from .programs.pair import Pair, try_inputs
from .programs.program import OpaqueProgram
from .subject import Subject
from .unjitted import KEEP_THE_BITS, Unjitted
from .verdicts import Verdict

_GENERATOR = (
    "the code generator, which fuses multiplies with adds, flushes subnormals to zero, and has its own "
    "functions and order of sums"
)
_DECIDED = "the passes decide what it gets to see"
_PROGRAM = "the first program does"
_JIT_CHANGES_NOTHING = "on your arrays jit changes nothing: the function gives the same with no jit"
_DRIFT = "the drift is another measure: the executable against the last program, on all the inputs tried"
# Without this pass XLA overwrites values that are still needed, and a loop may never end.
_NEEDED = "copy-insertion"
_INPUTS_AFTER_THE_USERS = 3


@dataclass(frozen=True)
class Ends:
    """The verdicts on the function with no jit, and on the machine code.

    `cures` are the passes without which the machine code gives the expected result. `advice` says which
    result that is, and has the line to paste.
    """

    eager: Verdict | None = None
    executable: Verdict | None = None
    cures: tuple[str, ...] = ()
    advice: str = ""


def judge_ends(
    trace: Trace, subject: Subject, given: Sequence[Any] | None, budget: Budget, *, strict: bool
) -> Ends:
    """Judges both ends. `given` are the user's arrays before any narrowing, if not those of the tracing."""
    executable = trace.executable
    if executable is None:
        return Ends()
    first = subject.program(Graph(trace.graph.history, 0))
    own = subject.own if executable.has_function else None
    if first.has_no_outputs:
        nothing = cannot_check(NO_OUTPUTS, trace.module)
        return Ends(nothing if own else None, None if trace.error else nothing)
    with running():
        eager = unjitted = None
        if own:
            try:
                unjitted = Unjitted(executable, own, given)
            except HloVizError as error:
                eager = cannot_check(error, trace.module, "given")
            else:
                eager = unjitted.judge(first, trace.module, budget, strict=strict)
        if trace.error:
            return Ends(eager)
        if refusal := _why_it_cannot_run(trace.result):
            return Ends(eager, cannot_check(refusal, trace.module))
        evidence = _try_executable(executable, trace, subject, budget)
        if evidence.obstacle:
            return Ends(eager, evidence.verdict(strict=strict))
        wrong = _input_that_goes_wrong(trace, executable, subject, evidence, budget)
        is_changed = unjitted is not None and not unjitted.is_given_by(executable)
        cures: tuple[str, ...] = ()
        restored = _PROGRAM
        if wrong:
            goal = unjitted if is_changed and wrong is own else None
            cures, restored = _cures(trace, executable, subject, wrong, goal, budget)
        if unjitted and wrong is own and not is_changed:
            evidence.notes.append(_JIT_CHANGES_NOTHING)
        elif is_changed and not wrong and eager and eager.status == "same":
            assert own and unjitted
            evidence.notes.append(_rounding_note(executable(*own.arguments), unjitted.results, evidence))
        if evidence.difference:
            evidence.notes.append(f"the difference arises in {_GENERATOR}")
            if wrong:
                evidence.notes.append(_DECIDED if cures else "no pass that is turned off cures it")
        last = evidence.verdict(strict=strict)
    if not cures:
        return Ends(eager, last)
    start = eager if wrong is own and restored == _PROGRAM else None
    return Ends(eager, last, cures, _advice(cures, restored, executable.line_without(cures[0]), start))


def _advice(cures: Sequence[str], restored: str, line: str, start: Verdict | None) -> str:
    """The cures in words, with the line to paste. `start` may show that they restore the wrong result."""
    if len(cures) > 1:
        said = f"Turn off just one of these passes ({', '.join(cures)}), and XLA gives what {restored}"
    else:
        said = f"Without {cures[0]}, XLA gives what {restored}"
    lines = [f"{said}:", f"    {line}"]
    if start and start.status == "different":
        lines.append("That is not what your function gives with no jit, as the start row shows.")
        if KEEP_THE_BITS in start.reason:
            lines += "To keep its 64 bits, call the jitted function under:", "    with jax.enable_x64(True):"
    return "\n".join(lines)


def _why_it_cannot_run(module: Module) -> str:
    for op in module.walk():
        reaches_outside = op.info.effects == "outside" and not collective_kind(op)
        if reaches_outside or "callback" in op.attr("call_target_name", ""):
            return f"its {op.attr('call_target_name', op.name)} needs more than the program"
    return ""


def _try_executable(executable: Executable, trace: Trace, subject: Subject, budget: Budget) -> Evidence:
    evidence = Evidence(trace.module, "given", sides=("in the last program", "in the executable"))
    evidence.own_name = subject.own_name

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
    unjitted: Unjitted | None,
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
        elif unjitted and unjitted.is_given_by(without):
            of_function.append(name)
    if of_program:
        return tuple(of_program), _PROGRAM
    return tuple(of_function), "the function does with no jit"


def _rounding_note(jitted: Sequence[Any], unjitted: Sequence[Any], evidence: Evidence) -> str:
    """Says by how much, and at which element, jit's results differ most from those with no jit."""
    largest, where = 0.0, ""
    for number, (got, want) in enumerate(zip(jitted, unjitted, strict=False)):
        gaps = distance(got, held_as(want, got))
        if gaps.max(initial=0) > largest:
            largest, where = float(gaps.max()), evidence.path(f"result {number}")
            if gaps.ndim:
                where += f", index {list(map(int, np.unravel_index(np.argmax(gaps), gaps.shape)))}"
    size = f" by up to {largest:.2g}" if np.isfinite(largest) else ""
    if not where:
        return ""
    note = f"with jit and without, rounding makes your results differ{size}, at {where}"
    return f"{note}; {_DRIFT}" if evidence.drift and size else note
