"""The ways to combine elements that an attribute names: of a reduction, a scan or an atomic update."""

from typing import Any

import numpy as np

from ...ir import Op, Type
from ..interpreter import RunError
from . import numbers
from .arith import wrap

_UFUNCS: dict[str, Any] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    **dict.fromkeys(("minsi", "minui", "minimumf"), np.minimum),
    **dict.fromkeys(("maxsi", "maxui", "maximumf"), np.maximum),
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
}
# `arith`'s atomic kinds are printed as numbers. These are MLIR 22's: older versions agree only on
# addf and addi.
_FLOAT_ATOMICS = {0: "add", 3: "assign", 4: "maximumf", 5: "maxnumf", 8: "minimumf", 9: "minnumf", 12: "mul"}
_INTEGER_ATOMICS = {
    **{1: "add", 2: "and", 3: "assign", 6: "maxsi", 7: "maxui"},
    **{10: "minsi", 11: "minui", 13: "mul", 14: "or", 15: "xor"},
}


def atomic_kind(op: Op, number: int, type: Type) -> str:
    kinds = _FLOAT_ATOMICS if numbers.kind_of(type.dtype) == "f" else _INTEGER_ATOMICS
    if number not in kinds:
        raise RunError(op, f"MLIR 22 has no reduction {number} of {type}", cannot_run=True)
    return kinds[number]


def identity(kind: str, type: Type) -> Any:
    """The element that changes nothing when it is combined with another."""
    if numbers.kind_of(type.dtype) == "f":
        floats = {"add": 0.0, "mul": 1.0, "minimumf": np.inf, "maximumf": -np.inf}
        return type.dtype.type(floats.get(kind, np.nan))
    half = 2 ** (numbers.width_of(type) - 1)
    integers = {"mul": 1, "and": -1, "minui": -1, "minsi": half - 1, "maxsi": -half}
    return wrap(np.int64(integers.get(kind, 0)), type.dtype)


def reduced(kind: str, x: Any, axes: tuple[int, ...], dtype: numbers.DType, *accumulator: Any) -> Any:
    ufunc = np.bitwise_xor if kind == "add" and dtype.kind == "b" else _UFUNCS[kind]
    read = {"ui": numbers.unsigned, "si": numbers.signed}.get(kind[-2:])
    if read and dtype.kind == "O":
        raise NotImplementedError(f"{kind} of elements wider than 64 bits is not supported")
    x, *others = (read(a) if read else a.astype(numbers.summing_type(dtype)) for a in (x, *accumulator))
    return np.asarray(numbers.reduce(ufunc, np.asarray(x), axes, *others)).astype(dtype)


def combined(kind: str, total: Any, part: Any) -> Any:
    return part if kind == "assign" else reduced(kind, part, (), total.dtype, total)[()]
