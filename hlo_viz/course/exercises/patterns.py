"""Writing a pattern. Each is traced on programs that it must rewrite, and on some that could trip it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ...execute import check
from ...ir import Module, Op, tensor
from ...passes import remove_dead_ops
from ...passes.tracing import trace
from ...rewrite import Builder, Pattern
from .. import answers, programs
from ..feedback import Mistake
from ..trials import ops_named
from .registry import exercise

_MAX_STEPS = 50
# A program's element type and shape, its ops, and how many of the op in question may be left.
_Case = tuple[str, Sequence[int], str, int]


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
        ("f32", [4], chain("negate", "negate"), 0),
        ("f32", [4], chain("negate"), 1),
        ("f32", [4], chain("abs", "negate"), 1),
        ("i32", [2, 3], chain("negate", "negate", "negate"), 1),
    )


@exercise(
    "b.constant_value gives None for what is no constant. And what is 1 / 2 when the dtype is an integer?"
)
def divide_by_constant(answer: Any) -> str:
    def by(divisor: str) -> str:
        return f"%c = stablehlo.constant dense<{divisor}> : T\n%result = stablehlo.divide %x, %c : T"

    return _try_out(
        answer,
        "divide",
        ("f32", [4], by("4.0"), 0),
        ("f32", [3], by("[2.0, -5.0, 0.1]"), 0),
        ("f32", [4], "%e = stablehlo.exponential %x : T\n%result = stablehlo.divide %x, %e : T", 1),
        ("i32", [4], by("2"), 1),
    )


@exercise("Dimension n of the result is dimension second[n] of the middle tensor. Which one of %x is that?")
def merge_transposes(answer: Any) -> str:
    def both(first: list[int], second: list[int]) -> str:
        return (
            f"%middle = stablehlo.transpose %x, dims = {first} : (T) -> T\n"
            f"%result = stablehlo.transpose %middle, dims = {second} : (T) -> T"
        )

    last = "%result = stablehlo.transpose {}, dims = [1, 0] : (T) -> T"
    return _try_out(
        answer,
        "transpose",
        ("f32", [2, 2], both([1, 0], [1, 0]), 1),
        ("f32", [2, 2, 2], both([1, 2, 0], [0, 2, 1]), 1),
        ("f32", [2, 2, 2], both([1, 0, 2], [2, 1, 0]), 1),
        ("f32", [2, 2], last.format("%x"), 1),
        ("f32", [2, 2], "%size = stablehlo.abs %x : T\n" + last.format("%size"), 1),
    )


def _try_out(answer: Any, short_name: str, *cases: _Case) -> str:
    if not isinstance(answer, Pattern):
        raise Mistake(f'Hand in a pattern: a function under @viz.pattern("stablehlo.{short_name}").')
    for element, shape, ops, allowed in cases:
        type = tensor(shape, element)
        body = ops.replace("T", str(type))
        module = programs.function_of({"x": type}, body, type)
        _require_written(answer, module)
        lowering = trace(module, answer, remove_dead_ops(), max_steps=_MAX_STEPS)
        if lowering.error:
            raise Mistake("Your pattern fails on this program.", f"{body}\n\n{lowering.error}")
        if failed := [verdict for verdict in check(lowering).verdicts if verdict.status != "same"]:
            shown = failed[0].counterexample or failed[0]
            raise Mistake("Your pattern changes what this program computes.", f"{body}\n\n{shown}")
        if len(ops_named(lowering.result, short_name)) > allowed:
            reasons = "\n".join(f"{each.op.result} stays: {each.reason}" for each in lowering.declined)
            raise Mistake(
                f"Your pattern misses a {short_name} in this program.", f"{body}\n\n{reasons}".strip()
            )
    return f"On {len(cases)} programs it rewrites what it should, and every step keeps the meaning."


def _require_written(answer: Pattern, module: Module) -> None:
    """The driver would report a `...` that the pattern returns as a mistake, so look for one first."""
    returned = []
    function: Callable[..., Any] = answer.function

    def watched(op: Op, b: Builder) -> None:
        returned.append(function(op, b))

    trace(module, replace(answer, function=watched))
    answers.require_written(returned)
