"""The small programs that exercises build from an answer's numbers."""

import math
from collections.abc import Sequence

from ..ir import Module, Type, tensor, vector
from ..mlir.reading.programs import read_text
from ..passes.equation import analyze, parse_equation
from .feedback import Mistake

_MAX_ELEMENTS = 4096
_MAX_LABELS = 12


def function_of(arguments: dict[str, Type], body: str, result: Type) -> Module:
    return read_text(text_of(arguments, body, result), "the program")


def text_of(arguments: dict[str, Type], body: str, result: Type) -> str:
    """Write a function `@main` around `body`, which has to define `%result`."""
    signature = ", ".join(f"%{name}: {type}" for name, type in arguments.items())
    lines = [f"  {line.strip()}" for line in (*body.splitlines(), f"return %result : {result}")]
    return "\n".join([f"func.func @main({signature}) -> {result} {{", *lines, "}"])


def chain_of_values(start: str, op_count: int, end: str = "%result") -> list[str]:
    """Name the values of a chain of ops that leads from `start` to `end`. Op n reads value n."""
    return [start, *(f"%v{n}" for n in range(1, op_count)), end]


def einsum(equation: str, lhs: Sequence[int], rhs: Sequence[int], element: str = "f32") -> Module:
    asked = analyze(equation, tuple(lhs), tuple(rhs))
    a, b, result = (tensor(shape, element) for shape in (lhs, rhs, asked.shape(asked.result)))
    body = f'%result = "stablehlo.einsum"(%a, %b) {{einsum_config = "{equation}"}} : ({a}, {b}) -> {result}'
    return function_of({"a": a, "b": b}, body, result)


def einsum_of_twos(equation: str) -> Module:
    """Build an einsum whose sizes are all 2, so that a misplaced dimension is not stopped as a type error."""
    labels = parse_equation(equation)
    if len({*labels.lhs, *labels.rhs}) > _MAX_LABELS:
        raise Mistake(f"Take an equation with at most {_MAX_LABELS} different labels.")
    return einsum(equation, [2] * len(labels.lhs), [2] * len(labels.rhs))


def vector_sum(shape: Sequence[int]) -> Module:
    _require_small(shape)
    type = vector(shape, "f32")
    return function_of({"a": type, "b": type}, f"%result = arith.addf %a, %b : {type}", type)


def fft(kind: str, batch: Sequence[int], lengths: Sequence[int], real: str = "f32") -> Module:
    _require_small([*batch, *lengths])
    shape, complex = [*batch, *lengths], f"complex<{real}>"
    if kind in ("RFFT", "IRFFT"):
        signal, spectrum = tensor(shape, real), tensor([*shape[:-1], shape[-1] // 2 + 1], complex)
    else:
        signal = spectrum = tensor(shape, complex)
    x, result = (spectrum, signal) if kind.startswith("I") else (signal, spectrum)
    body = f"%result = stablehlo.fft %x, type = {kind}, length = {list(lengths)} : ({x}) -> {result}"
    return function_of({"x": x}, body, result)


def _require_small(shape: Sequence[int]) -> None:
    if not shape or min(shape) < 1 or math.prod(shape) > _MAX_ELEMENTS:
        raise Mistake(
            f"Take sizes of 1 or more that multiply to at most {_MAX_ELEMENTS:,}, not {list(shape)}."
        )
