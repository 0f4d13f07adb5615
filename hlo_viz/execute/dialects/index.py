"""The index dialect."""

from ...errors import HloVizError
from ...ir import Op
from ...ir.known_index_ops import as_arith
from ..interpreter import ODD_WIDTHS, PREPARERS, Interpreter, Kernel, prepares


@prepares("index.*")
def like_arith(interpreter: Interpreter, op: Op) -> Kernel:
    twin = as_arith(op)
    if twin.name not in PREPARERS:
        raise HloVizError("the interpreter does not know this op")
    is_odd = any(value.type.odd_width for value in (*op.operands, *op.results))
    return PREPARERS[ODD_WIDTHS if is_odd else twin.name](interpreter, twin)
