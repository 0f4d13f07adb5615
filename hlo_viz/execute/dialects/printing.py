"""Ops that print. What they would write goes to `interpreter.printed`."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir import Op
from ..interpreter import Interpreter, Kernel, prepares

_CALLBACK = re.compile(r"xla_(ffi_)?(partitioned_)?python_\w+_callback")


@prepares("vector.print")
def vector_print(interpreter: Interpreter, op: Op) -> Kernel:
    text = [op.attr("stringLiteral")] if "stringLiteral" in op.attributes else []

    def print_(*operands: Any) -> Sequence[Any]:
        interpreter.printed += [*text, *map(np.array, operands)]
        return ()

    return print_


def is_debug_print(op: Op) -> bool:
    """Whether this custom call hands values to Python and takes none back, as `jax.debug.print` does."""
    is_callback = _CALLBACK.fullmatch(op.attr("call_target_name"))
    # In XLA's own programs, a call with no results gives an empty tuple.
    gives_nothing = all(type.text.endswith(".token") or type.text == "tuple<>" for type in op.result_types)
    return bool(is_callback) and gives_nothing


def debug_print(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    pairs = zip(op.operands, operands, strict=True)
    interpreter.printed += [np.array(x) for value, x in pairs if value.type.has_dtype]
    return [() if type.text == "tuple<>" else None for type in op.result_types]
