"""An op as one short line of code."""

from ...ir import Op
from ...ir.syntax import shorten
from ..labels import attribute_lines

_WIDTH = 44


def statement(op: Op) -> str:
    """`%more = compare LT %i, %n`. Only attributes that are a single word have room."""
    words = [line for line in attribute_lines(op) if " " not in line or line.startswith("→")]
    operands = ", ".join(map(str, op.operands))
    return shorten(" ".join([f"{op.results[0]} =", op.short_name, *words, operands]).strip(), _WIDTH)
