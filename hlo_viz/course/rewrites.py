"""Tries a student's pattern on programs that it must rewrite, and on some that it must leave alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from inspect import cleandoc
from typing import Any

from ..checking import check
from ..checking.verdicts import Verdict
from ..errors import HloVizError
from ..ir import Module, Op
from ..ir.phrases import counted
from ..ir.syntax import shorten
from ..mlir.listing import listing
from ..mlir.reading.programs import read_text
from ..passes import remove_dead_ops
from ..passes.tracing import trace
from ..rewrite import Builder, Pattern, Trace
from ..rewrite.recorder import StepLimitError
from .answers import UNWRITTEN, require_written
from .feedback import Blank, BrokenExercise, Mistake

Program = Module | str

_STEPS_FOR_EACH_OP = 20
_BUILD_LESS = "Build only the ops that the task names, and work out all else in Python or NumPy."


def require_rewrites(
    pattern: Any, *, fires: Sequence[Program | tuple[Program, str]], declines: Sequence[Program] = ()
) -> str:
    """Raise `Mistake` unless `pattern` changes each of `fires`, none of `declines`, and keeps the meaning.

    A program is a module or its text. In `fires`, a pair `(program, "add add negate")` also lists the ops
    that may be left, each as often as it may occur. Constants and dead ops don't count.

    A step that the checker can't run is a mistake. One that differs only at an edge of the floats, such as
    infinity, is not: put such a program in `declines`. Returns a sentence on what was tried.
    """
    if not fires or not all(isinstance(each, list | tuple) for each in (fires, declines)):
        raise BrokenExercise("fires and declines are lists of programs, and fires needs at least one")
    firing = []
    for n, each in enumerate(fires):
        program, allowed = each if isinstance(each, tuple) else (each, None)
        module, text = _read(program, f"fires[{n}]")
        firing.append((module, text, allowed))
    declining = [_read(each, f"declines[{n}]") for n, each in enumerate(declines)]
    if not isinstance(pattern, Pattern):
        raise Mistake("Hand in a pattern: a function under @viz.pattern(...).")
    verdicts = []
    for module, text, allowed in firing:
        verdicts += _require_fires(pattern, module, text, allowed)
    for module, text in declining:
        _require_declines(pattern, module, text)
    proved = [verdict for verdict in verdicts if verdict.proved]
    tried = counted(len(firing) + len(declining), "program")
    praise = f"On {tried} it rewrites what it should, and every step keeps the meaning."
    return f"{praise} Rewrites that are proved for all inputs: {len(proved)} of {len(verdicts)}."


def _require_fires(pattern: Pattern, module: Module, text: str, allowed: str | None) -> list[Verdict]:
    """Raise `Mistake` unless the pattern rewrites this program as it should. Returns its steps' verdicts."""
    if not any(pattern.matches(op.name) for op in module.walk()):
        names = ", ".join(pattern.op_names)
        raise Mistake(f"Hand in a pattern for an op of this program. Yours is for {names}.", text)
    lowering, verdicts = _checked_trace(pattern, module, text)
    if allowed is not None:
        _require_only(allowed, lowering, text)
    if str(lowering.result) == str(trace(module, remove_dead_ops()).result):
        raise Mistake("Your pattern leaves this program as it is.", _with_reasons(text, lowering))
    return verdicts


def _require_declines(pattern: Pattern, module: Module, text: str) -> None:
    _, verdicts = _checked_trace(pattern, module, text)
    for verdict in verdicts:
        if verdict.edge:
            problem = f"Your pattern rewrites this program of {_element_of(module)}, and should decline"
            raise Mistake(f"{problem}: {verdict.reason}.", f"{text}\n\n{verdict.edge}")
    if verdicts:
        raise Mistake("Your pattern rewrites this program, and should decline.", text)


def _element_of(module: Module) -> str:
    return next(result.type.element for op in module.walk() for result in op.results)


