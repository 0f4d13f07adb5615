"""The exercises of lesson 8. A pattern is tried on programs that it must rewrite, and on some it must not."""

from collections.abc import Sequence
from typing import Any

from ...ir import tensor
from .. import programs
from ..grading import exercise
from ..rewrites import require_rewrites


@exercise("b.definer gives the op that made a value, or None for an argument. Look at its name.")
def double_negation(answer: Any) -> str:
    def chain(*names: str) -> str:
        values = programs.chain_of_values("%x", len(names))
        return "\n".join(
            f"{values[n + 1]} = stablehlo.{name} {values[n]} : T" for n, name in enumerate(names)
        )

    return require_rewrites(
        answer,
        fires=[
            (_elementwise("f32", [4], chain("negate", "negate")), ""),
            (_elementwise("i32", [2, 3], chain("negate", "negate", "negate")), "negate"),
            (_elementwise("f64", [3, 1, 2], chain("sine", "negate", "negate")), "sine"),
            (_elementwise("i8", [], chain("negate", "negate")), ""),
        ],
        declines=[
            _elementwise("f32", [4], chain("negate")),
            _elementwise("f32", [4], chain("abs", "negate")),
            _elementwise("f16", [5], chain("negate", "sine", "negate")),
        ],
    )


@exercise(
    "b.constant_value gives None for what is no constant. And what is 1 / 2 when the dtype is an integer?"
)
def divide_by_constant(answer: Any) -> str:
    def by(divisor: str) -> str:
        return f"%c = stablehlo.constant dense<{divisor}> : T\n%result = stablehlo.divide %x, %c : T"

    by_variable = "%e = stablehlo.exponential %x : T\n%result = stablehlo.divide %x, %e : T"
    return require_rewrites(
        answer,
        fires=[
            (_elementwise("f32", [4], by("4.0")), "multiply"),
            (_elementwise("f32", [3], by("[2.0, -5.0, 0.1]")), "multiply"),
            (_elementwise("f64", [2, 3], by("[[3.0, 7.0, 0.3], [-9.0, 1.5, 6.0]]")), "multiply"),
            (_elementwise("f16", [], by("8.0")), "multiply"),
        ],
        declines=[
            _elementwise("f32", [4], by_variable),
            _elementwise("f32", [4], by("4.0").replace("%x, %c", "%c, %x")),
            _elementwise("i32", [4], by("2")),
            _elementwise("i64", [3, 2], by("-3")),
            _elementwise("ui8", [5], by("2")),
        ],
    )


@exercise("Dimension n of the result is dimension second[n] of the middle tensor. Which one of %x is that?")
def merge_transposes(answer: Any) -> str:
    def chain(element: str, shape: list[int], *orders: list[int], first: str = "") -> str:
        """Write a transpose by each of `orders`, after the op that `first` names, if any."""
        types = [tensor(shape, element)]
        lines = [f"%v0 = stablehlo.{first} %x : {types[0]}"] if first else []
        values = programs.chain_of_values("%v0" if first else "%x", len(orders))
        for n, order in enumerate(orders):
            types.append(tensor([types[n].static_dims[dim] for dim in order], element))
            signature = f"({types[n]}) -> {types[-1]}"
            lines.append(f"{values[n + 1]} = stablehlo.transpose {values[n]}, dims = {order} : {signature}")
        return programs.text_of({"x": types[0]}, "\n".join(lines), types[-1])

    # Equal sizes come first: there a wrong order shows as wrong numbers, and not as a type error.
    return require_rewrites(
        answer,
        fires=[
            (chain("f32", [2, 2], [1, 0], [1, 0]), "transpose"),
            (chain("f32", [2, 2, 2], [1, 2, 0], [0, 2, 1]), "transpose"),
            (chain("i32", [2, 3, 4], [1, 0, 2], [2, 1, 0]), "transpose"),
            (
                chain("f64", [3, 2, 5, 4], [1, 3, 0, 2], [0, 2, 1, 3], [2, 0, 3, 1], first="abs"),
                "abs transpose",
            ),
        ],
        declines=[chain("f32", [2, 3], [1, 0]), chain("f32", [2, 3], [1, 0], first="abs")],
    )


def _elementwise(element: str, shape: Sequence[int], body: str) -> str:
    """Write a function whose `body` makes `%result` of `%x`. T in it stands for the type of all values."""
    type = tensor(shape, element)
    return programs.text_of({"x": type}, body.replace("T", str(type)), type)
