"""tosa's constants, and its ops that move elements. A `!tosa.shape` is an array of its sizes."""

import operator
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ..interpreter import Interpreter, Kernel, prepares
from . import indexing
from .handlers import runs

_OF_SHAPES: dict[str, Kernel] = {
    "tosa.add_shape": operator.add,
    "tosa.sub_shape": operator.sub,
    "tosa.mul_shape": operator.mul,
    "tosa.div_floor_shape": operator.floordiv,
    "tosa.div_ceil_shape": lambda a, b: -(-a // b),
    "tosa.mod_shape": operator.mod,
    "tosa.max_shape": np.maximum,
    "tosa.min_shape": np.minimum,
    "tosa.concat_shape": lambda *shapes: np.concatenate(shapes),
}


@prepares("tosa.const", "tosa.const_shape")
def constant(interpreter: Interpreter, op: Op) -> Kernel:
    dtype = op.result.type.dtype if op.short_name == "const" else np.dtype(np.int64)
    value = np.asarray(op.attributes["values"].value, dtype)
    return lambda: value


@prepares(*_OF_SHAPES)
def of_shapes(interpreter: Interpreter, op: Op) -> Kernel:
    return _OF_SHAPES[op.name]


@runs("tosa.dim")
def dim(interpreter: Interpreter, op: Op, x: Any) -> Any:
    return np.array([x.shape[op.attr("axis")]], np.int64)


@runs("tosa.reshape")
def reshape(interpreter: Interpreter, op: Op, x: Any, shape: Any) -> Any:
    return indexing.reshaped(x, shape.tolist())


@runs("tosa.transpose")
def transpose(interpreter: Interpreter, op: Op, x: Any) -> Any:
    return x.transpose(op.ints("perms"))


@runs("tosa.reverse")
def reverse(interpreter: Interpreter, op: Op, x: Any) -> Any:
    return np.flip(x, op.attr("axis"))


@runs("tosa.slice")
def slice_(interpreter: Interpreter, op: Op, x: Any, starts: Any, sizes: Any) -> Any:
    """A slice, in which a size of -1 takes the rest."""
    sizes = np.where(sizes == -1, x.shape - starts, sizes)
    return indexing.window(x, starts.tolist(), sizes.tolist(), [1] * x.ndim)


@runs("tosa.tile")
def tile(interpreter: Interpreter, op: Op, x: Any, multiples: Any) -> Any:
    interpreter.require_room(op, multiples * x.shape, x.dtype)
    return np.tile(x, multiples)


@runs("tosa.pad")
def pad(interpreter: Interpreter, op: Op, x: Any, amounts: Any, padding: Any) -> Any:
    low, high = amounts[::2], amounts[1::2]
    result = indexing.zeros(interpreter, op, (low + x.shape + high).tolist())
    result[...] = padding.reshape(())
    indexing.window(result, low.tolist(), x.shape, [1] * x.ndim)[...] = x
    return result


@runs("tosa.gather")
def gather(interpreter: Interpreter, op: Op, x: Any, indices: Any) -> Any:
    return x[_rows(x, indices)]


@runs("tosa.scatter")
def scatter(interpreter: Interpreter, op: Op, x: Any, indices: Any, rows: Any) -> Any:
    if (np.diff(np.sort(indices)) == 0).any():
        raise HloVizError("two of its indices name the same row")
    result = np.array(x)
    result[_rows(x, indices)] = rows
    return result


def _rows(x: Any, indices: Any) -> tuple[Any, ...]:
    """The index of the rows that a gather or scatter names. Each batch has indices of its own."""
    return indexing.all_inside(x, [np.arange(len(indices))[:, None], indices])
