"""Makes each dimension of one size smaller. Whether the program is still valid is for the verifier."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..ir import Attribute, Module, Type, parse_type
from ..ir.dense import write_dense
from .copying import Copier

_SHAPE = re.compile(r"\b(?:tensor|memref|vector)<((?:(?:\d+|\?)x)+)")
_WINDOWS_TO_TRY = 3
_HIGHEST_AXIS = 3


def sizes_in(module: Module) -> list[int]:
    """The sizes above 1 that the program's dimensions have, the largest first."""
    values = (value for op in module.walk() for value in (*op.operands, *op.results))
    return sorted({size for value in values for size in value.type.shape or () if size and size > 1})[::-1]


def windows(size: int, places: Collection[int]) -> Iterator[slice]:
    """Parts of a dimension to keep, the smallest first. `places` are where a difference showed."""
    for place in list(dict.fromkeys([*(place for place in places if place < size), 0]))[:_WINDOWS_TO_TRY]:
        yield slice(place, place + 1)
    if size > 2:
        half = (size + 1) // 2
        yield from (slice(0, half), slice(size - half, size))
    elif 1 not in places:
        yield slice(1, 2)


def resized(module: Module, size: int, window: slice) -> Module:
    length = window.stop - window.start

    def in_shapes(text: str) -> str:
        return _SHAPE.sub(lambda shape: re.sub(rf"(?<=[<x]){size}(?=x)", str(length), shape[0]), text)

    def retype(type: Type) -> Type:
        return parse_type(in_shapes(type.text))

    def part_of(array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            return array
        return np.array(array[tuple(window if each == size else slice(None) for each in array.shape)])

    def rewrite(attribute: Attribute) -> Attribute:
        text = attribute.text
        if text.startswith(("dense<[", 'dense<"', "dense_resource<")) and in_shapes(text) != text:
            type = retype(parse_type(text.rpartition(" : ")[2]))
            return Attribute(write_dense(part_of(attribute.value), type))
        # The bound of a loop over the dimension, or the sizes of a slice. Small numbers there are axes.
        is_bound = text in (f"{size} : index", f"affine_map<() -> ({size})>")
        if is_bound or (text.startswith("array<i64:") and size > _HIGHEST_AXIS):
            return Attribute(re.sub(rf"\b{size}\b", str(length), text))
        return attribute if in_shapes(text) == text else Attribute(in_shapes(text))

    root = Copier(lambda id: id, retype=retype, rewrite=rewrite).copy(module.op)
    return replace(module, op=root, arguments=tuple(map(part_of, module.arguments)))
