"""An op as one short line of code."""

from collections.abc import Mapping

from ....ir import Op, Value
from ....ir.syntax import shorten
from ...graph.labels import attribute_lines

_WIDTH = 48


def statement(op: Op, renamed: Mapping[Value, Value] | None = None) -> str:
    """Writes an op as in `%more = compare LT %i, %n`. Only attributes that are one word have room."""
    words = [line for line in attribute_lines(op) if " " not in line or line.startswith("→")]
    operands = ", ".join(str((renamed or {}).get(operand, operand)) for operand in op.operands)
    return shorten(" ".join([f"{op.results[0]} =", op.short_name, *words, operands]).strip(), _WIDTH)
