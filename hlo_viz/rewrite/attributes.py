"""Turns a Python value into the attribute that a given op expects."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Attribute
from ..ir.enums import COMPARISONS, FLOAT_PREDICATES, INTEGER_PREDICATES
from ..ir.syntax import shorten

# By attribute, the name of its enum and the cases of that.
HLO_ENUMS = {
    "comparison_direction": ("comparison_direction", tuple(COMPARISONS.values())),
    "compare_type": ("comparison_type", ("FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", "NOTYPE")),
    "fft_type": ("fft_type", ("FFT", "IFFT", "RFFT", "IRFFT")),
    "transpose_a": ("transpose", ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")),
}
_PREDICATES = {"arith.cmpi": INTEGER_PREDICATES, "arith.cmpf": FLOAT_PREDICATES}
_DOT_FIELDS = tuple(
    f"{side}_{kind}_dimensions" for kind in ("batching", "contracting") for side in ("lhs", "rhs")
)
_HLO_NARROW: dict[str, Any] = dict.fromkeys(
    ("index", "exponent_bits", "mantissa_bits", "api_version"), np.int32
)
_HLO_NARROW["epsilon"] = np.float32
# In other dialects, a NumPy type is how one asks for a width or for `dense<...>`.
_KNOWN_DIALECTS = ("stablehlo", "mhlo", "chlo", "arith", "math", "vector", "tensor", "memref", "scf")
_HOLD_DATA = ("value", "initial_value")


def to_attributes(op_name: str, values: Mapping[str, object]) -> Mapping[str, Attribute]:
    """The attributes of a new op. Ops with the same few share one mapping, as a trace keeps every op."""
    dialect, converted = op_name.partition(".")[0], {}
    for key, value in values.items():
        try:
            if key == "predicate" and op_name in _PREDICATES:
                _require_predicate(_PREDICATES[op_name], value)
            converted[key] = to_attribute(dialect, key, value)
        except HloVizError as error:
            raise HloVizError(f"{op_name} can't take {key}={shorten(repr(value))}: {error}") from None
    texts = tuple([(key, attribute.text) for key, attribute in converted.items()])
    return _shared(texts) if sum([len(text) for _, text in texts]) < 500 else MappingProxyType(converted)


@lru_cache(maxsize=1024)
def _shared(texts: tuple[tuple[str, str], ...]) -> Mapping[str, Attribute]:
    return MappingProxyType({key: Attribute(text) for key, text in texts})


def to_attribute(dialect: str, key: str, value: Any) -> Attribute:
    """The attribute for a Python value. StableHLO and MHLO have their own enums and lists of integers."""
    if isinstance(value, Attribute):
        return value
    if key in HLO_ENUMS and dialect in ("stablehlo", "mhlo"):
        return _hlo_enum(dialect, *HLO_ENUMS[key], value)
    if key == "dot_dimension_numbers" and dialect in ("stablehlo", "mhlo"):
        _require_dot_fields(value)
        return _dot_numbers(dialect, tuple(value), tuple(map(tuple, value.values())))
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        value = np.asarray(value)
    if dialect in _KNOWN_DIALECTS and key not in _HOLD_DATA and "." not in key:
        value = _without_numpy(value)
    if dialect in ("stablehlo", "mhlo"):
        if isinstance(value, list | tuple | range) and all(isinstance(n, int | np.integer) for n in value):
            is_boolean = bool(value) and all(isinstance(n, bool) for n in value)
            return _integer_list(dialect, tuple(value), "i1" if is_boolean else "i64")
        if key in _HLO_NARROW and isinstance(value, int | float):
            value = _HLO_NARROW[key](value)
        elif key == "padding" and np.ndim(value) == 2:
            value = np.asarray(value, np.int64)
    return Attribute.of(value)


def _hlo_enum(dialect: str, enum: str, cases: tuple[str, ...], value: object) -> Attribute:
    if isinstance(value, str) and value in cases:
        return Attribute(f"#{dialect}<{enum} {value}>")
    meant = COMPARISONS.get(str(value), str(value).upper())
    suggestion = f', so write "{meant}"' if meant in cases else ""
    raise HloVizError(f"it is one of {', '.join(cases)}{suggestion}")


def _require_predicate(names: tuple[str, ...], value: object) -> None:
    if isinstance(value, Attribute) or (isinstance(value, int | np.integer) and 0 <= value < len(names)):
        return
    listed = ", ".join(f"{number} for {name}" for number, name in enumerate(names))
    raise HloVizError(f"it is a number: {listed}")


def _require_dot_fields(value: object) -> None:
    if isinstance(value, dict) and all(
        name in _DOT_FIELDS and isinstance(dims, Iterable) for name, dims in value.items()
    ):
        return
    raise HloVizError(f"it is a dict with a list of integers for any of {', '.join(_DOT_FIELDS)}")


def _without_numpy(value: Any) -> Any:
    """The value with NumPy's integers and arrays of them as Python's own. An empty array counts as such."""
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
