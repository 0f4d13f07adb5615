"""Number literals and `dense<...>` constants, to and from NumPy."""

import re
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .types import Type

_NUMBER = re.compile(r"[^\s,()\[\]]+")


def _is_integer(dtype: np.dtype[Any]) -> bool:
    return "int" in dtype.name or dtype.kind == "O"


def _bits_type(dtype: np.dtype[Any]) -> str:
    return f"u{dtype.itemsize}"


def _integers(numbers: list[int], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "O":
        return np.array(numbers, object)
    return np.array([number % 2**64 for number in numbers], np.uint64).astype(dtype)


def read_numbers(tokens: list[str], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The array that literals of one real type spell. For a float, a hex literal is its bit pattern."""
    if dtype.kind == "b":
        return np.array([token == "true" or (token != "false" and int(token) != 0) for token in tokens], bool)
    if _is_integer(dtype):
        return _integers([int(token, 16 if "x" in token else 10) for token in tokens], dtype)
    decimals = [0.0 if token.startswith("0x") else float(token) for token in tokens]
    with np.errstate(over="ignore"):
        numbers = np.array(decimals).astype(dtype)
    for index, token in enumerate(tokens):
        if token.startswith("0x"):
            numbers.view(_bits_type(dtype))[index] = int(token, 16)
    return numbers


def read_dense(body: str, type: Type) -> NDArray[Any]:
    """The read-only array that `dense<body> : type` holds. A splat takes no memory."""
    dtype = type.dtype
    if body.startswith('"0x'):
        flat = _from_bytes(bytes.fromhex(body[3:-1]), type)
    elif dtype.kind == "c":
        flat = read_numbers(_NUMBER.findall(body), np.dtype(f"f{dtype.itemsize // 2}")).view(dtype)
    else:
        flat = read_numbers(_NUMBER.findall(body), dtype)
    return np.broadcast_to(flat.reshape(() if flat.size == 1 else type.static_dims), type.static_dims)


def read_raw(raw: bytes, type: Type) -> NDArray[Any]:
    """The read-only array whose every element is in `raw`."""
    flat = _from_bytes(raw, type)
    if flat.size != type.size:
        raise ValueError(f"its type has {type.size:,} elements, but its resource has {flat.size:,}")
    return np.broadcast_to(flat.reshape(type.static_dims), type.static_dims)


def _from_bytes(raw: bytes, type: Type) -> NDArray[Any]:
    if not type.odd_width:
        return np.frombuffer(raw, type.dtype)
    size = (type.odd_width + 7) // 8
    numbers = [int.from_bytes(raw[at : at + size], "little") for at in range(0, len(raw), size)]
    sign = 0 if type.dtype.kind == "u" else 1 << (type.odd_width - 1)
    return _integers([(number ^ sign) - sign for number in numbers], type.dtype)


def write_number(number: NDArray[Any]) -> str:
    """A literal that reads back as exactly this rank-0 array."""
    dtype = number.dtype
    if dtype.kind == "b":
        return "true" if number else "false"
    if dtype.kind == "c":
        return f"({write_number(number.real)},{write_number(number.imag)})"
    if _is_integer(dtype):
        return str(int(number))
    if not np.isfinite(number):
        digits = ml_dtypes.finfo(dtype).bits // 4
        return f"0x{int(number.view(_bits_type(dtype))):0{digits}X}"
    return np.format_float_scientific(float(number), trim="0")


def write_dense(array: NDArray[Any], type: Type) -> str:
    """The text `dense<...> : type` for an array of the type's shape, or of rank 0 for a splat."""

    def nested(part: NDArray[Any]) -> str:
        if part.ndim == 0:
            return write_number(part)
        return "[" + ", ".join(nested(part[index, ...]) for index in range(len(part))) + "]"

    return f"dense<{nested(array) if array.size else ''}> : {type}"
