"""Writing a pattern. Each is traced on programs that it must rewrite, and on some that could trip it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...check import check
from ...ir import Module, Op, Type, tensor
from ...passes import remove_dead_ops
from ...passes.tracing import trace
from ...rewrite import Builder, Pattern, Trace
from ...rewrite.recorder import StepLimitError
from .. import answers, programs
from ..feedback import Mistake
from .registry import exercise

_MAX_STEPS = 50
_BUILD_LESS = "Build only the ops that the task names, and work out all else in Python or NumPy."


class _Case(NamedTuple):
    """`body` makes `%result` of `%x`. `allowed` names the ops that may be left, apart from constants."""

    argument: Type
    body: str
    result: Type
    allowed: str


@exercise("b.definer gives the op that made a value, or None for an argument. Look at its name.")
def double_negation(answer: Any) -> str:
    def chain(*names: str) -> str:
        values = ["%x", *(f"%v{n}" for n in range(1, len(names))), "%result"]
        return "\n".join(
            f"{values[n + 1]} = stablehlo.{name} {values[n]} : T" for n, name in enumerate(names)
        )

    return _try_out(
        answer,
        "negate",
        _elementwise("f32", [4], chain("negate", "negate"), ""),
        _elementwise("f32", [4], chain("negate"), "negate"),
        _elementwise("f32", [4], chain("abs", "negate"), "abs negate"),
        _elementwise("i32", [2, 3], chain("negate", "negate", "negate"), "negate"),
        _elementwise("f64", [3, 1, 2], chain("sine", "negate", "negate"), "sine"),
        _elementwise("i8", [], chain("negate", "negate"), ""),
        _elementwise("f16", [5], chain("negate", "sine", "negate"), "negate sine negate"),
    )


@exercise(
    "b.constant_value gives None for what is no constant. And what is 1 / 2 when the dtype is an integer?"
)
def divide_by_constant(answer: Any) -> str:
    def by(divisor: str) -> str:
        return f"%c = stablehlo.constant dense<{divisor}> : T\n%result = stablehlo.divide %x, %c : T"

    by_variable = "%e = stablehlo.exponential %x : T\n%result = stablehlo.divide %x, %e : T"
    return _try_out(
        answer,
        "divide",
        _elementwise("f32", [4], by("4.0"), "multiply"),
        _elementwise("f32", [3], by("[2.0, -5.0, 0.1]"), "multiply"),
        _elementwise("f32", [4], by_variable, "exponential divide"),
        _elementwise("f32", [4], by("4.0").replace("%x, %c", "%c, %x"), "divide"),
        _elementwise("i32", [4], by("2"), "divide"),
        _elementwise("f64", [2, 3], by("[[3.0, 7.0, 0.3], [-9.0, 1.5, 6.0]]"), "multiply"),
        _elementwise("f16", [], by("8.0"), "multiply"),
        _elementwise("i64", [3, 2], by("-3"), "divide"),
        _elementwise("ui8", [5], by("2"), "divide"),
    )


@exercise("Dimension n of the result is dimension second[n] of the middle tensor. Which one of %x is that?")
def merge_transposes(answer: Any) -> str:
    def chain(element: str, shape: list[int], *orders: list[int], first: str = "") -> _Case:
        """`first` names an op that stands before the transposes."""
        types = [tensor(shape, element)]
        lines = [f"%v0 = stablehlo.{first} %x : {types[0]}"] if first else []
        values = ["%v0" if first else "%x", *(f"%v{n}" for n in range(1, len(orders))), "%result"]
        for n, order in enumerate(orders):
            types.append(tensor([types[n].static_dims[dim] for dim in order], element))
            signature = f"({types[n]}) -> {types[-1]}"
            lines.append(f"{values[n + 1]} = stablehlo.transpose {values[n]}, dims = {order} : {signature}")
        return _Case(types[0], "\n".join(lines), types[-1], f"{first} transpose")

    # Equal sizes come first: there a wrong order shows as wrong numbers, and not as a type error.
    return _try_out(
        answer,
        "transpose",
        chain("f32", [2, 2], [1, 0], [1, 0]),
        chain("f32", [2, 2, 2], [1, 2, 0], [0, 2, 1]),
        chain("f32", [2, 3], [1, 0]),
        chain("f32", [2, 3], [1, 0], first="abs"),
        chain("i32", [2, 3, 4], [1, 0, 2], [2, 1, 0]),
        chain("f64", [3, 2, 5, 4], [1, 3, 0, 2], [0, 2, 1, 3], [2, 0, 3, 1], first="abs"),
    )


def _elementwise(element: str, shape: Sequence[int], body: str, allowed: str) -> _Case:
    """T in `body` stands for the one type of all its values."""
    type = tensor(shape, element)
    return _Case(type, body.replace("T", str(type)), type, allowed)


def _try_out(answer: Any, short_name: str, *cases: _Case) -> str:
    if not isinstance(answer, Pattern) or not answer.matches(f"stablehlo.{short_name}"):
        raise Mistake(f'Hand in a pattern: a function under @viz.pattern("stablehlo.{short_name}").')
    proofs = []
    for argument, body, result, allowed in cases:
        module = programs.function_of({"x": argument}, body, result)
        _require_written(answer, module)
        try:
            lowering = trace(module, answer, remove_dead_ops(), max_steps=_MAX_STEPS)
        except StepLimitError:
            problem = f"Your pattern never stops on this program: it builds a {short_name}"
            raise Mistake(f"{problem}, and then rewrites that one too. {_BUILD_LESS}", body) from None
        if lowering.error:
            raise Mistake("Your pattern fails on this program.", f"{body}\n\n{lowering.error}")
        verdicts = check(lowering).verdicts
        proofs += [each.proved for each, step in zip(verdicts, lowering, strict=True) if step.edit.values]
        if failed := [verdict for verdict in verdicts if verdict.status != "same"]:
            shown = failed[0].counterexample or failed[0]
            raise Mistake("Your pattern changes what this program computes.", f"{body}\n\n{shown}")
        _require_only(allowed, lowering, body)
    praise = f"On {len(cases)} programs it rewrites what it should, and every step keeps the meaning."
    return f"{praise} {sum(proofs)} of its {len(proofs)} rewrites are proved for all inputs."


def _require_only(allowed: str, lowering: Trace, body: str) -> None:
    left = [op for op in lowering.result.walk() if op.results and not _is_constant(op)]
    excess = Counter(op.short_name for op in left) - Counter(allowed.split())
    for op in left:
        if op.short_name in excess and lowering.maker(op.id):
            problem = f"Your pattern builds a {op.name} that this program should not need."
            raise Mistake(f"{problem} {_BUILD_LESS}", body)
    if excess:
        reasons = "\n".join(f"{each.op.result} stays: {each.reason}" for each in lowering.declined)
        missed = next(iter(excess))
        raise Mistake(f"Your pattern misses a {missed} in this program.", f"{body}\n\n{reasons}".strip())


def _is_constant(op: Op) -> bool:
    """Or one number stretched to a shape, which is the other way to write one."""
    return op.short_name == "constant" or (
        op.short_name == "broadcast_in_dim" and not op.operands[0].type.rank
    )


def _require_written(answer: Pattern, module: Module) -> None:
    """The driver would report a `...` that the pattern returns as a mistake, so look for one first."""
    returned = []
    function: Callable[..., Any] = answer.function

    def watched(op: Op, b: Builder) -> None:
        returned.append(function(op, b))

    trace(module, replace(answer, function=watched))
    answers.require_written(returned)