def _read(program: Program, place: str) -> tuple[Module, str]:
    """Return a teacher's program as a module, and as the text that a student is shown."""
    if isinstance(program, Module):
        return program, "\n".join(line.text for line in listing(program))
    if not isinstance(program, str):
        raise BrokenExercise(f"{place} is not a module or MLIR's text, but {shorten(repr(program))}")
    try:
        return read_text(program, place), cleandoc(program)
    except HloVizError as error:
        raise BrokenExercise(str(error)) from None


def _checked_trace(pattern: Pattern, module: Module, text: str) -> tuple[Trace, list[Verdict]]:
    """Trace the pattern and erase dead ops, and raise `Mistake` unless each step keeps the meaning.

    Returns the trace, and the verdicts on the pattern's own steps.
    """
    _require_written(pattern, module)
    limit = _STEPS_FOR_EACH_OP * len(list(module.walk()))
    try:
        lowering = trace(module, pattern, remove_dead_ops(), max_steps=limit)
    except StepLimitError:
        problem = "Your pattern never stops on this program: it builds an op, and then rewrites that one too."
        raise Mistake(f"{problem} {_BUILD_LESS}", text) from None
    if lowering.error:
        raise Mistake("Your pattern fails on this program.", f"{text}\n\n{lowering.error}")
    verdicts = check(lowering).verdicts
    for verdict in verdicts:
        if verdict.status == "unchecked":
            raise Mistake("What your pattern makes of this program can't be checked.", f"{text}\n\n{verdict}")
        if verdict.status != "same":
            shown = str(verdict.counterexample or verdict).replace("\n\n", "\n")
            if verdict.counterexample and verdict.counterexample.undefined:
                shown += f"\nIt depends on {verdict.counterexample.undefined}."
            raise Mistake("Your pattern changes what this program computes.", f"{text}\n\n{shown}")
    return lowering, [each for each, step in zip(verdicts, lowering, strict=True) if step.rule is pattern]


def _require_only(allowed: str, lowering: Trace, text: str) -> None:
    """Raise `Mistake` if more ops are left than `allowed` names."""
    left = [op for op in lowering.result.walk() if op.results and not _is_constant(op)]
    allowed_names = [name.rpartition(".")[2] for name in allowed.split()]
    excess = Counter(op.short_name for op in left) - Counter(allowed_names)
    for op in left:
        if op.short_name in excess and lowering.maker(op.id):
            problem = f"Your pattern builds a {op.name} that this program should not need."
            raise Mistake(f"{problem} {_BUILD_LESS}", text)
    if excess:
        missed = next(iter(excess))
        article = "an" if missed[0] in "aeiou" else "a"
        raise Mistake(
            f"Your pattern misses {article} {missed} in this program.", _with_reasons(text, lowering)
        )


def _with_reasons(text: str, lowering: Trace) -> str:
    """Put the pattern's reasons for declining under the program's text."""
    lines = [text, ""]
    for declined in lowering.declined:
        name = declined.op.results[0] if declined.op.results else declined.op.name
        lines.append(f"{name} stays: {declined.reason}")
    return "\n".join(lines).strip()


def _is_constant(op: Op) -> bool:
    """Whether the op is a constant, or a broadcast of one number, which is the other way to write one."""
    if op.short_name == "broadcast_in_dim":
        return not op.operands[0].type.rank
    return op.short_name == "constant"


def _require_written(pattern: Pattern, module: Module) -> None:
    """Raise `Blank` if the pattern is not written yet. The driver would report that as a failed step."""
    returned: list[Any] = []
    raised = []

    def watched(op: Op, b: Builder, **options: Any) -> None:
        try:
            returned.append(pattern.function(op, b, **options))
        except NotImplementedError:
            raised.append(op)

    trace(module, replace(pattern, function=watched))
    if raised:
        raise Blank(UNWRITTEN)
    require_written(returned)
