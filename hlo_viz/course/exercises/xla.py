"""The exercises of lesson 11, on what XLA does to a function."""

from typing import Any

import numpy as np

from ...ir import Module, Type, tensor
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
        return cost(_plain_sum(arrays, n)).bytes - cost(_fused_sum(arrays, n)).bytes

    inputs = (3, 1000), (4, 1000), (2, 50), (7, 3), (12, 64)
    return require_same(answers.as_function(answer), measured, inputs)


@exercise("The largest f32 is about 3.4e38. What does exp give for a result that is larger?")
def expose_xla(recording: Any, x: Any) -> str:
    if not isinstance(recording, Trace) or not ops_named(recording.module, "log"):
        raise Mistake("Hand in there_and_back, the recorded trace from the cell above.")
    number = answers.real_number("x", x)
    if abs(number) > float(np.finfo(np.float32).max):
        raise Mistake(f"{number:g} does not fit in an f32.")
    before, after = (running(each)(np.float32(number)) for each in (recording.module, recording.result))
    found = f"As written it gives {before!s}, and after XLA's passes {after!s}."
    if abs(before - after) <= _LEAST_GAP:
        raise Mistake(f"{found} Find an x for which they are more than {_LEAST_GAP} apart.")
    return found


@exercise("b.definer gives the inner add, and b.constant_value each array. Only integers are exact.")
def merge_constants(answer: Any) -> str:
    def added(element: str, shape: list[int], *terms: str, first: str = "add") -> str:
        """Write a function that adds the terms to `%x`, in order. A term is a constant's value, or `%y`.

        `first` names the op that takes the first term.
        """
        type, lines = tensor(shape, element), []
        values = programs.chain_of_values("%x", len(terms))
        for n, term in enumerate(terms):
            operand = term
            if term != "%y":
                operand = f"%c{n}"
                lines.append(f"{operand} = stablehlo.constant dense<{term}> : {type}")
            name = first if n == 0 else "add"
            lines.append(f"{values[n + 1]} = stablehlo.{name} {values[n]}, {operand} : {type}")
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


def _plain_sum(count: int, n: int) -> Module:
    """Build the sum of `count` arrays of `n` floats, with an op for each `+`."""
    type, names = tensor([n], "f32"), [f"x{k}" for k in range(count)]
    return programs.function_of(dict.fromkeys(names, type), _additions(names, type), type)


def _fused_sum(count: int, n: int) -> Module:
    """Build the same sum, with its ops inside one fusion."""
    type, names = tensor([n], "f32"), [f"x{k}" for k in range(count)]
    inner_names = [f"inner_{name}" for name in names]
    operands = ", ".join(f"%{name}" for name in names)
    parameters = ", ".join(f"%{name}: {type}" for name in inner_names)
    types = ", ".join(str(type) for _ in names)
    body = f"""%result = "mhlo.fusion"({operands}) ({{
        ^bb0({parameters}):
        {_additions(inner_names, type, total="%total")}
        mhlo.return %total : {type}
    }}) : ({types}) -> {type}"""
    return programs.function_of(dict.fromkeys(names, type), body, type)


def _additions(names: list[str], type: Type, total: str = "%result") -> str:
    first, *others = names
    sums = programs.chain_of_values(f"%{first}", len(others), total)
    return "\n".join(
        f"{sums[k + 1]} = stablehlo.add {sums[k]}, %{name} : {type}" for k, name in enumerate(others)
    )
