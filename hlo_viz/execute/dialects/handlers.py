"""`viz.runs`: gives an op its meaning as a plain function, and holds that to the op's types."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ...ir import Op, Type
from ...ir.op_info import require_op_names
from ...ir.syntax import shorten
from ..interpreter import Interpreter, Kernel, RunError, as_kernel, prepares
from .indexing import fits
from .numbers import kind_of

Handler = TypeVar("Handler", bound=Callable[..., Any])
_KIND_ORDER = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def runs(*names: str) -> Callable[[Handler], Handler]:
    """Give ops a meaning: a decorator for `handler(interpreter, op, *operands)`.

    A tensor, vector or number arrives as a read-only NumPy array, or as a NumPy scalar at rank 0. A memref is
    an array that may be written, and any other type is any Python object. The handler returns the result, or
    a list of them, which is converted to the op's element type. `interpreter.run_region(op.regions[0],
    arguments)` runs a region, and returns the operands of its terminator. `"toy.*"` names the rest of a
    dialect.
    """
    require_op_names(names, '@viz.runs("toy.scale")')

    def register(handler: Handler) -> Handler:
        @prepares(*names)
        def prepare(interpreter: Interpreter, op: Op) -> Kernel:
            operand_types, result_types = [value.type for value in op.operands], op.result_types

            def run(*operands: Any) -> Sequence[Any]:
                returned = handler(interpreter, op, *map(_read_only, operands, operand_types))
                results = _as_sequence(returned)
                if len(results) != len(result_types):
                    problem = f"{len(results)} result(s), but the op has {len(result_types)}"
                    raise RunError(op, f"its handler returned {problem}", cannot_run=True)
                return [
                    _as_declared(op, x, type, operands) for x, type in zip(results, result_types, strict=True)
                ]

            return as_kernel(op, run)

        return handler

    return register


def _as_sequence(returned: Any) -> Sequence[Any]:
    if returned is None:
        return []
    return returned if isinstance(returned, list | tuple) else [returned]


def _read_only(operand: Any, type: Type) -> Any:
    if isinstance(operand, np.ndarray) and type.kind != "memref" and operand.flags.writeable:
        operand = operand.view()
        operand.flags.writeable = False
    return operand


def _as_declared(op: Op, result: Any, type: Type, operands: Sequence[Any]) -> Any:
    """The result in its declared type.

    NumPy widens freely, so it is narrowed, but it may lose no fraction.
    """
    if type.kind == "memref" or not type.has_dtype:
        return result
    if type.dtype.kind == "O":
        result = np.asarray(result, object)
    elif getattr(result, "dtype", None) is not type.dtype:
        array = np.asarray(result)
        is_wider = _KIND_ORDER.get(kind_of(array.dtype), len(_KIND_ORDER)) > _KIND_ORDER[kind_of(type.dtype)]
        if is_wider or array.dtype.kind in "OSU":
            raise RunError(op, f"its handler returned {shorten(repr(result))} for a {type}", cannot_run=True)
        result = array.astype(type.dtype, copy=False)
    if result.shape != type.shape and not (fits(result.shape, type) or _is_in_lanes(op, result, operands)):
        # Where an operand's size is dynamic, the program may have promised a size that it does not have.
        is_ours = all(operand.type.is_static for operand in op.operands if operand.type.is_shaped)
        raise RunError(op, f"its handler returned the shape {result.shape} for a {type}", cannot_run=is_ours)
    return result


def _is_in_lanes(op: Op, result: Any, operands: Sequence[Any]) -> bool:
    """Whether an elementwise op on single numbers ran once for whole arrays, as in a `linalg` body."""
    is_scalar = all(value.type.shape == () for value in op.operands)
    return op.info.elementwise and is_scalar and result.shape == np.broadcast_shapes(*map(np.shape, operands))
