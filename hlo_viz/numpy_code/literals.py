"""Numbers, arrays and attributes as Python literals."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from ..ir import Op, Type
from .expressions import ATOM, NUMBER, SUM, UNARY, Expression, joined
from .prelude import STAND_INS

_PLAIN_BELOW = 1e6


@lru_cache(maxsize=4096)
def kind_of(type: Type) -> str:
    """NumPy's letter for the element: b, i, u, f or c."""
    name = type.dtype.name
    if "float" in name:
        return "f"
    return "i" if name == "object" else name[0]


@lru_cache(maxsize=4096)
def is_native(type: Type) -> bool:
    """Whether NumPy has this element type."""
    return type.has_dtype and not type.odd_width and type.dtype.name not in STAND_INS


def number_code(element: Any, prefix: str = "np.") -> Expression:
    """A NumPy scalar as a Python number, with the fewest digits that read back as it in its own type."""
    number = element.item() if isinstance(element, np.generic | np.ndarray) else element
    text = number_text(element, prefix)
    if isinstance(number, complex) and text.endswith("j") and " " in text:
        precedence = SUM
    elif text[0] == "-":
        precedence = UNARY
    else:
        precedence = NUMBER if text[0].isdigit() else ATOM
    bounds = (number, number) if type(number) is int else None
    return joined(text, precedence=precedence)._replace(number=number, shape=(), is_weak=True, bounds=bounds)


def number_text(element: Any, prefix: str = "np.") -> str:
    if isinstance(element, complex | np.complexfloating):
        real, imaginary = (number_text(part, prefix) for part in (element.real, element.imag))
        if not np.isfinite(element) or "-0.0" in (real, imaginary):
            return f"complex({real}, {imaginary})"
        return f"{real} - {imaginary[1:]}j" if imaginary[0] == "-" else f"{real} + {imaginary}j"
    number = element.item() if isinstance(element, np.generic) else element
    if not isinstance(number, float):
        return str(number)
    if not math.isfinite(number):
        return f"{'-' if number < 0 else ''}{prefix}{abs(number)}"
    if number == int(number) and abs(number) < _PLAIN_BELOW and str(number) != "-0.0":
        return str(int(number))
    shortest = float(str(element if isinstance(element, np.floating) else np.float32(number)))
    scientific = np.format_float_scientific(shortest, trim="-", exp_digits=1).replace("e+", "e")
    return min(repr(shortest), scientific, key=len) if abs(shortest) >= _PLAIN_BELOW else repr(shortest)


def array_text(array: Any, prefix: str = "np.") -> str:
    if not isinstance(array, np.ndarray):
        return number_text(array, prefix)
    if array.ndim == 0:
        return number_text(array[()], prefix)
    return "[" + ", ".join([array_text(part, prefix) for part in array]) + "]"


def attribute_text(value: Any, prefix: str = "np.") -> str:
    """An attribute's value as a literal. Its strings are quoted, whatever they hold."""
    match value:
        case str():
            return ascii(value)
        case tuple() | list():
            return "[" + ", ".join(attribute_text(item, prefix) for item in value) + "]"
        case dict():
            return "{" + ", ".join(f"{k!a}: {attribute_text(v, prefix)}" for k, v in value.items()) + "}"
        case float():
            return repr(value) if math.isfinite(value) else number_text(value, prefix)
    return array_text(value, prefix)


def splat_of(op: Op) -> Any:
    """The one number that a constant holds everywhere, or None."""
    attribute = op.attributes.get("value")
    if not (op.info.constant and attribute and len(op.results) == 1 and op.result.type.has_dtype):
        return None
    if attribute.is_elided or len(attribute.text) > 200 or isinstance(attribute.value, str | tuple | dict):
        return None
    array = np.asarray(attribute.value, op.result.type.dtype)
    is_splat = array.size > 0 and (
        not any(array.strides) or array.tobytes() == array.flat[:1].tobytes() * array.size
    )
    return array.flat[0] if is_splat else None
