"""Types: their MLIR text, and the shape and element type that it spells."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import ml_dtypes
import numpy as np

from ..errors import HloVizError
from .syntax import end_of_group, split_items

Shape = tuple[int | None, ...]

_DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(scalar)
    for name, scalar in {
        "i1": np.bool_,
        **{f"i{bits}": f"int{bits}" for bits in (2, 4, 8, 16, 32, 64)},
        **{f"ui{bits}": f"uint{bits}" for bits in (2, 4, 8, 16, 32, 64)},
        **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
        "bf16": ml_dtypes.bfloat16,
        **{
            f"f8{name}": f"float8_{name.lower()}"
            for name in ("E3M4", "E4M3", "E4M3FN", "E4M3FNUZ", "E4M3B11FNUZ", "E5M2", "E5M2FNUZ", "E8M0FNU")
        },
        "f4E2M1FN": ml_dtypes.float4_e2m1fn,
        "complex<f32>": np.complex64,
        "complex<f64>": np.complex128,
    }.items()
}
_ELEMENT_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_DTYPES |= {"index": np.dtype("int64"), **{f"si{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)}}

_INTEGER = re.compile(r"[su]?i([1-9]\d{0,7})")
_SHAPED = re.compile(r"(tensor|vector|memref)<((?:(?:\d{1,19}|\?|\*|\[\d+\])x)*)(.+)>", re.S)


@dataclass(frozen=True, slots=True)
class Type:
    """An MLIR type.

    `kind` is "tensor", "vector", "memref", "scalar" or "other". `shape` holds None for a dynamic
    size, is empty for a scalar, and is itself None when there is none (unranked, scalable, other).
    `layout` is what follows the element type: a memref's layout or a tensor's encoding.
    `odd_width` is the width of an integer element that NumPy has no type for, such as i33, and else 0.
    """

    text: str
    kind: str
    shape: Shape | None
    element: str
    layout: str = ""
    odd_width: int = 0

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Type({self.text!r})"

    @property
    def is_shaped(self) -> bool:
        return self.kind in ("tensor", "vector", "memref")

    @property
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape

    @property
    def dims(self) -> Shape:
        """The shape of a type that must have one."""
        if self.shape is None:
            raise HloVizError(f"{self.text} has no fixed rank")
        return self.shape

    @property
    def static_dims(self) -> tuple[int, ...]:
        """The shape of a type that must be static."""
        if not self.is_static:
            raise HloVizError(f"{self.text} has no static shape")
        return cast("tuple[int, ...]", self.shape)

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> int:
        return math.prod(self.static_dims)

    @property
    def element_type(self) -> Type:
        return parse_type(self.element)

    @property
    def has_dtype(self) -> bool:
        return self.element in _DTYPES or self.odd_width > 0

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of one element. An odd width takes the next larger, and past 64 Python's int."""
        if self.odd_width:
            size = next((size for size in (1, 2, 4, 8) if self.odd_width <= 8 * size), None)
            return np.dtype(f"{self.element[0].replace('s', 'i')}{size}" if size else object)
        if not self.has_dtype:
            raise HloVizError(f"NumPy has no type for {self.element}")
        return _DTYPES[self.element]

    def with_shape(self, shape: Iterable[int | None]) -> Type:
        return _shaped(self.kind if self.is_shaped else "tensor", tuple(shape), self.element)

    def with_element(self, element: str) -> Type:
        return _shaped(self.kind, self.dims, element) if self.is_shaped else parse_type(element)


@lru_cache(maxsize=4096)
def parse_type(text: str) -> Type:
    """The type that MLIR prints as `text`."""
    shaped = _SHAPED.fullmatch(text)
    if not shaped:
        if text in _DTYPES or _odd_width(text):
            return Type(text, "scalar", (), text, odd_width=_odd_width(text))
        return Type(text, "other", None, text)
    kind, sizes, rest = shaped.groups()
    element, *layout = split_items(rest) or [""]
    unshaped = "*" in sizes or "[" in sizes
    shape = None if unshaped else tuple(None if size == "?" else int(size) for size in sizes.split("x")[:-1])
    return Type(text, kind, shape, element, ", ".join(layout), _odd_width(element))


def _odd_width(element: str) -> int:
    integer = _INTEGER.fullmatch(element)
    return int(integer[1]) if integer and element not in _DTYPES else 0


@lru_cache(maxsize=4096)
def parse_signature(text: str) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    """The inputs and results of a function type."""
    middle = end_of_group(text, 0)
    results = text[middle:].strip().removeprefix("->").strip()
    listed = results[1:-1] if results.startswith("(") else results
    inputs = tuple(map(parse_type, split_items(text[1 : middle - 1])))
    return inputs, tuple(map(parse_type, split_items(listed)))


def signature_text(inputs: Iterable[Type], results: Iterable[Type]) -> str:
    return f"({', '.join(t.text for t in inputs)}) -> ({', '.join(t.text for t in results)})"


def element_name(dtype: np.dtype[Any]) -> str:
    """MLIR's name for a NumPy type."""
    if dtype not in _ELEMENT_NAMES:
        raise HloVizError(f"MLIR has no element type for NumPy's {dtype}")
    return _ELEMENT_NAMES[dtype]


@lru_cache(maxsize=4096)
def _shaped(kind: str, shape: Shape, element: str) -> Type:
    sizes = "".join("?x" if size is None else f"{size}x" for size in shape)
    return parse_type(f"{kind}<{sizes}{element}>")


def tensor(shape: Iterable[int | None], element: str) -> Type:
    """`tensor([2, None], "f32")` is `tensor<2x?xf32>`."""
    return _shaped("tensor", tuple(shape), element)


def vector(shape: Iterable[int], element: str) -> Type:
    return _shaped("vector", tuple(shape), element)


def memref(shape: Iterable[int | None], element: str) -> Type:
    return _shaped("memref", tuple(shape), element)


I1 = parse_type("i1")
INDEX = parse_type("index")
