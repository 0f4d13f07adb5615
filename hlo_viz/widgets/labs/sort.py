"""`viz.SortLab`."""

from collections.abc import Collection
from typing import Any

import numpy as np
import traitlets

from ...errors import HloVizError
from ...ir import tensor
from ...ir.syntax import shorten
from ...mlir.reading.programs import read_text
from ...passes import legalize_control_flow
from ...passes.tracing import trace
from ...views.messages import LabControl
from ...views.server import TraceServer
from ..lab import Lab
from .typed import Typed

_MAX_VALUES = 32
_PROGRAM = """
func.func @main(%values: {whole}) -> {whole} {{
  %sorted = "stablehlo.sort"(%values) ({{
  ^bb0(%x: {scalar}, %y: {scalar}):
    %first = stablehlo.compare {direction}, %x, %y : ({scalar}, {scalar}) -> tensor<i1>
    stablehlo.return %first : tensor<i1>
  }}) {{dimension = 0 : i64, is_stable = true}} : ({whole}) -> {whole}
  return %sorted : {whole}
}}
"""


def _read_values(text: str) -> list[float]:
    words = text.strip().removeprefix("[").removesuffix("]").replace(",", " ").split()
    if not 1 <= len(words) <= _MAX_VALUES:
        raise HloVizError(f"values takes 1 to {_MAX_VALUES} numbers, as in 5 2 4, not {len(words)}")
    numbers = []
    for place, word in enumerate(words, 1):
        try:
            number = float(word)
        except ValueError:
            raise HloVizError(f"value {place} is {shorten(word)!r}, which is not a number") from None
        is_whole = word.lstrip("+-").isdigit() and abs(number) <= 2**63 and -(2**63) <= int(word) < 2**63
        numbers.append(int(word) if is_whole else number)
    return numbers


def _spell_values(values: Any) -> str:
    numbers = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(numbers, Collection):
        raise HloVizError(f"values is a list of numbers, not {shorten(repr(values))}")
    return " ".join(map(str, numbers))


class SortLab(Lab):
    """Sorts `values` with the loops that `stablehlo.sort` is lowered to, one comparison at a time.

    `values` are 1 to 32 numbers. Whole numbers are sorted as i32, or as i64 if they need it, and any others
    as f64. With `descending` the comparator is GT, and not LT. Bars are to scale, unless two keys would then
    look alike or one is not finite; then they go by rank.

    Any stepper draws the same for a sort, with up to 3 lanes of 48 elements and 1,000 comparisons. Every
    operand that the comparator reads is a key, and is shown in bold. There are rows for 3 operands, or for
    all keys and one more. A sort that runs several times shows its first time.
    """

    values = Typed("5 2 7 2 8 1 4", _read_values, _spell_values)
    descending = traitlets.Bool(False).tag(sync=True)
    controls = (
        LabControl(name="values", label="Values", kind="text"),
        LabControl(name="descending", label="Descending", kind="toggle"),
    )

    def _build(self) -> TraceServer:
        values = SortLab.values.checked(self)
        integer = "i32" if all(abs(value) < 2**31 for value in values) else "i64"
        element = integer if all(isinstance(value, int) for value in values) else "f64"
        whole = tensor([len(values)], element)
        direction = "GT" if self.descending else "LT"
        program = _PROGRAM.format(whole=whole, scalar=tensor([], element), direction=direction)
        lowering = trace(read_text(program, "sort.mlir"), legalize_control_flow())
        return TraceServer(lowering, [np.array(values, whole.dtype)])
