"""Tries a student's pattern on programs that it must rewrite, and on some that it must leave alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from inspect import cleandoc
from typing import Any

from ..checking import check
from ..checking.verdicts import Verdict, counted
from ..errors import HloVizError
from ..ir import Module, Op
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

    A pair `(program, "add multiply")` also names the ops that may be left, apart from constants.
    Returns a sentence on what was tried.
    """
    if not fires or not all(isinstance(each, list | tuple) for each in (fires, declines)):
        raise BrokenExercise("fires and declines are lists of programs, and fires needs at least one")
    wanted = [each if isinstance(each, tuple) else (each, None) for each in fires]
    firing = [(*_read(each, f"fires[{n}]"), allowed) for n, (each, allowed) in enumerate(wanted)]
    declining = [_read(each, f"declines[{n}]") for n, each in enumerate(declines)]
    if not isinstance(pattern, Pattern):
        raise Mistake("Hand in a pattern: a function under @viz.pattern(...).")
    proofs = []
    for module, text, allowed in firing:
        if not any(pattern.matches(op.name) for op in module.walk()):
            names = ", ".join(pattern.op_names)
            raise Mistake(f"Hand in a pattern for an op of this program. Yours is for {names}.", text)
        lowering, verdicts = _checked_trace(pattern, module, text)
        proofs += [verdict.proved for verdict in verdicts]
        if allowed is not None:
            _require_only(allowed, lowering, text)
        if str(lowering.result) == str(trace(module, remove_dead_ops()).result):
            raise Mistake("Your pattern leaves this program as it is.", _with_reasons(text, lowering))
    for module, text in declining:
        _, verdicts = _checked_trace(pattern, module, text)
        if edge := next((verdict for verdict in verdicts if verdict.edge), None):
            problem = f"Your pattern rewrites this program of {_element_of(module)}, and should decline"
            raise Mistake(f"{problem}: {edge.reason}.", f"{text}\n\n{edge.edge}")
        if verdicts:
            raise Mistake("Your pattern rewrites this program, and should decline.", text)
    tried = counted(len(firing) + len(declining), "program")
    praise = f"On {tried} it rewrites what it should, and every step keeps the meaning."
    return f"{praise} {sum(proofs)} of its {len(proofs)} rewrites are proved for all inputs."


def _element_of(module: Module) -> str:
    return next(result.type.element for op in module.walk() for result in op.results)


def _read(program: Program, place: str) -> tuple[Module, str]:
    """With the text that a student is shown."""
    if isinstance(program, Module):
        return program, "\n".join(line.text for line in listing(program))
    if not isinstance(program, str):
        raise BrokenExercise(f"{place} is not a module or MLIR's text, but {shorten(repr(program))}")
    try:
        return read_text(program, place), cleandoc(program)
    except HloVizError as error:
        raise BrokenExercise(str(error)) from None


def _checked_trace(pattern: Pattern, module: Module, text: str) -> tuple[Trace, list[Verdict]]:
    """With the verdicts on the pattern's own steps, and not on those that erase dead ops."""
    _require_written(pattern, module)
    limit = _STEPS_FOR_EACH_OP * sum(1 for _ in module.walk())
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
    left = [op for op in lowering.result.walk() if op.results and not _is_constant(op)]
    excess = Counter(op.short_name for op in left) - Counter(n.rpartition(".")[2] for n in allowed.split())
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
    reasons = [f"{(*each.op.results, each.op.name)[0]} stays: {each.reason}" for each in lowering.declined]
    return "\n".join([text, "", *reasons]).strip()


def _is_constant(op: Op) -> bool:
    """Or one number stretched to a shape, which is the other way to write one."""
    return op.short_name == "constant" or (
        op.short_name == "broadcast_in_dim" and not op.operands[0].type.rank
    )


def _require_written(pattern: Pattern, module: Module) -> None:
    """The driver would report a blank that the pattern returns as a mistake, so look for one first."""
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
