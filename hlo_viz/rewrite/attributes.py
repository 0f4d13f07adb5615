"""Turns a Python value into the attribute that a given op expects."""

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np

from ..ir import Attribute

HLO_ENUMS = {
    "comparison_direction": "comparison_direction",
    "compare_type": "comparison_type",
    "fft_type": "fft_type",
}
_HLO_NARROW: dict[str, Any] = dict.fromkeys(
    ("index", "exponent_bits", "mantissa_bits", "api_version"), np.int32
)
_HLO_NARROW["epsilon"] = np.float32
# In other dialects, a NumPy type is how one asks for a width or for `dense<...>`.
_KNOWN_DIALECTS = ("stablehlo", "mhlo", "chlo", "arith", "math", "vector", "tensor", "memref", "scf")
_HOLD_DATA = ("value", "initial_value")


def to_attributes(dialect: str, values: Mapping[str, object]) -> Mapping[str, Attribute]:
    """Ops with the same few attributes share one mapping, as a trace keeps every op that it made."""
    converted = {key: to_attribute(dialect, key, value) for key, value in values.items()}
    texts = tuple([(key, attribute.text) for key, attribute in converted.items()])
    return _shared(texts) if sum([len(text) for _, text in texts]) < 500 else MappingProxyType(converted)


@lru_cache(maxsize=1024)
def _shared(texts: tuple[tuple[str, str], ...]) -> Mapping[str, Attribute]:
    return MappingProxyType({key: Attribute(text) for key, text in texts})


def to_attribute(dialect: str, key: str, value: Any) -> Attribute:
    """StableHLO and MHLO have their own enums, and each its own kind of integer list."""
    if isinstance(value, Attribute):
        return value
    if key == "dot_dimension_numbers" and isinstance(value, dict) and dialect in ("stablehlo", "mhlo"):
        return _dot_numbers(dialect, tuple(value), tuple(map(tuple, value.values())))
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        value = np.asarray(value)
    if dialect in _KNOWN_DIALECTS and key not in _HOLD_DATA and "." not in key:
        value = _without_numpy(value)
    if dialect in ("stablehlo", "mhlo"):
        if isinstance(value, str) and key in HLO_ENUMS:
            return Attribute(f"#{dialect}<{HLO_ENUMS[key]} {value}>")
        if isinstance(value, list | tuple | range) and all(isinstance(n, int | np.integer) for n in value):
            is_boolean = bool(value) and all(isinstance(n, bool) for n in value)
            return _integer_list(dialect, tuple(value), "i1" if is_boolean else "i64")
        if key in _HLO_NARROW and isinstance(value, int | float):
            value = _HLO_NARROW[key](value)
        elif key == "padding" and np.ndim(value) == 2:
            value = np.asarray(value, np.int64)
    return Attribute.of(value)


def _without_numpy(value: Any) -> Any:
    """Integers and lists of them as Python's own, whatever their width. An empty array is of floats."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.ndim < 2 and (value.dtype.kind in "biu" or not value.size) else value
    if isinstance(value, list | tuple):
        return [item if type(item) is int else _without_numpy(item) for item in value]
    return value


@lru_cache(maxsize=1024)
def _integer_list(dialect: str, numbers: tuple[int, ...], element: str) -> Attribute:
    listed = ", ".join(map(str, numbers)).lower()
    if dialect == "stablehlo":
        return Attribute(f"array<{element}: {listed}>" if numbers else f"array<{element}>")
    return Attribute(f"dense<{f'[{listed}]' if numbers else ''}> : tensor<{len(numbers)}x{element}>")


@lru_cache(maxsize=1024)
def _dot_numbers(dialect: str, names: tuple[str, ...], lists: tuple[tuple[int, ...], ...]) -> Attribute:
    fields = zip(names, lists, strict=True)
    listed = ", ".join(f"{name} = [{', '.join(map(str, dims))}]" for name, dims in fields if dims)
    return Attribute(f"#{dialect}.dot<{listed}>")
