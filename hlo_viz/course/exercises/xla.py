"""What XLA does to a function."""

from typing import Any

import numpy as np

from ...ir import Module, tensor
from ...ir.cost import cost
from ...rewrite import Trace
from .. import answers, programs
from ..feedback import Mistake
from ..grading import exercise
from ..rewrites import require_rewrites
from ..structure import ops_named
from ..trials import require_same, running

# Rounding alone stays far below this.
_LEAST_GAP = 1


@exercise("An f32 has 4 bytes. Each kernel reads two arrays and writes one. What does the fused kernel read?")
def bytes_saved(answer: Any) -> str:
    def measured(arrays: int, n: int) -> int:
        return cost(_sum_of(arrays, n, fused=False)).bytes - cost(_sum_of(arrays, n, fused=True)).bytes

    inputs = (3, 1000), (4, 1000), (2, 50), (7, 3), (12, 64)
    return require_same(answers.as_function(answer), measured, inputs)


@exercise("The largest f32 is about 3.4e38. What does exp give for a result that is larger?")
def expose_xla(recording: Any, x: Any) -> str:
    if not isinstance(recording, Trace) or not ops_named(recording.module, "log"):
        raise Mistake("Hand in there_and_back, the recorded trace from the cell above.")
    if abs(number := answers.real_number("x", x)) > float(np.finfo(np.float32).max):
        raise Mistake(f"{number:g} does not fit in an f32.")
    before, after = (running(each)(np.float32(number)) for each in (recording.module, recording.result))
    found = f"As written it gives {before!s}, and after XLA's passes {after!s}."
    if abs(before - after) <= _LEAST_GAP:
        raise Mistake(f"{found} Find an x for which they are more than {_LEAST_GAP} apart.")
    return found


@exercise("b.definer gives the inner add, and b.constant_value each array. Only integers are exact.")
def merge_constants(answer: Any) -> str:
    def added(element: str, shape: list[int], *terms: str, first: str = "add") -> str:
        """`%x` and the terms, from left to right. A term is a constant's value, or `%y`."""
        type, lines, total = tensor(shape, element), [], "%x"
        for n, term in enumerate(terms):
            if term != "%y":
                lines.append(f"%c{n} = stablehlo.constant dense<{term}> : {type}")
            result = "%result" if n == len(terms) - 1 else f"%v{n}"
            operand = term if term == "%y" else f"%c{n}"
            lines.append(f"{result} = stablehlo.{'add' if n else first} {total}, {operand} : {type}")
            total = result
        return programs.text_of({"x": type, "y": type}, "\n".join(lines), type)

    return require_rewrites(
        answer,
        fires=[
            (added("i32", [3], "5", "7"), "add"),
            (added("i64", [2], "[1, -20]", "[300, 4]", "-6"), "add"),
            (added("ui8", [2, 3], "200", "100"), "add"),
        ],
        declines=[
            added("f32", [3], "8388608.0", "-8388608.0"),
            added("f64", [2], "0.1", "0.2"),
            added("f16", [2], "2048.0", "-2048.0"),
            added("bf16", [2], "256.0", "-256.0"),
            added("complex<f32>", [2], "(8388608.0, 0.0)", "(-8388608.0, 0.0)"),
            added("i32", [3], "5"),
            added("i32", [3], "%y", "7"),
            added("i32", [3], "5", "%y"),
            added("i32", [3], "5", "7", first="multiply"),
        ],
    )


def _sum_of(count: int, n: int, *, fused: bool) -> Module:
    type = tensor([n], "f32")
    term = "%p{}" if fused else "%x{}"
    sums = [term.format(0), *(f"%s{k}" for k in range(1, count - 1)), "%total" if fused else "%result"]
    body = "\n".join(
        f"{sums[k]} = stablehlo.add {sums[k - 1]}, {term.format(k)} : {type}" for k in range(1, count)
    )
    if fused:
        operands, parameters, types = (
            ", ".join(form.format(k) for k in range(count)) for form in ("%x{}", f"%p{{}}: {type}", str(type))
        )
        region = f"^bb0({parameters}):\n{body}\nmhlo.return %total : {type}"
        body = f'%result = "mhlo.fusion"({operands}) ({{{region}}}) : ({types}) -> {type}'
    return programs.function_of({f"x{k}": type for k in range(count)}, body, type)
