"""The arrays among the values that go into a run and come out of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np

from ...execute.running import own_copy
from ...ir import Type

_ARRAYS = np.ndarray, np.generic


@dataclass(frozen=True, eq=False)
class Input:
    """The arguments of one run. They are the user's if `is_own`. If `is_standing`, every step tries them."""

    arguments: tuple[Any, ...]
    is_own: bool = False
    is_standing: bool = False


def is_array(x: Any) -> bool:
    return isinstance(x, _ARRAYS)


def arrays_in(values: Sequence[Any]) -> Iterator[Any]:
    """The arrays among these values, and inside their tuples. Tokens and handles hold nothing to compare."""
    for value in values:
        if is_array(value):
            yield value
        elif type(value) is tuple:
            yield from arrays_in(value)


def bytes_in(values: Sequence[Any]) -> int:
    return sum(x.nbytes for x in arrays_in(values))


def fingerprint(values: Sequence[Any]) -> int:
    """A number that is equal for equal arrays, in any process."""
    return hash(tuple((x.shape, crc32(_contents(x))) for x in arrays_in(values)))


def _contents(x: Any) -> bytes:
    return str(x.tolist()).encode() if x.dtype.kind == "O" else bytes(x.tobytes())


def are_identical(a: Any, b: Any) -> bool:
    return a is b or (a.shape == b.shape and a.dtype == b.dtype and a.tobytes() == b.tobytes())


def with_own_buffers(types: Sequence[Type], arguments: Sequence[Any]) -> list[Any]:
    return [own_copy(x) if type.kind == "memref" else x for type, x in zip(types, arguments, strict=True)]
